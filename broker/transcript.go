package broker

import (
	"bytes"
	"os"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/state"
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

func (s *services) followerOf(id proto.SessionID) *follower {
	f := s.followers.load(id)
	if f == nil {
		f, _ = s.followers.loadOrStore(id, &follower{others: map[string]*subagentFile{}})
	}
	return f
}

func (s *services) followed() (sessions []proto.Session) {
	s.read(func(v state.View) { sessions = v.Followed() })
	return sessions
}

// followAll reads every transcript, lets go of those whose session is over, and lists the other sessions.
func (s *services) followAll() []proto.Session {
	sessions, followed := s.followed(), map[proto.SessionID]bool{}
	for _, session := range sessions {
		followed[session.ID] = true
		s.follow(session, false)
	}
	s.followers.deleteFunc(func(id proto.SessionID) bool { return !followed[id] })
	return sessions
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
	env := s.effects.sessionEnvs.load(session.ID)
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
