package broker

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

func (c *call) clientEvent(request proto.EventRequest) (reply proto.EventReply, err error) {
	session, err := query(c.services, func(v state.View) (proto.Session, error) { return v.Session(c.who) })
	if err != nil {
		return reply, err
	}
	if !c.who.Subagent {
		if err := c.records.Observe(session.Agent, request.Observation); err != nil {
			return reply, err
		}
	}
	// What the transcript has by now came before this event.
	c.follow(session, false)
	session = c.session()
	var activity proto.Activity
	activity, reply.Compacted = c.noteEvent(session, request, c.who.Subagent)
	var overBudget bool
	c.read(func(v state.View) {
		overBudget = request.Call.Tool != "" && !activity.Asks() && v.OverBudget(session.ID)
	})
	recorded := len(request.Messages) > 0
	if prompted := request.Prompted || recorded; prompted || overBudget || activity.Asks() || activity != "" && activity != session.Activity {
		_, err = c.decideNoReply(func(tx *state.Tx) error {
			if tx.SetActivity(session.ID, activity); overBudget {
				tx.AtBoundary(session.ID)
			} else if prompted {
				return tx.Prompt(c.who, recorded)
			}
			return nil
		})
	}
	if err == nil && request.Command != nil {
		reply.Warnings, err = c.afterCommand(session)
	}
	if err == nil && request.Call.Tool != "" && !activity.Asks() {
		var shared []string
		shared, err = c.compareAfterTool(session)
		reply.Warnings = append(reply.Warnings, shared...)
	}
	return reply, err
}

func (c *call) clientEnd(proto.None) (proto.None, error) {
	c.takeUndelivered()
	c.follow(c.session(), true)
	return c.decideNoReply(func(tx *state.Tx) error { tx.ClientEnd(c.who); return nil })
}

func (c *call) turnEnd(seen proto.Observation) (proto.TurnEndReply, error) {
	var current bool
	session := c.session()
	c.read(func(v state.View) { current = v.KeepsRecord(session) })
	if current && !c.who.Subagent {
		c.logFailure("keeping a session record", c.records.Observe(session.Agent, seen))
		c.follow(session, true)
	}
	lastMessage := note.Bounded(seen.LastMessage, proto.MaxMessageBytes)
	reply, err := decide(c, func(tx *state.Tx) (proto.TurnEndReply, error) { return tx.TurnEnd(c.who, lastMessage) })
	// Even a journal that cannot be written is no reason not to save.
	var roots []string
	c.read(func(v state.View) { roots = v.Trees(c.who) })
	for _, root := range roots {
		c.autosave(c.who.Session, root)
		// The turn may have settled a conflict, which should then be no need.
		if conflicts := c.radar.conflicts.Load(); conflicts != nil && len(*conflicts) > 0 {
			c.radar.Owe(root)
		}
	}
	return reply, err
}

func (c *call) clientStart(request proto.ClientStartRequest) (proto.ClientStartReply, error) {
	if c.caller != proto.CallerHook {
		return proto.ClientStartReply{}, proto.Errorf(proto.CodeForbidden, "only a hook can bind a client").WithHint("Join instead:  baton join NAME")
	}
	if c.who.Subagent && c.session().Live() && c.who.Session != "" {
		self, err := answerFromState(c, func(v state.View) (proto.Self, error) { return v.Self(c.who) })
		return proto.ClientStartReply{Self: self}, err
	}
	var predecessor proto.Name
	c.read(func(v state.View) { predecessor = v.Predecessor(request.Binding) })
	if predecessor != "" && (request.Source == proto.SourceResume || request.Source == proto.SourcePrompt) {
		if err := c.awaitPredecessor(predecessor); err != nil {
			return proto.ClientStartReply{}, err
		}
	}
	// A clear leaves the last conversation and its transcript behind.
	c.takeUndelivered()
	if request.Source == proto.SourceClear {
		var sessions []proto.Session
		c.read(func(v state.View) { sessions = v.Followed() })
		for _, session := range sessions {
			c.follow(session, session.Binding.Process == request.Binding.Process)
		}
	}
	if info, err := os.Stat(request.Binding.Transcript); err == nil {
		request.Binding.Counted = info.Size()
	}
	place := c.callerTree()
	reply, err := decide(c, func(tx *state.Tx) (proto.ClientStartReply, error) { return tx.ClientStart(request, c.presented, place) })
	if err == nil && reply.Session.Runner == "" && len(request.Env) > 0 {
		c.effects.envs.Store(reply.Session.ID, request.Env)
	}
	reply.Self = c.withPorts(reply.Self)
	return reply, err
}

const (
	// A look after a command keeps to so many zones, and gives up in time for the hook. The radar has the rest.
	zonesLookedAt = 200
	lookWithin    = time.Second
)

// afterCommand says what the caller's last command has changed in others' hard zones,
// whatever program did it. It starts no process if there are none.
func (c *call) afterCommand(session proto.Session) ([]string, error) {
	since, now := c.radar.LookedAt(session), time.Now()
	var zones []string
	c.read(func(v state.View) {
		for _, claim := range v.OthersHardClaims(session.Agent, zonesLookedAt) {
			zones = append(zones, fixedPart(claim.Zone))
		}
	})
	if len(zones) == 0 || !session.Live() || !git.Intact(session.Worktree) || !c.mayHaveWritten(session, session.Worktree) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, lookWithin)
	defer cancel()
	dirty, _ := git.DirtyUnder(ctx, session.Worktree, zones)
	fresh := func(path string) bool { return git.ChangedAt(filepath.Join(session.Worktree, path)).After(since) }
	if !slices.ContainsFunc(dirty, func(path string) (covered bool) {
		c.read(func(v state.View) { covered = len(v.Covering(state.Touch{Path: path})) > 0 })
		return covered && fresh(path)
	}) {
		return nil, nil
	}
	picture, err := c.radar.Scan(ctx, func(root string) bool { return root == session.Worktree })
	tree := picture.Tree(session.Worktree)
	if err != nil || tree == nil || tree.At.Before(now) {
		return nil, nil
	}
	found := slices.DeleteFunc(c.trespassesIn(ctx, tree, picture), func(t proto.Trespass) bool { return t.Claim.Agent == session.Agent || !fresh(t.Path) })
	return decide(c, func(tx *state.Tx) ([]string, error) { return tx.ReportTrespasses(session.Agent, found), nil })
}

// fixedPart is the file or folder in which all of a zone lies.
func fixedPart(zone proto.Zone) string {
	path, symbol, _ := claims.Split(zone)
	if symbol != "" {
		return path
	}
	if at := strings.IndexAny(string(zone), `*?{\`); at >= 0 {
		return cmp.Or(string(zone[:strings.LastIndexByte(string(zone[:at]), '/')+1]), ".")
	}
	return string(zone)
}
