package broker

import (
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// logPageBytes is how much of the journal one page of the log covers.
const logPageBytes = 1 << 20

// checkKind refuses a filter that no event could ever pass.
func checkKind(asked proto.EventKind) error {
	var groups []proto.EventKind
	for _, kind := range proto.EventKinds() {
		if kind.Within(asked) {
			return nil
		}
		group, _, _ := strings.Cut(string(kind), ".")
		groups = append(groups, proto.EventKind(group))
	}
	groups = slices.Compact(groups)
	nearest, _ := display.Nearest(asked[:min(len(asked), 40)], slices.Concat(groups, proto.EventKinds()))
	return proto.Errorf(proto.CodeInvalid, "there are no events of the kind %q", display.OneLine(string(asked), 40)).
		WithHint("The nearest is %s. The groups of kinds are %v.", nearest, groups)
}

func (c *call) auditLog(request proto.LogRequest) (proto.LogReply, error) {
	reply := proto.LogReply{Events: []proto.Event{}, Seq: request.After}
	for _, kind := range request.Kinds {
		if err := checkKind(kind); err != nil {
			return reply, err
		}
	}
	if err := c.awaitRecord(request.After, request.Wait); err != nil {
		return reply, err
	}
	c.syncCluster()
	var reader proto.Name
	if session := c.session(); session.Live() {
		reader = session.Agent
	}
	request.Agent = foldName(request.Agent)
	head, _ := c.loop.Position()
	if request.After >= head {
		reply.Seq = head
		return reply, nil
	}
	var fault error
	var parts state.Parts
	bytes := 0
	err := c.loop.Journal().Read(c.ctx, request.After+1, request.Since, func(record journal.Record) bool {
		if reply.More = bytes > logPageBytes && len(parts) == 0; reply.More || record.Seq > head {
			return false
		}
		var entries []state.Entry
		if entries, fault = commit.Entries(record); fault != nil {
			return false
		}
		reply.Seq, bytes = record.Seq, bytes+len(record.Payload)
		for _, entry := range parts.Join(entries) {
			for _, event := range entry.Events {
				if event, shown := c.forLog(event, request, reader); shown {
					event.Seq = record.Seq
					reply.Events = append(reply.Events, event)
				}
			}
		}
		return true
	})
	if !reply.More {
		reply.Seq = head
	}
	if err == nil {
		err = fault
	}
	return reply, err
}

// forLog prepares an event for the log. Bookkeeping shows only when its kind is asked for in full.
func (c *call) forLog(event proto.Event, request proto.LogRequest, reader proto.Name) (proto.Event, bool) {
	if request.Agent != "" && !event.Concerns(request.Agent) || len(request.Kinds) > 0 && !slices.ContainsFunc(request.Kinds, event.Kind.Within) ||
		event.At.Before(request.Since) || !request.Until.IsZero() && event.At.After(request.Until) {
		return event, false
	}
	if event.Message != nil && !c.who.Operator && (reader == "" || !event.Concerns(reader)) {
		event.Message.Body, event.Message.Key = "(private)", ""
	}
	event = state.Masked(event)
	event.Text = narrate(event)
	return event, event.Text != "" || slices.Contains(request.Kinds, event.Kind)
}
