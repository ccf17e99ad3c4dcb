package broker

import (
	"context"
	"fmt"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// gatherWithin keeps a hung git from holding up a handover for good.
const gatherWithin = 2 * time.Minute

// gather looks at a session's worktrees and saves their uncommitted work. The
// evidence is that of the first; the others' saved work is named in its warnings.
func (b *Broker) gather(session proto.Session, roots []string) proto.Evidence {
	ctx, cancel := context.WithTimeout(b.ctx, gatherWithin)
	defer cancel()
	ref := fmt.Sprintf("refs/baton/saved/%s/%d-%.6s", session.Agent, session.Generation, session.ID)
	gathering := git.Gathering{Since: session.Head}
	if b.mayHaveWritten(session, roots[0]) {
		gathering.SaveAs = ref
	}
	scanned := make(chan proto.Evidence, 1)
	go func() { scanned <- b.impact(ctx, roots[0]) }()
	evidence, impact := git.Gather(ctx, roots[0], gathering, time.Now().UTC()), <-scanned
	evidence.Symbols, evidence.Overlaps, evidence.Warnings = impact.Symbols, impact.Overlaps, append(evidence.Warnings, impact.Warnings...)
	for i, root := range roots[1:] {
		if other := git.Gather(ctx, root, git.Gathering{SaveAs: fmt.Sprintf("%s-%d", ref, i+2)}, evidence.At); other.Saved != nil {
			evidence.Warnings = append(evidence.Warnings, fmt.Sprintf("Uncommitted work in %s is saved as %s.", root, other.Saved.Ref))
		}
	}
	return evidence
}

func (b *Broker) mayHaveWritten(session proto.Session, root string) bool {
	var writer proto.Name
	b.read(func(v state.View) { writer = v.Writer(root).Writer })
	// The tree of a session that died is free at once, and may have a new writer by now.
	return !session.ReadOnly && (!session.Live() || writer == "" || writer == session.Agent)
}

// ownEvidence gathers for the caller's live session. It is nil for one with no worktree here.
func (c *call) ownEvidence() *proto.Evidence {
	session := c.session()
	var roots []string
	c.read(func(v state.View) { roots = v.Trees(c.who) })
	if len(roots) == 0 || c.replayed {
		return nil
	}
	return new(c.gather(session, roots))
}

// workWarnings tell a retiring session what it leaves undelivered.
func workWarnings(evidence *proto.Evidence) []string {
	if evidence == nil {
		return nil
	}
	var warnings []string
	switch {
	case evidence.Saved != nil:
		warnings = append(warnings, "There is uncommitted work. It stays in the worktree, and a copy is saved as "+evidence.Saved.Ref+".")
		for _, skipped := range evidence.Saved.Skipped {
			warnings = append(warnings, fmt.Sprintf("%s is not in that copy: %s.", skipped.Path, skipped.Reason))
		}
	case evidence.Dirty():
		warnings = append(warnings, "There is uncommitted work in the worktree, and no copy of it.")
	}
	if evidence.Unpushed > 0 {
		warnings = append(warnings, fmt.Sprintf("Unpushed: %s.", proto.Count(evidence.Unpushed, "commit")))
	}
	return append(warnings, evidence.Warnings...)
}
