package broker

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

// undeliveredKept is how long words wait for their conversation to get a session.
const undeliveredKept = 7 * 24 * time.Hour

// keepRecords follows a committed event with what it means for the records.
func (s *services) keepRecords(event proto.Event) {
	var err error
	switch event.Kind {
	case proto.AgentCleared, proto.AgentFinished, proto.AgentForgotten:
		err = s.records.Erase(event.Agent, event.Kind == proto.AgentCleared)
		os.Remove(s.folder.briefFile(event.Agent))
	case proto.AgentMerged:
		if err = s.records.Merge(event.Into, s.records.Read(event.Agent)); err == nil {
			err = s.records.Erase(event.Agent, false)
			os.Remove(s.folder.briefFile(event.Agent))
		}
	case proto.MailSent:
		if event.Message.From == proto.Operator && !event.Message.Automatic {
			err = s.recordMail(*event.Message, event.Recipients)
		}
	}
	s.logFailure("keeping a session record", err)
}

func (s *services) recordMail(message proto.Message, recipients []proto.Name) (err error) {
	said := proto.UserMessage{Source: proto.FromMail, Text: message.Body, At: message.SentAt}
	var asked proto.Message
	s.read(func(v state.View) { recipients, asked = v.Here(recipients), v.Message(message.ReplyTo) })
	for _, name := range recipients {
		// The question is another agent's mail to all but its sender.
		if said.Question = ""; asked.From == name {
			said.Question = asked.Body
		}
		err = errors.Join(err, s.records.Add(name, said))
	}
	return err
}

// tidyRecords erases those whose agent a restored journal does not know.
func (s *services) tidyRecords() {
	for _, name := range s.records.Agents() {
		var known bool
		if s.read(func(v state.View) { known = v.Knows(name) }); !known {
			s.logFailure("erasing a session record", s.records.Erase(name, false))
		}
	}
}

// takeUndelivered moves into the records what hooks left while no broker answered.
func (s *services) takeUndelivered() {
	entries, _ := os.ReadDir(s.folder.UndeliveredDir())
	for _, entry := range entries {
		file := filepath.Join(s.folder.UndeliveredDir(), entry.Name())
		content, _ := os.ReadFile(file)
		var left proto.Undelivered
		var name proto.Name
		if json.Unmarshal(s.folder.tokens.RedactArguments(content), &left) == nil {
			s.read(func(v state.View) { name = v.InConversation(left.Client, left.Conversation) })
		}
		if name != "" && s.records.Add(name, left.Messages...) == nil {
			os.Remove(file)
			s.logFailure("noting a prompt", s.loop.Change(s.ctx, func(tx *state.Tx) { tx.MarkPrompted(name) }))
		} else if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > undeliveredKept {
			os.Remove(file)
		}
	}
}

// withRecord completes a brief for a reader who may see the record.
func (s *services) withRecord(who state.Who, brief proto.Brief) proto.Brief {
	var allowed bool
	if s.read(func(v state.View) { allowed = v.MayReadRecord(who, brief.Agent) }); allowed {
		s.takeUndelivered()
		brief.Record = s.records.Read(brief.Agent)
		brief.FirstPrompt = cmp.Or(brief.FirstPrompt, brief.Record.Goal().Text)
	}
	return brief
}

// accept shows the user's words to a client that took up another agent's handover, and so has not seen them.
func (c *call) accept(request proto.AcceptRequest) (proto.AcceptReply, error) {
	before := c.session().Agent
	reply, err := decide(c, func(tx *state.Tx) (proto.AcceptReply, error) { return tx.Accept(c.who, request) })
	if err == nil && reply.Agent != before {
		record := c.records.Read(reply.Agent)
		reply.UserWords = note.UserWords(record.Messages, record.Omitted, proto.MaxInjectedChars)
	}
	return reply, err
}

func (c *call) withdraw(request proto.WithdrawRequest) (proto.Carried, error) {
	id := proto.CarriedID(strings.ToLower(string(request.ID)))
	names, err := query(c.services, func(v state.View) ([]proto.Name, error) { return v.RecordsFor(c.who) })
	if err != nil || !strings.HasPrefix(string(id), "u") {
		names = nil
	}
	var item proto.Carried
	for _, name := range names {
		removed, err := c.records.Remove(name, func(message proto.UserMessage) bool { return message.ID == id })
		if err != nil {
			return item, err
		} else if len(removed) == 0 {
			continue
		}
		item = proto.Carried{ID: id, Meaning: proto.MeaningOther, Text: removed[0].Text, Agent: name, WithdrawnBy: cmp.Or(c.session().Agent, proto.Operator)}
		if err := c.rewriteBrief(name); err != nil {
			return item, err
		}
		if c.who.Operator {
			c.logFailure("telling of a withdrawal", c.loop.Change(c.ctx, func(tx *state.Tx) { tx.Withdrawn(name, id) }))
		}
	}
	if item.ID != "" {
		return item, nil
	}
	return decide(c, func(tx *state.Tx) (proto.Carried, error) { return tx.Withdraw(c.who, request) })
}

// rewriteBrief renews the file of an agent's brief, if there is one.
func (s *services) rewriteBrief(name proto.Name) error {
	if !git.Exists(s.folder.briefFile(name)) {
		return nil
	}
	operator := state.Who{Operator: true}
	brief, err := query(s, func(v state.View) (proto.Brief, error) { return v.Brief(operator, name) })
	if err == nil {
		_, err = s.writeBrief(s.renderBrief(s.withRecord(operator, brief)))
	}
	return err
}

// withoutUserWords drops the lines of a session's output that repeat the record, as a printed brief does.
func (s *services) withoutUserWords(name proto.Name, output string) string {
	const leastTelling = 8
	messages := s.records.Read(name).Messages
	var kept []string
	for row := range strings.SplitSeq(output, "\n") {
		bare := strings.Trim(row, " │\t")
		if !slices.ContainsFunc(messages, func(message proto.UserMessage) bool {
			if strings.Contains(row, string(message.ID)) || len(bare) >= leastTelling && strings.Contains(message.Text, bare) {
				return true
			}
			for said := range strings.SplitSeq(message.Text, "\n") {
				if len(said) >= leastTelling && strings.Contains(row, said) {
					return true
				}
			}
			return false
		}) {
			kept = append(kept, row)
		}
	}
	return strings.Join(kept, "\n")
}
