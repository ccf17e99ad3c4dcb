package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

// gatherWithin keeps a hung git from holding up a handover for good.
const gatherWithin = 2 * time.Minute

// othersNoted bounds the further worktrees that evidence tells of, and the files of each.
const othersNoted = 20

// gather looks at a session's worktrees and saves their uncommitted work. The
// evidence is that of the first, which is its home.
func (s *services) gather(session proto.Session, roots []string) proto.Evidence {
	ctx, cancel := context.WithTimeout(s.ctx, gatherWithin)
	defer cancel()
	ref := saved.Ref(session.Agent, fmt.Sprintf("%d-%.6s", session.Generation, session.ID))
	tenure := s.tenureIn(session.Agent, roots[0])
	gathering := saved.Gathering{Tenure: tenure}
	if s.mayHaveWritten(session, roots[0]) {
		gathering.SaveAs = ref
	}
	scanned := make(chan proto.Evidence, 1)
	if tenure.Until == "" {
		go func() { scanned <- s.impact(ctx, roots[0]) }()
	} else {
		close(scanned) // What a scan would find there now is another agent's.
	}
	evidence, impact := s.gatherTree(ctx, session.Agent, roots[0], gathering), <-scanned
	if tenure.Until == "" && s.tenureIn(session.Agent, roots[0]).Until != "" {
		// The next writer has begun meanwhile, and some of what was seen may be its work.
		return s.gather(session, roots)
	}
	evidence.Symbols, evidence.Overlaps, evidence.Warnings = impact.Symbols, impact.Overlaps, append(evidence.Warnings, impact.Warnings...)
	if gathering.SaveAs == "" && tenure.From.Equal(session.StartedAt) {
		evidence.Work = &proto.Work{}
	}
	for i, root := range roots[1:] {
		tree, _ := s.treeOf(root)
		head := git.Head(tree)
		other := s.gatherTree(ctx, session.Agent, root, saved.Gathering{SaveAs: fmt.Sprintf("%s-%d", ref, i+2), Tenure: proto.Tenure{Began: head, Since: head, From: tenure.From}})
		if i >= othersNoted {
			continue
		}
		work := cmp.Or(other.Work, &proto.Work{})
		// Where it began there is not known, so any commit of the branch may be its own.
		work.Committed, work.Uncommitted = true, first(work.Uncommitted, othersNoted)
		if other.Saved != nil {
			other.Saved.Skipped = nil
			evidence.Warnings = append(evidence.Warnings, fmt.Sprintf("Uncommitted work in %s is saved as %s.", root, other.Saved.Ref))
		}
		evidence.Others = append(evidence.Others, proto.Evidence{At: other.At, Worktree: root, Branch: other.Branch, Head: other.Head, Saved: other.Saved, Work: work})
	}
	return evidence
}

func (s *services) tenureIn(agent proto.Name, root string) (tenure proto.Tenure) {
	s.read(func(v state.View) { tenure = v.TenureIn(agent, root) })
	return tenure
}

// gatherTree lets a session's own save take the place of the automatic one.
func (s *services) gatherTree(ctx context.Context, agent proto.Name, root string, gathering saved.Gathering) proto.Evidence {
	defer s.effects.trees.lock("save " + root)()
	if !git.Intact(root) {
		return s.evidenceOfGone(agent, root)
	}
	evidence := saved.Gather(ctx, root, gathering, time.Now().UTC())
	if gathering.SaveAs != "" && (evidence.Saved != nil && len(evidence.Saved.Skipped) == 0 || !evidence.Dirty() && len(evidence.Warnings) == 0) {
		s.logFailure("ending an automatic save", saved.EndAutosave(ctx, root, saved.AutosaveRef(s.folder.CommonDir, agent, root)))
	}
	return evidence
}

