package broker

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

const (
	// mostUnread bounds one reading of a transcript. Older lines are passed over.
	mostUnread = 16 << 20
	// countEvery keeps the tokens of a busy session from filling the journal.
	countEvery = 10 * time.Second
	// mostSubagents bounds the further transcripts of one session.
	mostSubagents = 500
	// lateReply is how long after a prompt for the user the reply that caused it may be recorded.
	lateReply = 2 * time.Second
	// sameMoment is how far a prompt's line may be from its hook.
	sameMoment = time.Minute
)

// follower reads a session's transcript as it grows. Hooks do not fire at most limits, or at an interrupt.
type follower struct {
	mu sync.Mutex
	// unsaved is what the journal does not have yet.
	unsaved state.Reading
	savedAt time.Time
	// reply is the last reply of the model, and resets the last word on when a limit would end.
	reply  proto.Sign
	resets time.Time
	// compaction is the last one seen, and compacted whether the model has yet to be told.
	compaction string
	compacted  bool
	// subagents has the patterns for its subagents' transcripts, and others how far each of those has been read.
	subagents []string
	others    map[string]*subagentFile
	// activity is what the lines that were just read show. signAt is when the last of any came.
	activity proto.Activity
	signAt   time.Time
	// uncompared are the files that a running tool call changes, and another worktree has too.
	uncompared []resolvedPath
	// asked is the call that waits for the user, and before the client's descendants at that moment.
	asked  proto.ToolCall
	before []proto.Process
}

type subagentFile struct {
	read  int64
	reply proto.Sign
}

func (s *services) followerOf(id proto.SessionID) *follower {
	f, _ := s.followers.LoadOrStore(id, &follower{others: map[string]*subagentFile{}})
	return f.(*follower)
}

// followAll reads every transcript, and lets go of those whose session is over.
func (s *services) followAll() {
	var sessions []proto.Session
	s.read(func(v state.View) { sessions = v.Followed() })
	followed := map[proto.SessionID]bool{}
	for _, session := range sessions {
		followed[session.ID] = true
		s.follow(session, false)
	}
	s.followers.Range(func(id, _ any) bool {
		if !followed[id.(proto.SessionID)] {
			s.followers.Delete(id)
		}
		return true
	})
}

// follow takes in what is new in a session's transcript. With flush it is all journaled now.
func (s *services) follow(session proto.Session, flush bool) {
	if s.options.ReadTranscript == nil || session.Binding.Client == "" {
		return
	}
	f := s.followerOf(session.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	s.read(func(v state.View) { session = v.SessionByID(session.ID) })
	if f.unsaved.Transcript != session.Binding.Transcript {
		f.unsaved = state.Reading{Transcript: session.Binding.Transcript, Counted: session.Binding.Counted}
	}
	f.activity = ""
	for line := range bytes.Lines(newLines(f.unsaved.Transcript, &f.unsaved.Counted)) {
		s.take(session, f, s.options.ReadTranscript(session.Binding.Client, line))
	}
	s.countSubagents(session, f)
	if f.activity == "" && session.Activity == proto.ActivityApproval && f.commandRuns(session.Binding.Process) {
		f.activity = proto.ActivityWorking
	}
	if f.activity != "" && f.activity != session.Activity {
		s.logFailure("recording a change of activity", s.loop.Change(s.ctx, func(tx *state.Tx) {
			// A hook that came meanwhile knows better.
			if tx.SessionByID(session.ID).ActivitySince.Equal(session.ActivitySince) {
				tx.SetActivity(session.ID, f.activity)
			}
		}))
	}
	reading := f.unsaved
	flush = flush || session.Limit != nil || s.settings.now().TokenBudget > 0 || time.Since(f.savedAt) >= countEvery
	if !reading.Limit.Limited && (reading.Tokens == 0 || !flush) {
		return
	}
	env := heldEnv(&s.effects, session.ID)
	if err := s.loop.Change(s.ctx, func(tx *state.Tx) { tx.Read(session.ID, reading, len(env) > 0) }); err != nil {
		s.logFailure("recording what a transcript says", err)
		return
	}
	f.unsaved.Tokens, f.unsaved.Limit, f.savedAt = 0, proto.Sign{}, time.Now()
	if reading.Limit.Limited && session.Runner == "" {
		s.workers.Go(func() { s.logFailure("starting a fallback", (&call{services: s}).startRunner(session.Agent, env)) })
	}
}

// newLines reads the whole lines that follow an offset, and moves it past them.
func newLines(path string, offset *int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= *offset {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	from := max(*offset, info.Size()-mostUnread)
	added := make([]byte, info.Size()-from)
	n, _ := file.ReadAt(added, from)
	added = added[:bytes.LastIndexByte(added[:n], '\n')+1]
	*offset = from + int64(len(added))
	return added
}

// addedTokens counts a reply once, however many lines tell of it.
func addedTokens(last *proto.Sign, sign proto.Sign) (added int, fresh bool) {
	if sign.Tokens == 0 {
		return 0, false
	}
	if added, fresh = sign.Tokens, sign.Reply == "" || sign.Reply != last.Reply; !fresh {
		added = max(added-last.Tokens, 0)
	}
	*last = sign
	return added, fresh
}

func (s *services) countSubagents(session proto.Session, f *follower) {
	for _, pattern := range f.subagents {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if f.others[path] == nil && len(f.others) < mostSubagents {
				f.others[path] = &subagentFile{}
			}
			other := f.others[path]
			if other == nil {
				continue
			}
			for line := range bytes.Lines(newLines(path, &other.read)) {
				// What came before this broker or this session has been counted, or is not theirs.
				if sign := s.options.ReadTranscript(session.Binding.Client, line); sign.At.After(radar.Later(s.startedAt, session.StartedAt)) {
					added, _ := addedTokens(&other.reply, sign)
					f.unsaved.Tokens, f.signAt = f.unsaved.Tokens+added, time.Now()
				}
			}
		}
	}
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

func (s *services) take(session proto.Session, f *follower, sign proto.Sign) {
	f.signAt = time.Now()
	// A line may land after a hook that came later.
	after := func(margin time.Duration) bool {
		return sign.At.Before(session.StartedAt) || sign.At.After(session.ActivitySince.Add(margin))
	}
	added, fresh := addedTokens(&f.reply, sign)
	if f.unsaved.Tokens += added; fresh {
		f.unsaved.Limit, f.resets = proto.Sign{}, time.Time{}
		if f.activity != "" || after(lateReply) {
			f.activity = proto.ActivityWorking
		}
	}
	if (sign.Stopped || sign.Limited) && after(-time.Millisecond) {
		f.activity = proto.ActivityIdle
	}
	if !sign.Resets.IsZero() {
		f.resets = sign.Resets
	}
	if sign.Limited {
		sign.Resets = f.resets
		f.unsaved.Limit = sign
	}
	if sign.Compaction != "" && sign.Compaction != f.compaction {
		f.compaction, f.compacted = sign.Compaction, true
	}
	if sign.Automatic != "" {
		text := note.Kept(proto.UserMessage{Text: sign.Automatic}).Text
		_, err := s.records.Remove(session.Agent, func(m proto.UserMessage) bool {
			return m.Source == proto.FromPrompt && m.Text == text && !m.At.Before(session.StartedAt.Add(-sameMoment))
		})
		s.logFailure("keeping a session record", err)
	}
}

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

// observed is what a session's follower knows that the journal does not.
func (s *services) observed(id proto.SessionID) (asked proto.ToolCall, signAt time.Time, tokens int) {
	f := s.followerOf(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked, f.signAt, f.unsaved.Tokens
}
