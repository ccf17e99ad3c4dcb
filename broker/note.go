package broker

import (
	"bytes"
	"cmp"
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

// parsedNote is a note on its way in.
type parsedNote struct {
	state.CheckedNote
	input    proto.NoteInput
	document note.Document
	findings []proto.Finding
}

// readNote parses a note, and refuses it for what needs no look at the repository.
func readNote(input proto.NoteInput, root string) (*parsedNote, error) {
	raw := input.File
	forms := 0
	for _, given := range []bool{input.File != nil, input.Text != "", len(input.Parts) > 0} {
		if given {
			forms++
		}
	}
	var err error
	switch {
	case forms > 1:
		return nil, proto.Errorf(proto.CodeInvalid, "the note was given in more than one form").WithHint("Give only one of file, text and parts.")
	case input.Text != "":
		raw = []byte(input.Text)
	case len(input.Parts) > 0:
		if raw, err = note.Compose(input.Parts); err != nil {
			return nil, err
		}
	}
	d := &parsedNote{input: input}
	if d.document, err = note.Parse(raw); err != nil {
		return nil, err
	}
	if err := cmp.Or(note.Refusal(note.Check(d.document, note.Repository{}), false), checkNext(input.Next)); err != nil {
		return nil, err
	}
	relative := func(text string) string {
		if root == "" {
			return text
		}
		return note.Relative(text, root)
	}
	d.Note = proto.Note{Text: relative(d.document.Text), NextStep: relative(cmp.Or(givenStep(input.Next), d.document.NextStep))}
	if !bytes.Equal(raw, []byte(d.Note.Text)) {
		d.Note.Original = raw
	}
	d.Carried = d.document.Carried()
	return d, nil
}

// givenStep is empty for a step that would be none inside a note, such as "None".
func givenStep(step string) string {
	if document, err := note.Parse([]byte("## Next step\n" + step)); err == nil && document.NextStep == "" && !strings.Contains(step, "\n") {
		return ""
	}
	return strings.TrimSpace(step)
}

// checkNext judges a next step that is given beside a note, or without one.
func checkNext(step string) error {
	if len(step) > proto.MaxLineBytes {
		return proto.Errorf(proto.CodeLimit, "the next step is over the limit of %d bytes", proto.MaxLineBytes).WithHint("Put the detail in the note.")
	}
	return refuseSecret(step)
}

// refuseSecret applies the check for credentials to a text that is stored beside a note.
func refuseSecret(text string) error {
	document, err := note.Parse([]byte(text))
	if err != nil {
		return err
	}
	findings := note.Check(document, note.Repository{})
	return note.Refusal(slices.DeleteFunc(findings, func(f proto.Finding) bool { return f.Rule != "credential" }), false)
}

// compare checks the note against the repository, and attaches the evidence.
func (c *call) compare(d *parsedNote, evidence *proto.Evidence) error {
	repository := git.NoteRepository(c.ctx, evidence)
	if evidence != nil {
		// The note's own file is no change that it has to mention.
		isNote := func(path string) bool { return holds(filepath.Join(evidence.Worktree, path), d.input.File) }
		if slices.ContainsFunc(repository.Changed, isNote) {
			d.Note.OnlyChange = c.changedOnly(isNote, *evidence, repository.Changed)
			repository.Changed = slices.DeleteFunc(repository.Changed, isNote)
		}
	}
	d.Note.Evidence = evidence
	d.findings = slices.DeleteFunc(note.Check(d.document, repository), func(f proto.Finding) bool {
		return f.Rule == note.RuleNoNextStep && d.Note.NextStep != ""
	})
	return note.Refusal(d.findings, d.input.Strict)
}

// changedOnly reports whether the caller's generation changed no files but those that fit.
func (c *call) changedOnly(fits func(path string) bool, now proto.Evidence, changed []string) bool {
	name, began := c.session().Agent, now.Since
	var before *proto.Evidence
	c.read(func(v state.View) { before = v.Inherited(name) })
	if before != nil {
		drift := git.Compare(c.ctx, now.Worktree, *before)
		if drift.Unknown != "" {
			return false
		}
		began, changed = before.Head, drift.Changed
	}
	return now.Head == began && !slices.ContainsFunc(changed, func(path string) bool { return !fits(path) })
}

func holds(file string, content []byte) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	found, err := os.ReadFile(file)
	return err == nil && bytes.Equal(found, content)
}

func (c *call) mayWriteNote() error {
	return c.precheck(func(v state.View) error { return v.Working(c.who) })
}

