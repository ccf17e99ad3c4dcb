package proto

import "time"

// Worktree is one of the project's working trees, with its writer if it has one.
type Worktree struct {
	Path   string    `json:"path"`
	Host   Host      `json:"host"`
	Writer Name      `json:"writer"`
	Since  time.Time `json:"since,omitzero"`
	Branch string    `json:"branch,omitempty"`
	Main   bool      `json:"main,omitempty"`
}

// ScratchSuffix ends the name of a worktree in which Baton checks a commit.
const ScratchSuffix = "--proof"

// PortsEach is how many ports a worktree that Baton makes has to itself.
const PortsEach = 10

// The environment of what runs in a worktree, beside EnvAgent.
const (
	EnvPort     = "BATON_PORT"
	EnvWorktree = "BATON_WORKTREE"
	EnvMain     = "BATON_MAIN"
)

// The operations on worktrees and on the work saved from them.
const (
	OpWorktreeNew    Op[NewWorktreeRequest, NewWorktreeReply] = "worktree.new"
	OpWorktreeSetUp  Op[SetUpRequest, None]                   = "worktree.set_up"
	OpWorktreeList   Op[None, WorktreesReply]                 = "worktree.list"
	OpWorktreeTake   Op[WorktreeRequest, Worktree]            = "worktree.take"
	OpWorktreeRemove Op[WorktreeRequest, PruneReply]          = "worktree.remove"
	OpWorktreePrune  Op[PruneRequest, PruneReply]             = "worktree.prune"
)

// NewWorktreeRequest makes a worktree on a branch of its own. A session that
// asks becomes its writer.
type NewWorktreeRequest struct {
	// Name defaults to the caller's own.
	Name Name `json:"name,omitempty"`
	// From is where the branch starts; the default is the caller's head.
	From string `json:"from,omitempty"`
	// For is the agent whose work is to be checked in it.
	For Name `json:"for,omitempty"`
	// Env is for the set-up command. It is never stored.
	Env []string `json:"env,omitempty"`
}

// NewWorktreeReply describes the worktree.
type NewWorktreeReply struct {
	Worktree
	// Existed means that an earlier request had made it.
	Existed bool     `json:"existed,omitempty"`
	Copied  []string `json:"copied,omitempty"`
	// Port is the first of its ports. Env has that and the other variables for what runs there.
	Port int      `json:"port,omitempty"`
	Env  []string `json:"env,omitempty"`
}

// SetUpRequest has a worktree that was rebuilt set up and locked as a new one is.
type SetUpRequest struct {
	Path string `json:"path"`
	// Env is for the set-up command. It is never stored.
	Env []string `json:"env,omitempty"`
}

// WorktreesReply lists the worktrees.
type WorktreesReply struct {
	Worktrees []Worktree `json:"worktrees"`
}

// WorktreeRequest names a worktree by its path or by the name it was made with.
type WorktreeRequest struct {
	Path string `json:"path,omitempty"`
	// Agent is the new writer.
	Agent Name `json:"agent,omitempty"`
}

// PruneRequest removes every worktree that Baton made and that holds no work.
type PruneRequest struct {
	DryRun bool `json:"dry_run,omitempty"`
}

// PruneReply says what went, and why the rest stayed.
type PruneReply struct {
	Removed []string  `json:"removed"`
	Kept    []Skipped `json:"kept"`
}
