package proto

import "time"

// OpRadar compares the worktrees on the broker's machine with each other.
const OpRadar Op[RadarRequest, Radar] = "radar"

// RadarRequest asks for a scan of every worktree, unless it waits.
type RadarRequest struct {
	// Wait follows the broker's own scans in place of starting one: it holds the
	// reply back, at most this long, until Revision differs from After.
	Wait  Duration `json:"wait,omitzero"`
	After uint64   `json:"after,omitempty"`
}

// Radar is the work in each worktree, and where that work meets.
type Radar struct {
	// Revision changes with the findings.
	Revision uint64 `json:"revision"`
	// At is when the findings were last brought up to date.
	At time.Time `json:"at"`
	// Base is the branch that work merges into.
	Base       string      `json:"base"`
	Worktrees  []RadarTree `json:"worktrees"`
	Pairs      []RadarPair `json:"pairs"`
	Trespasses []Trespass  `json:"trespasses"`
}

// RadarTree is a worktree's work since it parted from the base.
type RadarTree struct {
	Worktree
	// Ahead and Behind count commits.
	Ahead  int           `json:"ahead"`
	Behind int           `json:"behind"`
	Files  []ChangedFile `json:"files"`
	// Omitted counts the files that were left off the list for its length.
	Omitted int `json:"omitted,omitempty"`
	// Fault says why the worktree could not be read.
	Fault string `json:"fault,omitempty"`
}

// ChangedFile is a file that was added, changed or removed.
type ChangedFile struct {
	Path        string `json:"path"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
	// Symbols are those that changed, where the file can be outlined.
	Symbols []string `json:"symbols,omitempty"`
}

// RadarPair is two worktrees whose work meets.
type RadarPair struct {
	Worktrees [2]Worktree `json:"worktrees"`
	// Files are those that both have changed.
	Files []string `json:"files"`
	// Conflicts are the files that a merge of the two would leave in conflict.
	Conflicts []string `json:"conflicts"`
	// Fault says why the merge could not be tried.
	Fault string `json:"fault,omitempty"`
}

// Trespass is a change inside another agent's hard zone, made since the claim.
type Trespass struct {
	Worktree Worktree `json:"worktree"`
	Path     string   `json:"path"`
	Claim    Claim    `json:"claim"`
}
