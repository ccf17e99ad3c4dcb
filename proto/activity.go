package proto

import (
	"slices"
	"time"
)

// Activity is what a live session is doing, as far as its hooks and its transcript tell.
type Activity string

// The activities.
const (
	ActivityWorking  Activity = "working"
	ActivityApproval Activity = "approval"
	ActivityQuestion Activity = "question"
	ActivityIdle     Activity = "idle"
	ActivityLimited  Activity = "limited"
	// ActivityUnknown is that of a session with no hooks.
	ActivityUnknown Activity = "unknown"
)

// Asks reports whether the client waits for its user, in the middle of a turn.
func (a Activity) Asks() bool { return a == ActivityApproval || a == ActivityQuestion }

// NeedKind is what sort of thing waits for the person.
type NeedKind string

// The kinds of need.
const (
	NeedApproval  NeedKind = "approval"
	NeedQuestion  NeedKind = "question"
	NeedLimited   NeedKind = "limited"
	NeedDied      NeedKind = "died"
	NeedStalled   NeedKind = "stalled"
	NeedParked    NeedKind = "parked"
	NeedBlocked   NeedKind = "blocked"
	NeedConflict  NeedKind = "conflict"
	NeedUnguarded NeedKind = "unguarded"
	NeedReady     NeedKind = "ready"
)

// Rank is a kind's place among them, the most urgent first.
func (k NeedKind) Rank() int {
	return slices.Index([]NeedKind{NeedApproval, NeedQuestion, NeedLimited, NeedDied, NeedStalled, NeedParked, NeedBlocked, NeedConflict, NeedUnguarded, NeedReady}, k)
}

// Need is something that waits for the person. It lasts as long as its cause.
type Need struct {
	// ID is the same for as long as the need lasts.
	ID    string    `json:"id"`
	Agent Name      `json:"agent"`
	Kind  NeedKind  `json:"kind"`
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
	// Command meets it. Where only the client's terminal can, and that is not in tmux, it is a comment.
	Command string `json:"command"`
	// Message is the request that asks it, and Task the one that is blocked.
	Message MessageID `json:"message,omitempty"`
	Task    TaskID    `json:"task,omitempty"`
}

// Verdict is the outcome of an agent's work in a word.
type Verdict string

// The verdicts.
const (
	VerdictDied     Verdict = "died"
	VerdictBlocked  Verdict = "blocked"
	VerdictReady    Verdict = "ready"
	VerdictProven   Verdict = "proven"
	VerdictWorking  Verdict = "working"
	VerdictFinished Verdict = "finished"
)
