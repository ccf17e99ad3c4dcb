package mcp

import (
	"context"
	"os"
	"path/filepath"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

type handoverAction string

const (
	actionCheckpoint handoverAction = "checkpoint"
	actionHandover   handoverAction = "handover"
	actionLeave      handoverAction = "leave"
)

type handoverArgs struct {
	Action handoverAction `json:"action" jsonschema:"checkpoint saves and you go on; handover ends your session, for a successor; leave means the work is finished"`

	Text  string                   `json:"text,omitempty" jsonschema:"The note, in Markdown"`
	File  string                   `json:"file,omitempty" jsonschema:"Or the note's path"`
	Parts map[proto.Meaning]string `json:"parts,omitempty" jsonschema:"Or texts by key: goal, done, in_flight, next_step, open_work, decisions, rejected, constraints, open_questions, not_verified, traps, files, commands"`
	Next  string                   `json:"next,omitempty" jsonschema:"The next step, in place of the note's"`

	Decision   string `json:"decision,omitempty" jsonschema:"This and the next three each add one item that all later sessions see"`
	Constraint string `json:"constraint,omitempty"`
	Rejected   string `json:"rejected,omitempty"`
	Trap       string `json:"trap,omitempty"`
	Why        string `json:"why,omitempty" jsonschema:"The item's reason"`

	Spawn proto.LauncherName `json:"spawn,omitempty" jsonschema:"The successor's launcher, by name"`
	When  proto.When         `json:"when,omitempty" jsonschema:"When a successor starts; later leaves it to a person"`
	To    proto.Name         `json:"to,omitempty" jsonschema:"A live agent to offer the work to"`
}

func (s *server) addHandover() {
	tool[handoverArgs]{
		name:        "handover",
		description: "Write for a session that knows nothing of this conversation: the next step, goal, state of the work, and what is not verified. Baton attaches the git state.",
		choices: map[string][]string{
			"action": words(actionCheckpoint, actionHandover, actionLeave),
			"when":   words(proto.WhenNow, proto.WhenOnDemand, proto.WhenLater),
		},
		run: handover,
	}.addTo(s)
}

func handover(ctx context.Context, c *caller, args handoverArgs) (string, error) {
	if args.Action != actionHandover && (args.Spawn != "" || args.When != "" || args.To != "") {
		return "", misuse("Leave them out, or use the action handover.", "spawn, when and to mean nothing to %s", args.Action)
	}
	note, err := args.note(c.dir)
	if err != nil {
		return "", err
	}
	items := args.items()
	if args.Action == actionCheckpoint {
		return ask(ctx, c, proto.OpCheckpoint, proto.CheckpointRequest{NoteInput: note, Items: items}, render.CheckpointReply)
	}
	if len(items) > 0 {
		if _, err := client.Call(ctx, c.Client, proto.OpCheckpoint, proto.CheckpointRequest{Items: items}); err != nil {
			return "", err
		}
	}
	if args.Action == actionLeave {
		return ask(ctx, c, proto.OpLeave, note, render.LeaveReply)
	}
	request := proto.HandoverRequest{NoteInput: note, Spawn: args.Spawn, When: args.When, To: args.To, Env: c.env()}
	return ask(ctx, c, proto.OpHandover, request, render.HandoverReply)
}

func (args handoverArgs) items() []proto.Carried {
	var items []proto.Carried
	for _, item := range []proto.Carried{
		{Meaning: proto.MeaningDecisions, Text: args.Decision},
		{Meaning: proto.MeaningConstraints, Text: args.Constraint},
		{Meaning: proto.MeaningRejected, Text: args.Rejected},
		{Meaning: proto.MeaningTraps, Text: args.Trap},
	} {
		if item.Why = args.Why; item.Text != "" {
			items = append(items, item)
		}
	}
	return items
}

func (args handoverArgs) note(dir string) (proto.NoteInput, error) {
	note := proto.NoteInput{Text: args.Text, Parts: args.Parts, Next: args.Next}
	if args.Text != "" && len(args.Parts) > 0 || args.File != "" && note.Given() {
		return note, misuse("Give one of text, file and parts.", "the note was given in more than one form")
	}
	if args.File == "" {
		return note, nil
	}
	file := args.File
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	const remedy = "Write the note there first, or give it as text."
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return note, misuse(remedy, "cannot read the note: %v", err)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return note, misuse(remedy, "%s is empty or is no file", file)
	case info.Size() > proto.MaxNoteBytes:
		return note, proto.Errorf(proto.CodeLimit, "%s is over the limit of %d KiB for a note", file, proto.MaxNoteBytes>>10).
			WithHint("Point to long material in place of copying it.")
	}
	note.File, err = os.ReadFile(file)
	return note, err
}

type briefArgs struct {
	Agent    proto.Name      `json:"agent,omitempty" jsonschema:"Whose; default yours"`
	Accept   string          `json:"accept,omitempty" jsonschema:"After reading: the next step in your own words, in one line. This takes the work over"`
	Withdraw proto.CarriedID `json:"withdraw,omitempty" jsonschema:"Id of a carried item that no longer holds"`
	Drop     bool            `json:"drop,omitempty" jsonschema:"Give the pending handover up for good"`
}

func (s *server) addBrief() {
	tool[briefArgs]{
		name: "brief", description: "Read what an earlier session handed over, and accept it.",
		run: brief,
	}.addTo(s)
}

func brief(ctx context.Context, c *caller, args briefArgs) (string, error) {
	accept, withdraw := args.Accept != "", args.Withdraw != ""
	switch {
	case accept && withdraw || args.Drop && (accept || withdraw):
		return "", misuse("Make a call for each.", "accept, withdraw and drop do not go together")
	case accept:
		return ask(ctx, c, proto.OpAccept, proto.AcceptRequest{Restatement: args.Accept, Agent: args.Agent}, render.AcceptReply)
	case withdraw:
		return ask(ctx, c, proto.OpWithdraw, proto.WithdrawRequest{ID: args.Withdraw}, func(item proto.Carried) string {
			return "Withdrawn: " + render.Carried(item)
		})
	case args.Drop:
		return ask(ctx, c, proto.OpDrop, proto.AgentRequest{Agent: args.Agent}, func(dropped proto.Handover) string {
			return "Dropped the handover of " + string(dropped.Agent) + "."
		})
	}
	return ask(ctx, c, proto.OpBrief, proto.AgentRequest{Agent: args.Agent}, render.BriefReply)
}
