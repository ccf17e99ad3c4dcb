// Package launch starts, watches and stops processes on Linux and macOS.
//
// It owns what the operating system knows: process identity, descent, groups
// and the terminal. It must not know the broker's state or protocol, nor why a
// process is started or stopped.
//
// A process is always named by its pid and its start time together, and both
// are checked before a signal is sent, so a reused pid is never mistaken for it.
package launch
