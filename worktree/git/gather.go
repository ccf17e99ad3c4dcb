package git

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Gathering says what Gather does besides looking.
type Gathering struct {
	// Stint is whose work it is. Without its Since, no commits are listed.
	Stint
	// SaveAs is the full ref under refs/baton/ that keeps any uncommitted work,
	// or "" not to save.
	SaveAs string
}

// Gather describes a worktree, all but Symbols and Overlaps. What goes wrong becomes a warning.
func Gather(ctx context.Context, root string, g Gathering, now time.Time) proto.Evidence {
	e := proto.Evidence{At: now, Worktree: root, Since: g.Since, OS: runtime.GOOS, Project: projectKinds(root)}
	warn := func(problem string, err error) {
		if err != nil {
			e.Warnings = append(e.Warnings, problem+": "+display.OneLine(err.Error(), 500))
		}
	}
	tree, err := worktreeAt(root)
	if err != nil {
		warn("the worktree could not be read, and nothing was saved", err)
		return e
	}
	e.Head, e.Operation = Head(tree), operation(tree.GitDir)

	var tasks sync.WaitGroup
	var historyErr, unpushedErr, fingerprintErr, saveErr error
	tasks.Go(func() { e.Unpushed, unpushedErr = unpushed(ctx, root, e.Head) })
	s, err := readStatus(ctx, root)
	if err == nil {
		tasks.Go(func() { historyErr = addHistory(ctx, tree, s, g.Stint, &e) })
		tasks.Go(func() { e.Fingerprint, fingerprintErr = fingerprint(ctx, tree, s) })
		if g.SaveAs != "" && len(s.changes) > 0 {
			e.Saved, saveErr = save(ctx, tree, s, g.SaveAs, now)
		}
	}
	tasks.Wait()
	warn("uncommitted work could not be listed or saved", err)
	warn("uncommitted work could not be saved", saveErr)
	warn("the session's commits could not be listed", historyErr)
	warn("unpushed commits could not be counted", unpushedErr)
	warn("the files could not be fingerprinted", fingerprintErr)

	e.Branch = s.branch
	e.Commits = truncated(e.Commits, &e.Omitted)
	e.Committed = truncated(e.Committed, &e.Omitted)
	e.Staged = truncated(s.paths(func(c change) bool { return c.staged }), &e.Omitted)
	e.Unstaged = truncated(s.paths(func(c change) bool { return c.unstaged }), &e.Omitted)
	e.Untracked = truncated(s.paths(func(c change) bool { return c.untracked }), &e.Omitted)
	e.Conflicted = truncated(s.paths(func(c change) bool { return c.conflicted }), &e.Omitted)
	if e.Saved != nil {
		e.Saved.Skipped = truncated(e.Saved.Skipped, &e.Omitted)
	}
	return e
}
