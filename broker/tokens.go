package broker

import (
	"bytes"
	"path/filepath"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/proto"
)

type subagentFile struct {
	read  int64
	reply proto.Sign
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
