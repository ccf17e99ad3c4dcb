package broker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/land"
)

func (c *call) work(request proto.WorkRequest) (work proto.AgentWork, err error) {
	if request.Agent != "" {
		if err := c.awaitSaved(request.Agent); err != nil {
			return work, err
		}
	}
	var began proto.CommitID
	if c.read(func(v state.View) { work, began, err = v.WorkOf(c.who, request.Agent) }); err != nil {
		return work, err
	}
	if work.Onto = request.Onto; work.Onto == "" {
		if work.Onto, err = git.Base(c.ctx, c.home()); err != nil {
			return work, err
		}
	}
	if tree, err := git.WorktreeAt(work.Worktree); work.Worktree != "" && err == nil {
		work.Branch, work.Head, work.Saved = git.CheckedOut(tree.GitDir), git.Head(tree), ""
	} else if tip, _ := git.Tip(c.ctx, c.home(), work.Branch); tip != "" && work.Branch != work.Onto {
		work.Worktree, work.Head = "", tip
	} else {
		work.Worktree = ""
	}
	tip, err := git.Resolve(c.ctx, c.home(), work.Onto)
	if err != nil {
		return work, proto.Errorf(proto.CodeNotFound, "there is no branch %q", display.OneLine(work.Onto, 200)).WithHint("See which there are:  git branch")
	}
	if work.Head == "" || !git.CommitExists(c.ctx, c.home(), string(work.Head)) {
		return work, proto.Errorf(proto.CodeNotFound, "%s's worktree and branch are gone", work.Agent).WithHint("See what is saved:  baton saved list")
	}
	var bySquash bool
	if work.From, bySquash = git.LandedUpTo(c.ctx, c.home(), tip, work.Head); bySquash {
		work.Squashed = work.From
	}
	if work.Branch == work.Onto {
		work.From = cmp.Or(began, work.From)
	}
	checkout, err := git.CheckoutWith(c.ctx, c.home(), work.Onto)
	c.followAll()
	c.read(func(v state.View) { work.Busy = v.MidTurn(checkout) })
	return work, err
}

func (c *call) diff(request proto.DiffRequest) (reply proto.DiffReply, err error) {
	if reply.AgentWork, err = c.work(proto.WorkRequest{Agent: request.Agent}); err != nil {
		return reply, err
	}
	limit := proto.MaxDiffBytes
	if request.MaxBytes > 0 {
		limit = min(limit, request.MaxBytes)
	}
	reply.Text, reply.Cut, err = land.Diff(c.ctx, c.home(), reply.AgentWork, land.DiffOptions{Stat: request.Stat, Paths: request.Paths}, limit)
	return reply, err
}

func (c *call) landed(request proto.LandedRequest) (reply proto.LandedReply, err error) {
	if err := c.operatorOnly("land work"); err != nil {
		return reply, err
	}
	var names []proto.Name
	c.read(func(v state.View) { names = v.Landing(foldName(request.Agent)) })
	for _, name := range names {
		if err := c.cleanUpAfter(name, request, &reply); err != nil {
			return reply, err
		}
	}
	findings, _ := c.radar.Scan(c.ctx, func(string) bool { return true })
	slices.Sort(request.Files)
	err = c.loop.Change(c.ctx, func(tx *state.Tx) {
		reply.Told = nil
		for _, tree := range findings.Trees {
			if files := among(tree.Survey.Changed, request.Files, true); len(files) > 0 {
				if told := tx.TellOverlap(tree.Root, foldName(request.Agent), request.Onto, files); told != "" {
					reply.Told = append(reply.Told, told)
				}
			}
		}
	})
	c.radar.Owe(c.home())
	return reply, err
}

// cleanUpAfter frees what a finished agent held, if all its work is now on the branch.
func (c *call) cleanUpAfter(name proto.Name, request proto.LandedRequest, reply *proto.LandedReply) error {
	work, err := c.work(proto.WorkRequest{Agent: name, Onto: request.Onto})
	if err != nil {
		return nil //nolint:nilerr // A task's agent whose worktree and branch are gone holds nothing.
	}
	if work.Branch == request.Onto {
		return nil // That branch is still the only place of its work.
	}
	head := work.Head
	if work.Worktree != "" {
		head, _ = land.CleanHead(c.ctx, work.Worktree)
	}
	var all bool
	if head != "" {
		all, _ = git.Reaches(c.ctx, c.home(), request.Head, head)
	}
	var working bool
	if err := c.loop.Change(c.ctx, func(tx *state.Tx) { working = tx.WorkLanded(name, request, all) }); err != nil || working {
		reply.Working = working
		c.measures.delete(work.Worktree)
		return err
	}
	if work.Worktree == "" || c.madeAs(work.Worktree) == "" {
		return nil
	}
	tree, err := c.namedWorktree(work.Worktree)
	var reasons []string
	if err == nil {
		reasons, err = c.removeIfSafe(tree, request.Onto, false)
	}
	if err != nil {
		reasons = append(reasons, err.Error())
	}
	if len(reasons) > 0 {
		reply.Kept = append(reply.Kept, proto.Skipped{Path: work.Worktree, Reason: strings.Join(reasons, "; ")})
	} else {
		reply.Removed = append(reply.Removed, work.Worktree)
		// The worktree may have left the branch that was made for it.
		made := state.BranchPrefix + string(c.madeAs(work.Worktree))
		if tip, _ := git.Tip(c.ctx, c.home(), made); tip != "" {
			if count, _ := git.Unmerged(c.ctx, c.home(), request.Onto, tip); count > 0 {
				reply.Kept = append(reply.Kept, proto.Skipped{Path: made, Reason: fmt.Sprintf("it was not checked out, and has %s that %s lacks", display.Count(count, "commit"), request.Onto)})
			}
		}
	}
	return nil
}

func (c *call) sendBack(request proto.SendBackRequest) (proto.SendBackReply, error) {
	if err := c.awaitPredecessor(request.Agent); err != nil {
		return proto.SendBackReply{}, err
	}
	sent, err := decide(c, func(tx *state.Tx) (state.SentBack, error) { return tx.SendBack(c.who, request) })
	if err != nil || sent.Launcher == "" || c.replayed {
		return sent.SendBackReply, err
	}
	// The start is a request of its own, from the agent's worktree.
	start := &call{services: c.services, caller: c.caller, who: c.who, present: c.present}
	if sent.Spawn {
		start.request.Dir = sent.Worktree
		_, err = start.spawn(proto.SpawnRequest{Agent: request.Agent, Launcher: sent.Launcher, Env: request.Env, Worktree: !git.Intact(sent.Worktree)})
	} else {
		_, err = start.switchLauncher(proto.SwitchRequest{Agent: request.Agent, Launcher: sent.Launcher, Env: request.Env})
	}
	if err != nil {
		sent.Continues = fmt.Sprintf("It could not be started: %v. %s", err, sent.Continues)
	} else {
		sent.Continues = "It is resumed, to put that right."
	}
	return sent.SendBackReply, nil
}
