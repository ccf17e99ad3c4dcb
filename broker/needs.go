package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

// needFacts gathers what the list of needs takes beside the journal. It starts no process.
func (s *services) needFacts() state.NeedFacts {
	facts := state.NeedFacts{
		Asked: map[proto.Name]proto.ToolCall{}, Signs: map[proto.Name]time.Time{},
		Base: git.CheckedOut(s.folder.CommonDir), Gone: func(root string) bool { return !git.Intact(root) },
	}
	facts.CleanSince = func(root string, since time.Time) bool {
		tree := s.radar.Last(root)
		return tree != nil && tree.At.After(since) && len(tree.Files) > 0 && !slices.ContainsFunc(tree.Files, func(file radar.File) bool { return file.Uncommitted })
	}
	var sessions []proto.Session
	s.read(func(v state.View) { sessions = v.Followed() })
	for _, session := range sessions {
		asked, _, _ := s.observed(session.ID)
		asked.Command, asked.Question = note.Mask(asked.Command), note.Mask(asked.Question)
		facts.Asked[session.Agent], facts.Signs[session.Agent] = asked, s.lastSign(session)
	}
	if conflicts := s.radar.conflicts.Load(); conflicts != nil {
		facts.Conflicts = *conflicts
	}
	if content, err := os.ReadFile(s.folder.FaultsFile()); err == nil && json.Unmarshal(content, &facts.Faults) == nil {
		facts.FaultsAt = git.ChangedAt(s.folder.FaultsFile()).UTC()
	}
	return facts
}

// rescanNeeds has the radar look again at the worktrees behind some needs: a person may have put them right by hand.
func (s *services) rescanNeeds(status proto.Status, conflicts []state.Conflict) {
	var roots []string
	for _, conflict := range conflicts {
		roots = append(roots, conflict.Worktrees[0].Path, conflict.Worktrees[1].Path)
	}
	for _, agent := range status.Agents {
		if agent.State == proto.AgentEnded && slices.ContainsFunc(status.Needs, func(need proto.Need) bool { return need.Agent == agent.Name && need.Kind == proto.NeedParked }) {
			roots = append(roots, agent.Worktree)
		}
	}
	every := s.settings.now().RadarEvery.Duration
	for _, root := range roots {
		if tree := s.radar.Last(root); every > 0 && git.Intact(root) && (tree == nil || time.Since(tree.At) > every) {
			s.radar.Owe(root)
		}
	}
}

// lastSign is the latest of a session's hooks, transcript, output and changes to files.
func (s *services) lastSign(session proto.Session) time.Time {
	_, at, _ := s.observed(session.ID)
	if info, err := os.Stat(s.folder.OutputFile(session.Agent)); err == nil {
		at = radar.Later(at, info.ModTime())
	}
	if tree := s.radar.Last(session.Worktree); tree != nil {
		at = radar.Later(at, tree.MovedAt)
	}
	return at
}

// noteConflicts keeps the radar's conflicts with the time at which each was first seen.
func (s *services) noteConflicts(found proto.Radar) {
	var conflicts []state.Conflict
	earlier := *cmp.Or(s.radar.conflicts.Load(), &[]state.Conflict{})
	for _, pair := range found.Pairs {
		if len(pair.Conflicts) == 0 {
			continue
		}
		conflict := state.Conflict{RadarPair: pair, Since: found.At}
		if at := slices.IndexFunc(earlier, func(c state.Conflict) bool {
			return c.Worktrees[0].Path == pair.Worktrees[0].Path && c.Worktrees[1].Path == pair.Worktrees[1].Path
		}); at >= 0 {
			conflict.Since = earlier[at].Since
		}
		conflicts = append(conflicts, conflict)
	}
	s.radar.conflicts.Store(&conflicts)
}

// notification is one run of the notify command.
type notification struct {
	message proto.Message
	need    proto.Need
}

// notifyNeeds queues the notify command for each new need.
func (s *services) notifyNeeds() {
	if len(s.settings.now().Notify) == 0 {
		return
	}
	var untold []proto.Need
	facts := s.needFacts()
	if s.read(func(v state.View) { untold = v.Untold(v.Needs(state.Who{Operator: true}, facts)) }); len(untold) == 0 {
		return
	}
	untold = untold[:min(len(untold), notifyQueue-len(s.effects.notifications))]
	if s.loop.Change(s.ctx, func(tx *state.Tx) { untold = tx.MarkTold(untold) }) != nil {
		return
	}
	for _, need := range untold {
		body := fmt.Sprintf("%s (%s): %s\n%s", need.Agent, need.Kind, need.Text, need.Command)
		s.queueNotification(notification{proto.Message{From: proto.Baton, Kind: proto.KindNotice, Body: body}, need})
	}
}

func (s *services) queueNotification(n notification) {
	select {
	case s.effects.notifications <- n:
	default:
	}
}

// notifyOperator runs the notify command for each message or need, one after another.
// The message is its input and never an argument, so it cannot become an option.
func (s *services) notifyOperator() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case next := <-s.effects.notifications:
			message := next.message
			notify := s.settings.now().Notify
			if len(notify) == 0 {
				continue
			}
			ctx, cancel := context.WithTimeout(s.ctx, notifyWithin)
			command := exec.CommandContext(ctx, notify[0], notify[1:]...)
			command.Dir, command.WaitDelay = s.home(), time.Second
			command.Stdin = strings.NewReader(inbox.Frame(proto.Mail{Message: message}) + "\n")
			command.Env = append(launch.CleanEnv(os.Environ()), "BATON_FROM="+string(message.From), "BATON_MESSAGE="+display.OneLine(message.Body, 1000),
				"BATON_NEED="+string(next.need.Kind))
			s.logFailure("the notify command", command.Run())
			cancel()
		}
	}
}
