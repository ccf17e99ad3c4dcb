package proto

import "time"

// LimitStatus is the exit status with which a script reports a usage limit: EX_TEMPFAIL.
const LimitStatus = 75

// OpSwitch continues an agent with another launcher, asking nothing of its present session.
const OpSwitch Op[SwitchRequest, SwitchReply] = "switch"

// SwitchRequest names the agent and its new launcher.
type SwitchRequest struct {
	Agent    Name         `json:"agent"`
	Launcher LauncherName `json:"launcher"`
	// Env is for an agent that has no runner. It is never stored.
	Env []string `json:"env,omitempty"`
}

// SwitchReply says how the agent goes on.
type SwitchReply struct {
	Agent       Name         `json:"agent"`
	Launcher    LauncherName `json:"launcher"`
	Generation  int          `json:"generation"`
	Permissions Permissions  `json:"permissions"`
	Terminal    bool         `json:"terminal"`
}

// UsageLimit is a time in which a launcher starts nothing.
type UsageLimit struct {
	Launcher LauncherName `json:"launcher"`
	Since    time.Time    `json:"since"`
	// Resets is the client's own word. Until is that, or else when Baton tries again.
	Resets time.Time `json:"resets,omitzero"`
	Until  time.Time `json:"until"`
	// Repeats counts the limits before it with no work done in between.
	Repeats int `json:"repeats,omitempty"`
	// SelfResumes means that the session's client goes on by itself.
	SelfResumes bool `json:"self_resumes,omitempty"`
	// Fault is set for a fallback that is passed over because it would not start.
	Fault string `json:"fault,omitempty"`
}

// Permissions is how much a client may do without asking.
type Permissions string

// The levels of permission, from the narrowest.
const (
	MustAsk    Permissions = "ask"
	MayEdit    Permissions = "edit"
	Unattended Permissions = "unattended"
)

// Relay is what a runner keeps of the way in which its agent began, once another launcher has taken over.
type Relay struct {
	First LauncherName `json:"first"`
	// OwnCommand means that First stands for the command of baton run.
	OwnCommand bool `json:"own_command,omitempty"`
	// Permissions is the most that a built-in launcher may give.
	Permissions Permissions `json:"permissions"`
	Headless    bool        `json:"headless,omitempty"`
}
