package proto

import "time"

// LauncherName names a command that starts a session.
type LauncherName string

// RunnerID names a runner.
type RunnerID string

// Runner is the process that starts an agent's sessions one after another: the
// launch wrapper of a spawn, or baton run. It holds their environment, so that
// a restart of the broker loses nothing.
type Runner struct {
	ID    RunnerID `json:"id"`
	Agent Name     `json:"agent"`
	Host  Host     `json:"host"`
	// Process is zero until the runner has attached.
	Process Process `json:"process,omitzero"`
	// Launcher is empty while baton run starts its own command.
	Launcher LauncherName `json:"launcher,omitempty"`
	Terminal bool         `json:"terminal,omitempty"`
	// Window means that it runs in a window of tmux.
	Window   bool     `json:"window,omitempty"`
	Worktree string   `json:"worktree"`
	Head     CommitID `json:"head,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	// Given means that the agent is given Worktree, and stays in it.
	Given bool `json:"given,omitempty"`
	// Wanted means that a start was asked for and has not happened yet.
	Wanted bool      `json:"wanted,omitempty"`
	Since  time.Time `json:"since"`
	Relay  *Relay    `json:"relay,omitempty"`
}

// The operations that start sessions. The last four are for runners.
const (
	OpSpawn         Op[SpawnRequest, SpawnReply]   = "spawn"
	OpPause         Op[PauseRequest, PauseRequest] = "pause"
	OpRunnerAttach  Op[RunnerReport, AttachReply]  = "runner.attach"
	OpRunnerNext    Op[RunnerReport, Order]        = "runner.next"
	OpRunnerStarted Op[RunnerReport, None]         = "runner.started"
	OpRunnerExited  Op[RunnerReport, None]         = "runner.exited"
)

// SpawnRequest asks for a session of an agent to be started.
type SpawnRequest struct {
	Agent    Name         `json:"agent"`
	Launcher LauncherName `json:"launcher,omitempty"`
	Role     Role         `json:"role,omitempty"`
	Goal     string       `json:"goal,omitempty"`
	ReadOnly bool         `json:"read_only,omitempty"`
	// Worktree gives the agent a worktree of its own, unless it has one.
	Worktree bool `json:"worktree,omitempty"`
	// Claims are held hard from the start; if they are not free, nothing starts.
	Claims []Zone `json:"claims,omitempty"`
	// Env is the session's environment. It is never stored.
	Env []string `json:"env,omitempty"`
	// Terminal is the process of baton run, which is then the runner.
	Terminal Process `json:"terminal,omitzero"`
}

// SpawnReply describes the session that was started.
type SpawnReply struct {
	Agent      Name         `json:"agent"`
	Generation int          `json:"generation"`
	Runner     RunnerID     `json:"runner"`
	Launcher   LauncherName `json:"launcher,omitempty"`
	Worktree   string       `json:"worktree"`
	PID        int          `json:"pid,omitempty"`
	Log        string       `json:"log,omitempty"`
}

// PauseRequest stops or resumes all spawning and waking.
type PauseRequest struct {
	Paused bool `json:"paused"`
}

// RunnerReport is what a runner says of itself and of its present session.
type RunnerReport struct {
	Runner  RunnerID  `json:"runner"`
	Session SessionID `json:"session,omitempty"`
	// Process is the runner's own when attaching, and the session's once started.
	Process Process `json:"process,omitzero"`
	Exit    Exit    `json:"exit,omitzero"`
	// Terminal says, when attaching, that it has one for its sessions.
	Terminal bool `json:"terminal,omitempty"`
	// Limit is what the exit says of a usage limit.
	Limit Sign `json:"limit,omitzero"`
	// Quit means that the runner was told to end, and starts nothing more.
	Quit bool `json:"quit,omitempty"`
	// Waiting is the reason for waiting that the runner has already been given.
	Waiting string `json:"waiting,omitempty"`
}

// AttachReply hands the environment to a runner.
type AttachReply struct {
	Agent Name     `json:"agent"`
	Env   []string `json:"env,omitempty"`
}

// Action is what a runner is to do next.
type Action string

// The actions of a runner.
const (
	ActionStart Action = "start"
	ActionStop  Action = "stop"
	ActionWait  Action = "wait"
	ActionExit  Action = "exit"
)

// Order tells a runner what to do next.
type Order struct {
	Action Action `json:"action"`
	// Reason explains a wait or an exit.
	Reason  string  `json:"reason,omitempty"`
	Session Session `json:"session,omitzero"`
	Token   Token   `json:"token,omitempty"`
	// Command is empty when baton run is to start its own.
	Command []string `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`
	Brief   string   `json:"brief,omitempty"`
	// Prompt is empty when the session has nothing to be told.
	Prompt string   `json:"prompt,omitempty"`
	Log    string   `json:"log,omitempty"`
	Grace  Duration `json:"grace,omitzero"`
}
