package proto

import "time"

// ReportRequest asks what became of the agents that were at work since a time.
type ReportRequest struct {
	Since time.Time `json:"since,omitzero"`
	// All includes the agents that have ended with nothing open, as Since does.
	All bool `json:"all,omitempty"`
}

// ReportReply is the page that a person reads in the morning.
type ReportReply struct {
	Needs  []Need        `json:"needs"`
	Agents []AgentReport `json:"agents"`
	Tasks  []Task        `json:"tasks"`
	// Settled counts the agents that are left out.
	Settled int `json:"settled,omitempty"`
}

// AgentReport is what became of one agent.
type AgentReport struct {
	AgentStatus
	Outcome string  `json:"outcome"`
	Verdict Verdict `json:"verdict"`
	// Why gives the reason for a verdict of blocked, and Remedy the one command to run next.
	Why    string `json:"why,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// OtherBranches are those of the other worktrees that it held, such as one that was handed to it.
	OtherBranches []string `json:"other_branches,omitempty"`
	// NoteKind and Note are its last note, cut short if it is long.
	NoteKind    NoteKind `json:"note_kind,omitempty"`
	Note        string   `json:"note,omitempty"`
	NotVerified string   `json:"not_verified"`
	Questions   []string `json:"questions,omitempty"`
	Reopen      string   `json:"reopen,omitempty"`
}
