package proto

import (
	"time"
)

// SessionID names a session. Unlike the session's token, it is no secret.
type SessionID string

// The environment of a session that Baton starts.
const (
	EnvSession    = "BATON_SESSION"
	EnvAgent      = "BATON_AGENT"
	EnvGeneration = "BATON_GENERATION"
	EnvBrief      = "BATON_BRIEF"
)

// Agent is what lasts from one session of a name to the next.
type Agent struct {
	Name Name `json:"name"`
	Role Role `json:"role,omitempty"`
	// FirstPrompt is a goal that is not private: a task's, another agent's, or one on a cluster.
	FirstPrompt string `json:"first_prompt,omitempty"`
	// Prompted means that its record holds words of the user.
	Prompted bool `json:"prompted,omitempty"`
	// Launcher started it last.
	Launcher LauncherName `json:"launcher,omitempty"`
	// Unnamed marks an agent that Baton named for a client started by hand.
	Unnamed bool `json:"unnamed,omitempty"`
	// Left means that its work is finished and its inbox closed.
	Left bool `json:"left,omitempty"`
	// Forward is the agent that took over its work and gets its mail.
	Forward Name `json:"forward,omitempty"`
	// StartedByHand is the last generation that a person asked for.
	StartedByHand int `json:"started_by_hand,omitempty"`
	// Made lists the latest worktrees that it had Baton make, by their names.
	Made []Name `json:"made,omitempty"`
}

// EndReason says why a session ended.
type EndReason string

// The ways in which a session ends.
const (
	EndHandover  EndReason = "handover"
	EndLeft      EndReason = "left"
	EndExited    EndReason = "exited"
	EndQuit      EndReason = "quit"
	EndCrashed   EndReason = "crashed"
	EndDied      EndReason = "died"
	EndExpired   EndReason = "expired"
	EndStopped   EndReason = "stopped"
	EndRenamed   EndReason = "renamed"
	EndUsedUp    EndReason = "usage_limit"
	EndSwitched  EndReason = "switched"
	EndBudget    EndReason = "token_budget"
	EndRecovered EndReason = "recovered"
)

// Words tells the reason as the end of a sentence that begins with the session.
func (r EndReason) Words() string {
	switch r {
	case EndHandover:
		return "handed over"
	case EndLeft:
		return "finished its work and left"
	case EndExited:
		return "exited"
	case EndQuit:
		return "was ended by a person"
	case EndCrashed:
		return "crashed"
	case EndDied:
		return "lost its process"
	case EndExpired:
		return "let its lease run out"
	case EndStopped:
		return "was stopped"
	case EndRenamed:
		return "went on under another name"
	case EndUsedUp:
		return "reached its usage limit"
	case EndSwitched:
		return "was switched to another client"
	case EndBudget:
		return "was stopped at the token budget"
	case EndRecovered:
		return "was retired when the journal was repaired or restored"
	}
	return string(r)
}

