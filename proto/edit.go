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
	// Removals are absolute paths that are deleted, moved away or overwritten with all
	// that they hold. A symlink stands for itself.
	Removals []string    `json:"removals,omitempty"`
	Refs     []RefChange `json:"refs,omitempty"`
	// Commits are its runs of git commit, which are judged as the guard would.
	Commits []CommitUse `json:"commits,omitempty"`
	// Stashes are the uses of git stash, in their order.
	Stashes []StashUse `json:"stashes,omitempty"`
}

// Empty reports whether the request describes nothing.
func (r EditRequest) Empty() bool {
	return len(r.Changes)+len(r.Trees)+len(r.Removals)+len(r.Refs)+len(r.Stashes)+len(r.Commits) == 0
}

// RefChange deletes, renames or forces a ref of the repository around Dir.
type RefChange struct {
	Dir string `json:"dir"`
	// Ref is the full name, such as refs/heads/main.
	Ref string `json:"ref"`
}

// CommitUse is a git commit in Dir. It takes what is staged, and what the command stages before.
type CommitUse struct {
	Dir string `json:"dir"`
	// Tracked and Added are absolute pathspecs. Of the first, only tracked files are staged.
	Tracked []string `json:"tracked,omitempty"`
	Added   []string `json:"added,omitempty"`
	// Only means that what was staged before stays out of it.
	Only bool `json:"only,omitempty"`
}

// StashAction is a subcommand of git stash.
type StashAction string

// The actions that add an entry to the stash, or use one.
const (
	StashPush   StashAction = "push"
	StashPop    StashAction = "pop"
	StashApply  StashAction = "apply"
	StashDrop   StashAction = "drop"
	StashBranch StashAction = "branch"
	StashClear  StashAction = "clear"
)

// StashUse is one run of git stash in the repository around Dir.
type StashUse struct {
	Dir    string      `json:"dir"`
	Action StashAction `json:"action"`
	// Entry is as it was typed: stash@{1}, 1, a commit, or nothing for the newest.
	Entry string `json:"entry,omitempty"`
}

// Change is a change to one file or directory. Where it is known, the new text
// lets two agents share a file by symbol; without it the whole file counts.
type Change struct {
	Path string `json:"path"`
	// Link means that a symlink at Path is itself removed or replaced, and not written through.
	Link bool `json:"link,omitempty"`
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

// Hunk is the other side of a conflict, and about where it lies in the file. Text is empty for lines that were deleted.
type Hunk struct {
	Line int
	Text string
}
