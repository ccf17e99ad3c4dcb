// Package hook is what a coding client runs at each point of a session's life.
// It owns the flow from an event to a reply, and names no client.
// Whether a change is allowed, and how often a
// client may be woken or kept going, is the broker's to decide.
package hook
