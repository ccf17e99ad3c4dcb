package proto

import "time"

// HandoverState is where a handover stands.
type HandoverState string

// The states of a handover. It is pending in the first three.
const (
	HandoverParked   HandoverState = "parked"
	HandoverStarting HandoverState = "starting"
	HandoverOffered  HandoverState = "offered"
	HandoverAccepted HandoverState = "accepted"
	HandoverDropped  HandoverState = "dropped"
)

// When says when Baton itself starts a successor.
type When string

// The times for a successor.
const (
	WhenNow      When = "now"
	WhenOnDemand When = "on_demand"
	WhenLater    When = "later"
)

// Handover is the gap between one generation of an agent and the next.
type Handover struct {
	Agent Name          `json:"agent"`
	State HandoverState `json:"state"`
	// From is the generation that wrote the note.
	From int  `json:"from"`
	When When `json:"when"`
	// To is the live agent that it is offered to.
	To Name `json:"to,omitempty"`
	// Cause is why it is parked, and Reason says that in words.
	Cause  ParkCause `json:"cause,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Since is when it came into this state.
	Since time.Time `json:"since"`
	// Failures counts failed starts, and NotBefore is the end of the backoff.
	Failures  int       `json:"failures,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

// The operations on notes and handovers.
const (
	OpHandover   Op[HandoverRequest, HandoverReply]     = "handover"
	OpCheckpoint Op[CheckpointRequest, CheckpointReply] = "checkpoint"
	OpBrief      Op[AgentRequest, BriefReply]           = "brief"
	OpHistory    Op[HistoryRequest, HistoryReply]       = "history"
	OpAccept     Op[AcceptRequest, AcceptReply]         = "accept"
	OpDrop       Op[AgentRequest, Handover]             = "drop"
	OpAmend      Op[AmendRequest, CheckpointReply]      = "amend"
	OpWithdraw   Op[WithdrawRequest, Carried]           = "withdraw"
)

// NoteInput is a note in one of three forms: a file's bytes, text, or parts.
type NoteInput struct {
	File  []byte             `json:"file,omitempty"`
	Text  string             `json:"text,omitempty"`
	Parts map[Meaning]string `json:"parts,omitempty"`
	// Next overrides the note's next step.
	Next string `json:"next,omitempty"`
	// Strict turns the checks' warnings into errors.
	Strict bool `json:"strict,omitempty"`
}

// Given reports whether there is a note in any of the forms.
func (n NoteInput) Given() bool { return n.File != nil || n.Text != "" || len(n.Parts) > 0 }

// HandoverRequest retires the caller's session.
type HandoverRequest struct {
	NoteInput
	Spawn LauncherName `json:"spawn,omitempty"`
	When  When         `json:"when,omitempty"`
	To    Name         `json:"to,omitempty"`
	// Env is for the successor of a session that Baton did not start. It is never stored.
	Env []string `json:"env,omitempty"`
}

// HandoverReply says who continues, or why nobody does and how to resume.
type HandoverReply struct {
	Handover
	Continues string     `json:"continues"`
	NextStep  string     `json:"next_step,omitempty"`
	Copy      string     `json:"copy,omitempty"`
	Saved     *SavedWork `json:"saved,omitempty"`
	Findings  []Finding  `json:"findings,omitempty"`
	Warnings  []string   `json:"warnings,omitempty"`
}

// CheckpointRequest saves a note, single items, or both, without retiring.
type CheckpointRequest struct {
	NoteInput
	// Items need Meaning and Text, and may have Why.
	Items []Carried `json:"items,omitempty"`
	// Evidence refreshes the evidence and saved work, even with no note.
	Evidence bool `json:"evidence,omitempty"`
}

// CheckpointReply says what was stored.
type CheckpointReply struct {
	Agent    Name       `json:"agent"`
	NextStep string     `json:"next_step,omitempty"`
	Carried  []Carried  `json:"carried,omitempty"`
	Saved    *SavedWork `json:"saved,omitempty"`
	Findings []Finding  `json:"findings,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// BriefReply is a brief as data and as text.
type BriefReply struct {
	Brief
	NextStep string `json:"next_step"`
	Text     string `json:"text"`
	// File holds Text. It is written only when the brief is the caller's own.
	File string `json:"file,omitempty"`
}

// HistoryRequest asks for an agent's generations after a given one.
type HistoryRequest struct {
	Agent Name `json:"agent,omitempty"`
	After int  `json:"after,omitempty"`
}

// Generation is a session with the notes that stand for it.
type Generation struct {
	Session
	Notes []Note `json:"notes,omitempty"`
}

// HistoryReply is one page of a chain of generations.
type HistoryReply struct {
	Agent       Name         `json:"agent"`
	Generations []Generation `json:"generations"`
	// Carried includes what was withdrawn.
	Carried []Carried `json:"carried,omitempty"`
	More    bool      `json:"more,omitempty"`
}

// AcceptRequest takes up a handover.
type AcceptRequest struct {
	Restatement string `json:"restatement"`
	// Agent picks among several handovers that the caller could take.
	Agent Name `json:"agent,omitempty"`
}

// AcceptReply says who the caller is now, and what it holds.
type AcceptReply struct {
	Agent      Name `json:"agent"`
	Generation int  `json:"generation"`
	// From is the agent whose handover it was.
	From   Name       `json:"from"`
	Claims int        `json:"claims"`
	Unread int        `json:"unread"`
	Lost   []Conflict `json:"lost,omitempty"`
	// UserWords are those that the caller could not read before it accepted.
	UserWords string `json:"user_words,omitempty"`
}

// AmendRequest replaces the note of a parked handover, or only its next step.
type AmendRequest struct {
	NoteInput
	Agent Name `json:"agent"`
}

// WithdrawRequest ends the carrying of one item, or erases one of the user's messages.
type WithdrawRequest struct {
	ID CarriedID `json:"id"`
}

// ParkCause is why a handover has no successor.
type ParkCause string

// The causes that pass by themselves. A successor then starts.
const (
	ParkOnDemand ParkCause = "on_demand"
	ParkPaused   ParkCause = "paused"
	ParkCrowded  ParkCause = "max_spawned"
	// ParkUsageLimit waits for a person only if Baton did not start the agent.
	ParkUsageLimit ParkCause = "usage_limit"
)

// The causes that wait for a person.
const (
	ParkLater         ParkCause = "later"
	ParkNoNextStep    ParkCause = "no_next_step"
	ParkNoLauncher    ParkCause = "no_launcher"
	ParkLauncherFails ParkCause = "launcher_fails"
	ParkStartCap      ParkCause = "start_cap"
	ParkBudget        ParkCause = "token_budget"
	ParkUnchanged     ParkCause = "max_unchanged"
	ParkTreeTaken     ParkCause = "tree_taken"
	ParkNotAccepted   ParkCause = "not_accepted"
	ParkStopped       ParkCause = "stopped"
	ParkRunnerLost    ParkCause = "runner_lost"
)
