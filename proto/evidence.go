package proto

import (
	"slices"
	"strings"
	"time"
)

// CommitID is a full git object name.
type CommitID string

// Commit is one commit, as a list shows it.
type Commit struct {
	ID      CommitID `json:"id"`
	Subject string   `json:"subject"`
}

// Evidence is what Baton itself saw in a worktree at one moment. Paths are
// relative to the worktree's root.
type Evidence struct {
	At       time.Time `json:"at"`
	Worktree string    `json:"worktree"`
	// Branch is empty on a detached head, and Head before the first commit.
	Branch string   `json:"branch,omitempty"`
	Head   CommitID `json:"head,omitempty"`
	// Since is the head at which the session began, and Commits those that it made.
	Since   CommitID `json:"since,omitempty"`
	Commits []Commit `json:"commits,omitempty"`
	// Committed lists the files that those commits changed.
	Committed  []string `json:"committed,omitempty"`
	Staged     []string `json:"staged,omitempty"`
	Unstaged   []string `json:"unstaged,omitempty"`
	Untracked  []string `json:"untracked,omitempty"`
	Conflicted []string `json:"conflicted,omitempty"`
	// Omitted counts the entries that were left off these lists for their length.
	Omitted int `json:"omitted,omitempty"`
	// Operation is the merge, rebase, cherry-pick or revert that is under way.
	Operation string `json:"operation,omitempty"`
	// Unpushed counts commits on no remote; it is 0 in a repository without one.
	Unpushed int       `json:"unpushed,omitempty"`
	Symbols  []Zone    `json:"symbols,omitempty"`
	Overlaps []Overlap `json:"overlaps,omitempty"`
	OS       string    `json:"os,omitempty"`
	Project  []string  `json:"project,omitempty"`
	// Fingerprint changes with the files' content, and not with Baton's own files.
	Fingerprint string     `json:"fingerprint,omitempty"`
	Saved       *SavedWork `json:"saved,omitempty"`
	// Work is the agent's own part in all this, over its generations in the worktree.
	Work *Work `json:"work,omitempty"`
	// Others tell of the further worktrees that it wrote: their branch, head, saved work and Work.
	Others []Evidence `json:"others,omitempty"`
	// Warnings say what could not be gathered or saved.
	Warnings []string `json:"warnings,omitempty"`
}

// Work is what one agent changed in a worktree.
type Work struct {
	Diffstat
	// Committed means that the worktree's branch has commits of the agent.
	Committed   bool     `json:"committed,omitempty"`
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Branches are the others on which it has worked.
	Branches []string `json:"branches,omitempty"`
}

// Dirty reports whether there was uncommitted work.
func (e Evidence) Dirty() bool {
	return len(e.Staged)+len(e.Unstaged)+len(e.Untracked)+len(e.Conflicted) > 0
}

// Changed lists the uncommitted files once each, in order.
func (e Evidence) Changed() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Staged, e.Unstaged, e.Untracked, e.Conflicted))))
}

// Own is Work or, where that was not measured, all that the evidence lists.
func (e Evidence) Own() Work {
	if e.Work != nil {
		return *e.Work
	}
	return Work{Committed: e.Head != e.Since, Uncommitted: slices.Concat(e.Staged, e.Unstaged, e.Untracked, e.Conflicted)}
}

// Pushed names the commit that takes an agent's work to another machine, and its
// ref on a git remote. The commit is the saved work, or the head of a clean tree.
func (e Evidence) Pushed(agent Name) (ref string, commit CommitID) {
	if commit = e.Head; e.Saved != nil {
		commit = e.Saved.Commit
	}
	return "refs/baton/pushed/" + string(agent) + "/" + string(commit), commit
}

// SavedWork is uncommitted work kept under refs/baton/. The commit's tree holds
// the working files, untracked ones included: as raw bytes, or as their clean filter gives them.
type SavedWork struct {
	Ref     string    `json:"ref"`
	Commit  CommitID  `json:"commit"`
	Skipped []Skipped `json:"skipped,omitempty"`
}

// Skipped is a path that was left alone, with the reason.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Covers reports whether a path is the skipped one, or lies in a folder of which files were skipped.
func (s Skipped) Covers(path string) bool {
	return s.Path == path || strings.HasSuffix(s.Path, "/") && strings.HasPrefix(path, s.Path)
}

// Overlap is work in another worktree that touches the same files.
type Overlap struct {
	Worktree string   `json:"worktree"`
	Agent    Name     `json:"agent,omitempty"`
	Files    []string `json:"files"`
	// Conflicts are the files that a merge of the two would leave in conflict.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Drift is how a worktree differs from the evidence that was gathered in it.
type Drift struct {
	// Commits counts the commits made since.
	Commits int `json:"commits"`
	// Changed lists the files whose content differs, committed or not.
	Changed []string `json:"changed,omitempty"`
	// Branch is the branch now, if it is another.
	Branch string `json:"branch,omitempty"`
	// Rewritten means that the head of that time is no ancestor of today's.
	Rewritten bool `json:"rewritten,omitempty"`
	// Unknown says why no comparison was possible.
	Unknown string `json:"unknown,omitempty"`
}

// Diffstat is the size of a change.
type Diffstat struct {
	Files      int `json:"files"`
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
}

// Tenure is an agent's time in a worktree, over all its sessions there.
type Tenure struct {
	// Began and From are the head and the time at the start of the first session.
	Began CommitID
	From  time.Time
	// Held and HeldFrom are those from which it has had the worktree without a break.
	Held     CommitID
	HeldFrom time.Time
	// Since is the head at the start of the latest session.
	Since CommitID
	// Commits are those that the earlier sessions made.
	Commits []CommitID
	// Until and UntilAt are the head and the time at which another agent began there, if one has since.
	Until   CommitID
	UntilAt time.Time
}

// PushedRecord names the ref that takes an agent's record along with that commit.
func (e Evidence) PushedRecord(agent Name) string {
	ref, _ := e.Pushed(agent)
	return ref + "-record"
}
