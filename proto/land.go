package proto

// The operations with which work is reviewed and landed. The broker merges and checks nothing itself.
const (
	OpWork     Op[WorkRequest, AgentWork]         = "work"
	OpDiff     Op[DiffRequest, DiffReply]         = "diff"
	OpLanded   Op[LandedRequest, LandedReply]     = "land.done"
	OpSendBack Op[SendBackRequest, SendBackReply] = "land.send_back"
)

// WorkRequest names an agent or a crew's plan, and the branch that its work is for if that is not the base.
type WorkRequest struct {
	Agent Name   `json:"agent"`
	Onto  string `json:"onto,omitempty"`
}

// AgentWork says where an agent's work lies.
type AgentWork struct {
	Agent Name `json:"agent"`
	// Worktree is empty if the work is only in git: its commits up to Head, and the rest in Saved.
	Worktree string   `json:"worktree,omitempty"`
	Branch   string   `json:"branch,omitempty"`
	Head     CommitID `json:"head"`
	Saved    CommitID `json:"saved,omitempty"`
	// From is where it parted from Onto or, on that branch itself, where the agent began.
	From CommitID `json:"from"`
	Onto string   `json:"onto"`
	// Squashed is its last commit that a squash has landed. From is then the same.
	Squashed CommitID `json:"squashed,omitempty"`
	// Busy is the agent that is in mid-turn in the worktree that has Onto checked out.
	Busy Name `json:"busy,omitempty"`
}

// DiffRequest asks for an agent's work as a patch, or with Stat as a table of files.
type DiffRequest struct {
	Agent Name     `json:"agent,omitempty"`
	Stat  bool     `json:"stat,omitempty"`
	Paths []string `json:"paths,omitempty"`
	// MaxBytes cuts the text, at MaxDiffBytes at the latest.
	MaxBytes int `json:"max_bytes,omitempty"`
}

// MaxDiffBytes bounds the text of a DiffReply.
const MaxDiffBytes = 1 << 20

// DiffReply is everything that the agent changed: committed, uncommitted and untracked.
type DiffReply struct {
	AgentWork
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"`
}

// LandedRequest reports that an agent's commit is now on a branch.
type LandedRequest struct {
	WorkRequest
	Head  CommitID `json:"head"`
	Files []string `json:"files,omitempty"`
}

// LandedReply says what followed.
type LandedReply struct {
	// Working means that the agent goes on. Otherwise its worktrees are Removed, or Kept.
	Working bool      `json:"working,omitempty"`
	Removed []string  `json:"removed,omitempty"`
	Kept    []Skipped `json:"kept,omitempty"`
	Told    []Name    `json:"told,omitempty"`
}

// SendBackRequest asks an agent to put right what kept its work from landing.
type SendBackRequest struct {
	Agent Name   `json:"agent"`
	Text  string `json:"text"`
	// Env is for a session that has to be started. It is never stored.
	Env []string `json:"env,omitempty"`
}

// SendBackReply says who deals with it.
type SendBackReply struct {
	Message   MessageID `json:"message"`
	Continues string    `json:"continues"`
}
