package proto

import "time"

// AgentState sums up an agent in one word.
type AgentState string

// The states of an agent.
const (
	AgentActive AgentState = "active"
	AgentIdle   AgentState = "idle"
	// AgentStarting has a session on its way, or one that has not accepted yet.
	AgentStarting AgentState = "starting"
	// AgentStalled has a successor that is alive but neither accepts nor calls.
	AgentStalled AgentState = "stalled"
	AgentParked  AgentState = "parked"
	// AgentEnded lost its session without a handover. Its inbox waits.
	AgentEnded AgentState = "ended"
	AgentLeft  AgentState = "left"
)

// Working reports whether the agent has a session, or one on its way.
func (s AgentState) Working() bool { return s != AgentParked && s != AgentEnded && s != AgentLeft }

// The operations about the project as a whole.
const (
	OpStatus   Op[StatusRequest, Status]      = "status"
	OpLog      Op[LogRequest, LogReply]       = "log"
	OpReport   Op[ReportRequest, ReportReply] = "report"
	OpTell     Op[TellRequest, None]          = "tell"
	OpShutdown Op[None, BrokerStatus]         = "shutdown"
)

// TellRequest has Baton send the operator a notice, once for each subject.
type TellRequest struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

// StatusRequest asks for the state of the project.
type StatusRequest struct {
	// Wait holds the reply back, at most this long, until Broker.Seq is past After.
	Wait  Duration `json:"wait,omitzero"`
	After uint64   `json:"after,omitempty"`
	// ClaimsFrom is the NextClaims of the page before.
	ClaimsFrom int `json:"claims_from,omitempty"`
	// All includes the agents that have ended with nothing open, and their finished tasks.
	All bool `json:"all,omitempty"`
}

// Status is the state of the project.
type Status struct {
	Broker BrokerStatus `json:"broker"`
	// Needs are what waits for the person, the most urgent first.
	Needs     []Need        `json:"needs"`
	Agents    []AgentStatus `json:"agents"`
	Claims    []Claim       `json:"claims"`
	Waiters   []Waiter      `json:"waiters"`
	Worktrees []Worktree    `json:"worktrees"`
	Handovers []Handover    `json:"handovers"`
	Tasks     []Task        `json:"tasks"`
	// Locks are in the order of their queue.
	Locks []Lock `json:"locks,omitempty"`
	// Limits are the launchers that start nothing now.
	Limits []UsageLimit `json:"limits,omitempty"`
	// OperatorUnread counts the operator's mail.
	OperatorUnread int `json:"operator_unread"`
	// Settled counts the agents that are left out, as they have ended with nothing open.
	Settled int `json:"settled,omitempty"`
	// NextClaims is set when there are more claims than fit one page.
	NextClaims int `json:"next_claims,omitempty"`
}

// BrokerStatus describes the broker that answered.
type BrokerStatus struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Host    Host   `json:"host"`
	// Seq is the number of the last journal record.
	Seq    uint64 `json:"seq"`
	Paused bool   `json:"paused"`
	// Settings says what is wrong with a settings file, while the last good ones hold.
	Settings string `json:"settings,omitempty"`
	// Stale says why the state may be behind the journal.
	Stale string `json:"stale,omitempty"`
}

// AgentStatus is one line of the roster.
type AgentStatus struct {
	Name       Name         `json:"name"`
	State      AgentState   `json:"state"`
	Generation int          `json:"generation"`
	Role       Role         `json:"role,omitempty"`
	Host       Host         `json:"host,omitempty"`
	PID        int          `json:"pid,omitempty"`
	Worktree   string       `json:"worktree,omitempty"`
	Launcher   LauncherName `json:"launcher,omitempty"`
	Client     ClientKind   `json:"client,omitempty"`
	Transcript string       `json:"transcript,omitempty"`
	Unread     int          `json:"unread"`
	ActiveAt   time.Time    `json:"active_at,omitzero"`
	End        EndReason    `json:"end,omitempty"`
	Forward    Name         `json:"forward,omitempty"`
	// Activity is set for a live session. Resets is the end of its usage limit, if that is known.
	Activity      Activity  `json:"activity,omitempty"`
	ActivitySince time.Time `json:"activity_since,omitzero"`
	Resets        time.Time `json:"resets,omitzero"`
	// Subject is what it works on. Only the operator and the agent get that and LastMessage.
	Subject     string    `json:"subject,omitempty"`
	LastMessage string    `json:"last_message,omitempty"`
	Branch      string    `json:"branch,omitempty"`
	Diffstat    *Diffstat `json:"diffstat,omitempty"`
	// Tokens are all that its clients have recorded, cached ones included.
	Tokens int `json:"tokens,omitempty"`
	// Context is filled in by the command line, from Transcript.
	Context *ContextUse `json:"context,omitempty"`
}

// ContextUse is a client's own count of the tokens in its context window.
type ContextUse struct {
	Tokens int `json:"tokens,omitempty"`
	Window int `json:"window,omitempty"`
	// Source says where the count was read, or is "unavailable".
	Source string `json:"source"`
}

// LogRequest reads the audit record. A session is not shown others' mail.
type LogRequest struct {
	// After is the Seq of the page before.
	After uint64    `json:"after,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	Agent Name      `json:"agent,omitempty"`
	// Kinds are whole kinds, such as mail.sent, or their first part, such as mail.
	Kinds []EventKind `json:"kinds,omitempty"`
	// Wait holds the reply back, at most this long, until there is a record past After.
	Wait Duration `json:"wait,omitzero"`
}

// LogReply is one page of the audit record.
type LogReply struct {
	Events []Event `json:"events"`
	Seq    uint64  `json:"seq"`
	More   bool    `json:"more,omitempty"`
}
