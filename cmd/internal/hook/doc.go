// Package hook is what a coding client runs at each point of a session's life.
// It owns the clients' payloads, replies and transcripts, and reads from a tool
// call which files it would change. Whether a change is allowed, and how often a
// client may be woken or kept going, is the broker's to decide.
package hook