// evidenceOfGone is what is still known of a worktree that was deleted.
func (s *services) evidenceOfGone(agent proto.Name, root string) (evidence proto.Evidence) {
	s.read(func(v state.View) { evidence = v.LastEvidence(agent, root) })
	evidence.At, evidence.Worktree, evidence.Warnings = time.Now().UTC(), root, []string{"The worktree is gone. This is what was last known of it."}
	ref := saved.AutosaveRef(s.folder.CommonDir, agent, root)
	if origin, err := saved.OriginOf(s.ctx, s.folder.Tree, ref); err == nil {
		evidence = proto.Evidence{
			At: evidence.At, Worktree: root, Branch: origin.Branch, Head: origin.Head, Unstaged: first(origin.Files, radarListed),
			Saved: &proto.SavedWork{Ref: ref, Commit: origin.Commit}, Warnings: evidence.Warnings,
		}
	}
	trees, _ := git.List(s.ctx, s.home())
	if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Root == root }); at >= 0 {
		evidence.Branch, evidence.Head = trees[at].Branch, cmp.Or(trees[at].Head, evidence.Head)
	} else if name := s.madeAs(root); evidence.Head == "" && name != "" {
		evidence.Branch = state.BranchPrefix + string(name)
		evidence.Head, _ = git.Tip(s.ctx, s.home(), evidence.Branch)
	}
	return evidence
}

func (s *services) mayHaveWritten(session proto.Session, root string) bool {
	var tree proto.Worktree
	s.read(func(v state.View) { tree = v.Writer(root) })
	// The tree of a session that died is free at once, and may have a new writer by now.
	return !session.ReadOnly && (tree.Writer == "" || tree.Writer == session.Agent || !session.Live() && !tree.Since.Before(session.EndedAt))
}

// ownEvidence gathers for the caller's live session. It is nil for one with no worktree here.
func (c *call) ownEvidence() *proto.Evidence {
	c.followMoves()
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
	warnings := note.Undelivered(evidence)
	switch {
	case evidence == nil || !evidence.Dirty():
	case evidence.Saved != nil:
		warnings[0] += " It stays in the worktree, and a copy is saved as " + evidence.Saved.Ref + "."
		for _, skipped := range evidence.Saved.Skipped {
			warnings = append(warnings, fmt.Sprintf("%s is not in that copy: %s.", skipped.Path, skipped.Reason))
		}
	default:
		warnings[0] += " It stays in the worktree, and there is no copy of it."
	}
	return warnings
}

// impact is the radar's part of the evidence for one worktree. Of the others it
// scans only those that are due anyway, to keep a handover quick.
func (s *services) impact(ctx context.Context, root string) (part proto.Evidence) {
	ctx, cancel := context.WithTimeout(ctx, impactWithin)
	defer cancel()
	hooks := s.radarHooks()
	scanner, schedule, calledAt := s.radar.Scanner, hooks.Schedule(), s.radar.WritersCalls(hooks)
	withoutWriter := 0
	findings, err := scanner.Scan(ctx, func(other string) bool {
		called, live := calledAt[other]
		due := schedule.Due(scanner.Last(other), called, time.Now())
		if due && !live {
			withoutWriter++
		}
		return other == root || due && (live || withoutWriter <= overlapsNoted)
	})
	own := findings.Tree(root)
	if own != nil {
		for _, file := range own.Files {
			for _, symbol := range first(file.Symbols, radarListed-len(part.Symbols)) {
				part.Symbols = append(part.Symbols, claims.Symbol(file.Path, symbol.Name))
			}
		}
		for _, pair := range first(scanner.Pairs(ctx, findings, root), overlapsNoted) {
			other := pair.A
			if other == own {
				other = pair.B
			}
			part.Overlaps = append(part.Overlaps, proto.Overlap{
				Worktree: other.Root, Agent: s.withWriter(other).Writer,
				Files: first(pair.Files, overlapsNoted), Conflicts: first(pair.Conflicts, overlapsNoted),
			})
		}
	}
	if err != nil || ctx.Err() != nil {
		part.Warnings = []string{"The symbols and the overlaps with other worktrees may be incomplete. See them:  baton radar"}
	}
	return part
}