func (c *call) checkpoint(request proto.CheckpointRequest) (proto.CheckpointReply, error) {
	if err := c.mayWriteNote(); err != nil {
		return proto.CheckpointReply{}, err
	}
	for _, item := range request.Items {
		if err := refuseSecret(item.Text + "\n" + item.Why); err != nil {
			return proto.CheckpointReply{}, err
		}
	}
	request.Next = givenStep(request.Next)
	var writing *state.CheckedNote
	var findings []proto.Finding
	switch {
	case request.Given() || len(request.Items) == 0 && !request.Evidence && request.Next == "":
		d, err := readNote(request.NoteInput, c.session().Worktree)
		if err == nil {
			err = c.compare(d, c.ownEvidence())
		}
		if err != nil {
			return proto.CheckpointReply{}, err
		}
		writing, findings = &d.CheckedNote, d.findings
	case request.Evidence || request.Next != "":
		if err := checkNext(request.Next); err != nil {
			return proto.CheckpointReply{}, err
		}
		writing = &state.CheckedNote{Note: proto.Note{NextStep: request.Next, Evidence: c.ownEvidence()}}
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.CheckpointReply, error) { return tx.Checkpoint(c.who, writing, request.Items) })
	if reply.Findings = findings; writing != nil && writing.Note.Evidence != nil {
		reply.Saved, reply.Warnings = writing.Note.Evidence.Saved, writing.Note.Evidence.Warnings
	}
	return reply, err
}

func (c *call) amend(request proto.AmendRequest) (proto.CheckpointReply, error) {
	d := &parsedNote{CheckedNote: state.CheckedNote{Note: proto.Note{NextStep: givenStep(request.Next)}}}
	err := checkNext(request.Next)
	if request.Given() || d.Note.NextStep == "" {
		if d, err = readNote(request.NoteInput, c.callerTree().Root); err == nil {
			err = c.compare(d, nil)
		}
	}
	if err != nil {
		return proto.CheckpointReply{}, err
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.CheckpointReply, error) {
		return tx.Amend(c.who, request.Agent, d.CheckedNote)
	})
	if reply.Findings = d.findings; err != nil || c.replayed {
		return reply, err
	}
	// Or the newest copy in the worktree would be the note that was replaced.
	var amended proto.Brief
	var last proto.Session
	c.read(func(v state.View) { amended, _ = v.Brief(c.who, reply.Agent); last, _ = v.Last(reply.Agent) })
	if amended.Note != nil && amended.Note.Evidence != nil && last.Host == c.folder.host {
		_, reply.Warnings = c.copyNote(reply.Agent, *amended.Note)
	}
	return reply, nil
}

// copyNote writes the copy of a note into the worktree of its evidence.
func (c *call) copyNote(agent proto.Name, stored proto.Note) (path string, warnings []string) {
	text := withNextStep(stored.Text, stored)
	path, err := git.CopyNote(stored.Evidence.Worktree, string(agent), []byte(text), time.Now(), c.settings.now().ShareHandoffs)
	if err != nil {
		return "", []string{"The note is in the journal, but no copy was written: " + err.Error()}
	}
	return path, nil
}

// withNextStep ends the shown text of a note with a next step that was given beside it.
func withNextStep(shown string, stored proto.Note) string {
	document, _ := note.Parse([]byte(stored.Text)) // It was parsed before it was stored.
	switch {
	case stored.NextStep == "" || stored.NextStep == document.NextStep:
		return shown
	case shown == "":
		return "Next step: " + stored.NextStep + "\n"
	}
	return strings.TrimRight(shown, "\n") + "\n\nNext step, in place of any above: " + stored.NextStep + "\n"
}

func (c *call) leave(input proto.NoteInput) (proto.LeaveReply, error) {
	if err := c.mayWriteNote(); err != nil {
		return proto.LeaveReply{}, err
	}
	d := &parsedNote{}
	var err error
	if input.Given() {
		if d, err = readNote(input, c.session().Worktree); err != nil {
			return proto.LeaveReply{}, err
		}
	}
	d.Note.Evidence = c.ownEvidence()
	if input.Given() {
		// Finished work has no next step, so strictness about that would be misplaced.
		d.input.Strict = false
		if err := c.compare(d, d.Note.Evidence); err != nil {
			return proto.LeaveReply{}, err
		}
		d.findings = slices.DeleteFunc(d.findings, func(f proto.Finding) bool { return f.Rule == note.RuleNoNextStep })
		if err := note.Refusal(d.findings, input.Strict); err != nil {
			return proto.LeaveReply{}, err
		}
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.LeaveReply, error) { return tx.Leave(c.who, d.CheckedNote) })
	reply.Findings, reply.Warnings = d.findings, workWarnings(d.Note.Evidence)
	return reply, err
}