// Session is one run of a client acting as an agent.
type Session struct {
	ID         SessionID `json:"id"`
	Agent      Name      `json:"agent"`
	Generation int       `json:"generation"`
	Host       Host      `json:"host"`
	// Process decides whether it lives. Without one it has a lease.
	Process Process `json:"process,omitzero"`
	// Runner is set if Baton started it.
	Runner   RunnerID `json:"runner,omitempty"`
	Binding  Binding  `json:"binding,omitzero"`
	ReadOnly bool     `json:"read_only,omitempty"`
	// Given means that it was given Worktree, and stays in it.
	Given bool `json:"given,omitempty"`
	// Worktree is its home: the tree that it was given, or else the one in which its
	// main thread works. Head is the commit at which it began there.
	Worktree  string    `json:"worktree,omitempty"`
	Head      CommitID  `json:"head,omitempty"`
	StartedAt time.Time `json:"started_at"`
	// ActiveAt is coarse: calls that follow each other closely are not recorded.
	ActiveAt      time.Time `json:"active_at"`
	Restatement   string    `json:"restatement,omitempty"`
	Activity      Activity  `json:"activity,omitempty"`
	ActivitySince time.Time `json:"activity_since,omitzero"`
	// Tokens are those that its client has recorded, cached ones included.
	Tokens int `json:"tokens,omitempty"`
	// Limit is the usage limit at which it stands, or ended.
	Limit *UsageLimit `json:"limit,omitempty"`

	End     EndReason `json:"end,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	Exit    *Exit     `json:"exit,omitempty"`
	// Running means that Baton started its process and has not seen the end of it.
	Running bool `json:"running,omitempty"`
	// Stopping means that this process is now to be stopped.
	Stopping bool `json:"stopping,omitempty"`
	// Unsaved lists the worktrees that must be saved before a successor starts.
	Unsaved []string `json:"unsaved,omitempty"`
}

// Live reports whether the session may still act.
func (s Session) Live() bool { return s.End == "" }

// The operations on sessions.
const (
	OpJoin   Op[JoinRequest, JoinReply]     = "join"
	OpLeave  Op[NoteInput, LeaveReply]      = "leave"
	OpStop   Op[AgentRequest, StopReply]    = "stop"
	OpSelf   Op[None, Self]                 = "self"
	OpToken  Op[AgentRequest, TokenReply]   = "token"
	OpForget Op[ForgetRequest, ForgetReply] = "forget"
)

// AgentRequest names the agent that an operation is about. Where it makes
// sense, no name means the caller's own.
type AgentRequest struct {
	Agent Name `json:"agent,omitempty"`
}

// JoinRequest starts the next generation of an agent. From a bound client it
// moves that client's session to the name instead.
type JoinRequest struct {
	Agent    Name `json:"agent"`
	Role     Role `json:"role,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// PID ties the session's life to a process on the broker's machine.
	PID int `json:"pid,omitempty"`
}

// JoinReply describes the new session.
type JoinReply struct {
	Agent      Name `json:"agent"`
	Generation int  `json:"generation"`
	// Session is the value for BATON_SESSION.
	Session    Token  `json:"session"`
	Worktree   string `json:"worktree,omitempty"`
	Port       int    `json:"port,omitempty"`
	MustAccept bool   `json:"must_accept"`
	HasBrief   bool   `json:"has_brief"`
	Unread     int    `json:"unread"`
}

// LeaveReply says what leaving gave up.
type LeaveReply struct {
	Agent    Name      `json:"agent"`
	Released int       `json:"released"`
	Returned int       `json:"returned"`
	Findings []Finding `json:"findings,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
}

// StopReply says what was stopped.
type StopReply struct {
	Agent Name `json:"agent"`
	// Signalled is false for a process that Baton did not start: it is only fenced.
	Signalled bool `json:"signalled"`
}

// Self is a session's own situation.
type Self struct {
	Session Session `json:"session"`
	// Crew lists the other agents that are at work or parked.
	Crew       []AgentStatus `json:"crew"`
	Claims     []Claim       `json:"claims"`
	Unread     int           `json:"unread"`
	MustAccept bool          `json:"must_accept"`
	HasBrief   bool          `json:"has_brief"`
	// Port is the first of its worktree's ports. Env has that and the worktree's other variables.
	Port int      `json:"port,omitempty"`
	Env  []string `json:"env,omitempty"`
	// Parked lists other agents' handovers in this worktree, which accepting takes.
	Parked []Handover `json:"parked,omitempty"`
	// Interrupted lists the agents that ended in this worktree without a note, and left the user's words.
	Interrupted []Name `json:"interrupted,omitempty"`
}

// TokenReply holds a token that can do nothing but join as one agent.
type TokenReply struct {
	Token Token `json:"token"`
}

// ForgetRequest erases ended agents: all that it names, or none.
type ForgetRequest struct {
	Agents []Name `json:"agents"`
}

// ForgetReply lists the agents that are gone.
type ForgetReply struct {
	Forgotten []Name `json:"forgotten"`
}

// Process identifies a process on one host. The start time tells it from a
// later process with the same pid.
type Process struct {
	PID int `json:"pid"`
	// Start is opaque: only equality has a meaning.
	Start string `json:"start"`
}

// Exit is how a process that Baton started came to its end.
type Exit struct {
	// Status is the exit status as a shell gives it: 128 plus the signal, if any.
	Status int `json:"status"`
	Signal int `json:"signal,omitempty"`
	// Output is the end of what it printed, where that went to a log.
	Output string `json:"output,omitempty"`
}
