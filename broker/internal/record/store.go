// Package record keeps each agent's session record in private files of the data
// folder. It knows nothing of the journal, or of who may read a record.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// Store holds two files for each agent: the user's messages, which are appended, and the state of the work.
type Store struct {
	Dir string

	mu sync.Mutex
	// subjects remembers what the messages of a record are about, until they change.
	subjects map[proto.Name]string
}

const (
	messagesSuffix = ".messages"
	workSuffix     = ".work"
	// compactAt is the size at which a file of messages is brought back within its bound.
	compactAt = 2 * proto.MaxRecordBytes
)

// line is one line of a file of messages.
type line struct {
	*proto.UserMessage
	Omitted int `json:"omitted,omitempty"`
}

func (s *Store) path(agent proto.Name, suffix string) string {
	return filepath.Join(s.Dir, string(agent)+suffix)
}

// Read returns an agent's record, which may be empty.
func (s *Store) Read(agent proto.Name) proto.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.messages(agent)
	record.WorkState = s.work(agent)
	return record
}

// Gist says what an agent works on, and what it said last.
func (s *Store) Gist(agent proto.Name) (subject, lastMessage string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work := s.work(agent)
	if at := slices.IndexFunc(work.Todos, func(todo proto.Todo) bool { return todo.State == proto.TodoBegun }); at >= 0 {
		return work.Todos[at].Text, work.LastMessage
	}
	subject, known := s.subjects[agent]
	if !known {
		if subject = subjectOf(s.messages(agent).Messages); s.subjects == nil || len(s.subjects) >= proto.MaxLiveAgents {
			s.subjects = map[proto.Name]string{}
		}
		s.subjects[agent] = subject
	}
	return subject, work.LastMessage
}

func (s *Store) work(agent proto.Name) (work proto.WorkState) {
	content, _ := os.ReadFile(s.path(agent, workSuffix))
	_ = json.Unmarshal(content, &work) // A power cut may leave it empty.
	return work
}

func (s *Store) messages(agent proto.Name) (record proto.Record) {
	content, _ := os.ReadFile(s.path(agent, messagesSuffix))
	seen := map[proto.CarriedID]string{}
	for text := range bytes.Lines(content) {
		// A line that a full disk cut short is passed over, and one that a retry wrote counts once.
		var l line
		if json.Unmarshal(text, &l) != nil {
			continue
		}
		if record.Omitted += l.Omitted; l.UserMessage != nil && seen[l.ID] != l.Text {
			record.Messages, seen[l.ID] = append(record.Messages, *l.UserMessage), l.Text
		}
	}
	slices.SortStableFunc(record.Messages, func(a, b proto.UserMessage) int { return a.At.Compare(b.At) })
	kept := note.FitMessages(record.Messages, proto.MaxRecordBytes, proto.MaxUserMessages, func(m proto.UserMessage) int {
		encoded, _ := json.Marshal(m)
		return len(encoded)
	})
	record.Messages, record.Omitted = kept, record.Omitted+len(record.Messages)-len(kept)
	return record
}

// encode begins each line with its break, so that none is joined to one that was cut short.
func encode(record proto.Record) (content []byte) {
	lines := make([]line, len(record.Messages))
	for i := range lines {
		lines[i].UserMessage = &record.Messages[i]
	}
	if record.Omitted > 0 {
		lines = append(lines, line{Omitted: record.Omitted})
	}
	for _, l := range lines {
		encoded, _ := json.Marshal(l)
		content = append(append(content, '\n'), encoded...)
	}
	return content
}

// Add masks, bounds and appends messages. A kill cannot lose them once it has returned.
func (s *Store) Add(agent proto.Name, messages ...proto.UserMessage) error {
	var added proto.Record
	for _, message := range messages {
		if message = note.Kept(message); message.Text != "" {
			added.Messages = append(added.Messages, message)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.append(agent, added)
}

func (s *Store) append(agent proto.Name, added proto.Record) error {
	if len(added.Messages) == 0 {
		return nil
	}
	delete(s.subjects, agent)
	_ = os.Mkdir(s.Dir, 0o700)
	file, err := os.OpenFile(s.path(agent, messagesSuffix), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(encode(added))
	size, _ := file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, file.Close()); err != nil || size <= compactAt {
		return err
	}
	return s.rewrite(agent, s.messages(agent))
}

func (s *Store) rewrite(agent proto.Name, record proto.Record) error {
	if delete(s.subjects, agent); len(record.Messages) == 0 {
		return remove(s.path(agent, messagesSuffix))
	}
	return s.replace(s.path(agent, messagesSuffix), encode(record), true)
}

// replace goes through a file of a fixed name, so that a kill leaves no copy that erasing would miss.
func (s *Store) replace(path string, content []byte, durable bool) error {
	_ = os.Mkdir(s.Dir, 0o700)
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	if durable {
		flags |= os.O_SYNC
	}
	file, err := os.OpenFile(path+".new", flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func remove(path string) (err error) {
	for _, file := range []string{path + ".new", path} {
		if failure := os.Remove(file); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Observe takes in what a hook saw.
func (s *Store) Observe(agent proto.Name, seen proto.Observation) error {
	if err := s.Add(agent, seen.Messages...); err != nil || !changesWork(seen) {
		return err
	}
	seen = masked(seen)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.storeWork(agent, apply(s.work(agent), seen))
}

func (s *Store) storeWork(agent proto.Name, work proto.WorkState) error {
	content, _ := json.Marshal(work)
	return s.replace(s.path(agent, workSuffix), content, false)
}

// Remove erases the messages that fit, and returns them.
func (s *Store) Remove(agent proto.Name, fits func(proto.UserMessage) bool) (removed []proto.UserMessage, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.messages(agent)
	record.Messages = slices.DeleteFunc(record.Messages, func(message proto.UserMessage) bool {
		if fits(message) {
			removed = append(removed, message)
			return true
		}
		return false
	})
	if len(removed) == 0 {
		return nil, nil
	}
	return removed, s.rewrite(agent, record)
}

// Erase deletes a record, or with keepGoal all of it but its goal.
func (s *Store) Erase(agent proto.Name, keepGoal bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept proto.Record
	if keepGoal {
		if goal := s.messages(agent).Goal(); goal.Text != "" {
			kept.Messages = append(kept.Messages, goal)
		}
	}
	return errors.Join(s.rewrite(agent, kept), remove(s.path(agent, workSuffix)))
}

// Merge adds another record to an agent's. Its own state of the work stays, if it has one.
func (s *Store) Merge(agent proto.Name, other proto.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.append(agent, other); err != nil || !isEmpty(s.work(agent)) || isEmpty(other.WorkState) {
		return err
	}
	return s.storeWork(agent, other.WorkState)
}

// Agents lists those that have a record.
func (s *Store) Agents() (agents []proto.Name) {
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "."); name != "" {
			agents = append(agents, proto.Name(name))
		}
	}
	return slices.Compact(agents)
}
