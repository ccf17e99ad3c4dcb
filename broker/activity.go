package broker

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// noteEvent takes in a hook's event, and returns the activity that it shows and whether the context was compacted.
func (s *services) noteEvent(session proto.Session, request proto.EventRequest, subagent bool) (activity proto.Activity, compacted bool) {
	f := s.followerOf(session.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.signAt = time.Now()
	if request.Subagents != "" && len(f.subagents) < mostSubagents && !slices.Contains(f.subagents, request.Subagents) {
		f.subagents = append(f.subagents, request.Subagents)
	}
	if !subagent {
		compacted, f.compacted = f.compacted, false
	}
	toolEnded := request.Activity == proto.ActivityWorking && request.Call.Tool != ""
	switch {
	case request.Activity.Asks():
		request.Call.Question = cmp.Or(request.Call.Question, f.asked.Question)
		if f.asked = request.Call; f.asked.Command != "" {
			f.before = launch.Descendants(session.Binding.Process)
		}
	case toolEnded && session.Activity.Asks():
		// Another call may end while this one waits.
		if !request.Call.Is(f.asked) {
			return "", compacted
		}
	case subagent:
		return "", false
	}
	return request.Activity, compacted
}

// commandRuns is the only sign that a command was approved: no hook fires until it has ended.
func (f *follower) commandRuns(client proto.Process) bool {
	if f.asked.Command == "" || client.PID == 0 {
		return false
	}
	// A shell may be given the command in quotes of its own, or become its program.
	pieces := strings.FieldsFunc(f.asked.Command, func(r rune) bool { return strings.ContainsRune("'\"\\$`\n;&|<>*", r) })
	return slices.ContainsFunc(launch.Descendants(client), func(process proto.Process) bool {
		arguments, _ := launch.Arguments(process.PID)
		line := strings.Join(arguments, " ")
		return !slices.Contains(f.before, process) && slices.ContainsFunc(pieces, func(piece string) bool {
			return len(strings.TrimSpace(piece)) > 3 && strings.Contains(line, strings.TrimSpace(piece))
		})
	})
}

// observed is what a session's follower knows that the journal does not.
func (s *services) observed(id proto.SessionID) (asked proto.ToolCall, signAt time.Time, tokens int) {
	f := s.followerOf(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked, f.signAt, f.unsaved.Tokens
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
