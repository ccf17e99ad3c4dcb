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
}

func (s *services) followerOf(id proto.SessionID) *follower {
	f, _ := s.followers.LoadOrStore(id, &follower{})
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
	if s.options.ReadTranscript == nil || session.Binding.Transcript == "" {
		return
	}
	f := s.followerOf(session.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unsaved.Transcript != session.Binding.Transcript {
		f.unsaved = state.Reading{Transcript: session.Binding.Transcript, Counted: session.Binding.Counted}
	}
	for line := range bytes.Lines(f.newLines()) {
		s.take(session, f, s.options.ReadTranscript(session.Binding.Client, line))
	}
	reading := f.unsaved
	if !reading.Limit.Limited && (reading.Tokens == 0 || !flush && session.Limit == nil && time.Since(f.savedAt) < countEvery) {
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

// newLines reads the whole lines that have been added.
func (f *follower) newLines() []byte {
	info, err := os.Stat(f.unsaved.Transcript)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= f.unsaved.Counted {
		return nil
	}
	file, err := os.Open(f.unsaved.Transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	from := max(f.unsaved.Counted, info.Size()-mostUnread)
	added := make([]byte, info.Size()-from)
	n, _ := file.ReadAt(added, from)
	added = added[:bytes.LastIndexByte(added[:n], '\n')+1]
	f.unsaved.Counted = from + int64(len(added))
	return added
}

func (s *services) take(session proto.Session, f *follower, sign proto.Sign) {
	if sign.Tokens > 0 {
		added := sign.Tokens
		if sign.Reply != "" && sign.Reply == f.reply.Reply {
			added = max(added-f.reply.Tokens, 0)
		} else {
			f.unsaved.Limit, f.resets = proto.Sign{}, time.Time{}
		}
		f.unsaved.Tokens, f.reply = f.unsaved.Tokens+added, sign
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

// takeCompacted reports a compaction once.
func (s *services) takeCompacted(id proto.SessionID) (compacted bool) {
	f := s.followerOf(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	compacted, f.compacted = f.compacted, false
	return compacted
}
