package saved

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

// Gathering says what Gather does besides looking.
type Gathering struct {
	// Tenure is whose work it is. Without its Since, no commits are listed.
	proto.Tenure
	// SaveAs is the full ref under refs/baton/ that keeps any uncommitted work,
	// or "" not to save.
	SaveAs string
}

// Gather describes a worktree, all but Symbols and Overlaps. What goes wrong becomes a warning.
func Gather(ctx context.Context, root string, g Gathering, now time.Time) proto.Evidence {
	e := proto.Evidence{At: now, Worktree: root, Since: g.Since, OS: runtime.GOOS, Project: git.ProjectKinds(root)}
	warn := func(problem string, err error) {
		if err != nil {
			e.Warnings = append(e.Warnings, problem+": "+display.OneLine(err.Error(), 500))
		}
	}
	tree, s, err := git.StatusAt(ctx, root)
	if tree.Root == "" {
		warn("the worktree could not be read, and nothing was saved", err)
		return e
	}
	e.Head, e.Operation = cmp.Or(s.Head, git.Head(tree)), git.Operation(tree.GitDir)

	var tasks sync.WaitGroup
	var historyErr, unpushedErr, fingerprintErr, saveErr error
	tasks.Go(func() { e.Unpushed, unpushedErr = git.Unpushed(ctx, root, e.Head) })
	if err == nil {
		tasks.Go(func() { historyErr = git.AddHistory(ctx, tree, s, g.Tenure, &e) })
		tasks.Go(func() { e.Fingerprint, fingerprintErr = git.Fingerprint(ctx, tree, s) })
		if g.SaveAs != "" && len(s.Changes) > 0 {
			e.Saved, saveErr = save(ctx, tree, s, g.SaveAs, now)
		}
	}
	tasks.Wait()
	warn("uncommitted work could not be listed or saved", err)
	warn("uncommitted work could not be saved", saveErr)
	warn("the session's commits could not be listed", historyErr)
	warn("unpushed commits could not be counted", unpushedErr)
	warn("the files could not be fingerprinted", fingerprintErr)

	e.Branch = s.Branch
	e.Commits = git.Truncated(e.Commits, &e.Omitted)
	e.Committed = git.Truncated(e.Committed, &e.Omitted)
	e.Staged = git.Truncated(s.Paths(func(c git.Change) bool { return c.Staged }), &e.Omitted)
	e.Unstaged = git.Truncated(s.Paths(func(c git.Change) bool { return c.Unstaged }), &e.Omitted)
	e.Untracked = git.Truncated(s.Paths(func(c git.Change) bool { return c.Untracked }), &e.Omitted)
	e.Conflicted = git.Truncated(s.Paths(func(c git.Change) bool { return c.Conflicted }), &e.Omitted)
	if e.Saved != nil {
		e.Saved.Skipped = git.Truncated(e.Saved.Skipped, &e.Omitted)
	}
	return e
}
