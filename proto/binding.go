package proto

// ClientKind names a coding client.
type ClientKind string

// ConversationID is a client's own name for its session.
type ConversationID string

// Binding ties a session to the coding client that acts as it.
type Binding struct {
	Client       ClientKind     `json:"client"`
	Conversation ConversationID `json:"conversation"`
	// Process is zero for a client that runs inside a shared daemon.
	Process    Process `json:"process,omitzero"`
	Transcript string  `json:"transcript,omitempty"`
	// Counted is how many bytes of the transcript are accounted for, or came before the session.
	Counted int64 `json:"counted,omitempty"`
	// These two are read from the client's command line.
	Headless    bool        `json:"headless,omitempty"`
	Permissions Permissions `json:"permissions,omitempty"`
	// Pane is its pane in tmux, such as %3.
	Pane string `json:"pane,omitempty"`
}

// Origin is what a local caller knows of where it runs. The broker resolves it
// to a session at every call, because environments leak and go stale.
type Origin struct {
	Client       ClientKind     `json:"client,omitempty"`
	Conversation ConversationID `json:"conversation,omitempty"`
	// Ancestors are the caller's parent processes, nearest first.
	Ancestors []Process `json:"ancestors,omitempty"`
	// Process is the client that runs a hook. A second process in a conversation whose
	// first still runs, as when an agent's shell resumes it, counts as a subagent.
	Process Process `json:"process,omitzero"`
	// Token is the caller's BATON_SESSION.
	Token Token `json:"token,omitempty"`
	// Subagent shares the session's claims, but cannot take its mail or retire it.
	Subagent bool `json:"subagent,omitempty"`
}

// The operations with which hooks report a client's life. Any other operation
// from an Origin that is bound to nothing fails with CodeUnauthorized.
const (
	OpClientStart Op[ClientStartRequest, ClientStartReply] = "client.start"
	OpClientEvent Op[EventRequest, EventReply]             = "client.event"
	OpTurnEnd     Op[Observation, TurnEndReply]            = "client.turn_end"
	OpClientEnd   Op[None, None]                           = "client.end"
	OpClientAct   Op[ActRequest, None]                     = "client.act"
	OpAdvice      Op[AdviceRequest, AdviceReply]           = "client.advice"
	OpNudge       Op[NudgeRequest, NudgeReply]             = "client.nudge"
)

// StartSource says why a client reports a start.
type StartSource string

// The sources of a start.
const (
	SourceStartup StartSource = "startup"
	SourceResume  StartSource = "resume"
	SourceClear   StartSource = "clear"
	SourceCompact StartSource = "compact"
	// SourcePrompt is a person's prompt in a client whose session has ended.
	SourcePrompt StartSource = "prompt"
)

// ClientStartRequest binds a client to a session, making one if need be.
type ClientStartRequest struct {
	Binding Binding     `json:"binding"`
	Source  StartSource `json:"source"`
	// Activity is empty to leave it as it is.
	Activity Activity `json:"activity,omitempty"`
	// Env is kept in memory, for a successor that this session may ask for.
	Env []string `json:"env,omitempty"`
}

// ClientStartReply is the situation of the bound session.
type ClientStartReply struct {
	Self
	// Lost are the claims that a resumed session could not have back.
	Lost []Conflict `json:"lost,omitempty"`
}

// ActRequest asks whether the caller may do what a tool call would.
type ActRequest struct {
	Act Act `json:"act"`
}

// EventRequest reports a prompt, the end of a tool call, or another change of activity.
type EventRequest struct {
	Observation
	Prompted bool     `json:"prompted,omitempty"`
	Activity Activity `json:"activity,omitempty"`
	// Call is the tool call that waits for the user, or has ended.
	Call ToolCall `json:"call,omitzero"`
	// Subagents is a pattern for the transcripts of its subagents.
	Subagents string `json:"subagents,omitempty"`
}

// ToolCall is as much of one as an event tells.
type ToolCall struct {
	Tool    string `json:"tool,omitempty"`
	Command string `json:"command,omitempty"`
	// File is the last part of the path that it writes.
	File     string `json:"file,omitempty"`
	Question string `json:"question,omitempty"`
}

// Is reports whether a call that has ended is the one that was asked about, which may have come with less.
func (c ToolCall) Is(asked ToolCall) bool {
	same := func(own, other string) bool { return other == "" || own == other }
	return same(c.Tool, asked.Tool) && same(c.Command, asked.Command) && same(c.File, asked.File)
}

// EventReply has what the model is to be told.
type EventReply struct {
	// Warnings name what a command has changed in others' hard zones.
	Warnings []string `json:"warnings,omitempty"`
	// Compacted means that the context was compacted with no hook to say so.
	Compacted bool `json:"compacted,omitempty"`
}

// TurnEndReply follows the acknowledgement of the mail shown in the turn.
type TurnEndReply struct {
	// Requests still wait for a reply.
	Requests []Mail `json:"requests,omitempty"`
	Retired  bool   `json:"retired,omitempty"`
}

// Nudge is a way of making a client spend more, which the broker rations.
type Nudge string

// The nudges.
const (
	// NudgeWake starts a turn in an idle client. It counts as an automatic start.
	NudgeWake Nudge = "wake"
	// NudgeContinue keeps a turn going for an open request.
	NudgeContinue   Nudge = "continue"
	NudgeCheckpoint Nudge = "checkpoint"
	NudgeHandover   Nudge = "handover"
)

// NudgeRequest asks whether the caller's client may be nudged now.
type NudgeRequest struct {
	Nudge Nudge `json:"nudge"`
}

// NudgeReply answers it. A nudge that is allowed is counted as made.
type NudgeReply struct {
	Allowed bool `json:"allowed"`
}

// AdviceRequest describes a client's context.
type AdviceRequest struct {
	Tokens int `json:"tokens,omitempty"`
	// Compacted means that it was compacted automatically since the last request.
	Compacted  bool `json:"compacted,omitempty"`
	TurnEnding bool `json:"turn_ending,omitempty"`
}

// AdviceReply has what the model is to be told, if anything.
type AdviceReply struct {
	Text string `json:"text,omitempty"`
}

// Act is something that not every caller may do.
type Act string

// The acts of an agent's main thread, which its subagents may not do.
const (
	ActTakeMail Act = "take_mail"
	ActReply    Act = "reply"
	ActRename   Act = "rename"
	ActAccept   Act = "accept"
	ActHandOver Act = "hand_over"
	ActLeave    Act = "leave"
	ActDrop     Act = "drop"
	ActWithdraw Act = "withdraw"
	ActStop     Act = "stop"
)

// The acts of the operator that a command carries out by itself.
const (
	ActDropSaved      Act = "drop_saved"
	ActPushSaved      Act = "push_saved"
	ActLand           Act = "land"
	ActRepairJournal  Act = "repair_journal"
	ActRestoreJournal Act = "restore_journal"
)
