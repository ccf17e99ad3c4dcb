// Package install edits other programs' settings files, in steps that can be
// undone and checked, and keeps every byte that is not Baton's. It names no client.
package install
