package proto

// The three moments at which a change to files is judged. A refusal is an Error.
const (
	// OpCheck asks "may I edit this?" and changes nothing.
	OpCheck Op[EditRequest, EditReply] = "check"
	// OpEdit announces an edit: it admits the writer and takes soft claims.
	OpEdit Op[EditRequest, EditReply] = "edit"
	// OpCommit judges staged changes. The operator is warned, never refused.
	OpCommit Op[EditRequest, EditReply] = "commit"
)

// EditRequest describes changes to files. Paths outside the project are ignored
// by OpEdit, and are an error for OpCheck.
type EditRequest struct {
	Changes []Change `json:"changes,omitempty"`
	// Trees are folders whose worktree or index changes as a whole, as by git reset.
	Trees []string `json:"trees,omitempty"`
}

// Change is a change to one file or directory. Where it is known, the new text
// lets two agents share a file by symbol; without it the whole file counts.
type Change struct {
	Path string `json:"path"`
	// Before stands in for the file on disk, as for a staged change.
	Before *string `json:"before,omitempty"`
	// After is the whole new content.
	After *string `json:"after,omitempty"`
	// Replace gives the new content as replacements, applied in order.
	Replace []Replacement `json:"replace,omitempty"`
	// Resolution marks the resolution of a merge conflict.
	Resolution bool `json:"resolution,omitempty"`
}

// Replacement puts New in the place of Old.
type Replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitempty"`
}

// EditReply allows the change.
type EditReply struct {
	// Overlaps are other agents' claims that the caller should know of.
	Overlaps []Conflict `json:"overlaps,omitempty"`
	// Warnings say the same, and whatever else matters, in words.
	Warnings []string `json:"warnings,omitempty"`
}
