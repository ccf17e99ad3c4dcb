package broker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

func (c *call) handover(request proto.HandoverRequest) (proto.HandoverReply, error) {
	request.Spawn = proto.LauncherName(strings.ToLower(string(request.Spawn)))
	err := c.precheck(func(v state.View) error {
		_, err := v.CheckHandover(c.who, request)
		return err
	})
	if err != nil {
		return proto.HandoverReply{}, err
	}
	session := c.session()
	env := c.effects.sessionEnvs.load(session.ID)
	if len(env) == 0 {
		env = request.Env
	}
	d, err := readNote(request.NoteInput, session.Worktree)
	if err != nil {
		return proto.HandoverReply{}, err
	}
	successor, err := c.checkSuccessor(session, request, env)
	if err != nil {
		return proto.HandoverReply{}, err
	}
	if err := c.compare(d, c.ownEvidence()); err != nil {
		return proto.HandoverReply{}, err
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.HandoverReply, error) {
		return tx.Handover(c.who, request, d.CheckedNote, successor)
	})
	if err != nil {
		return reply, err
	}
	reply.Findings, reply.Warnings = d.findings, workWarnings(d.Note.Evidence)
	if evidence := d.Note.Evidence; evidence != nil {
		reply.Saved = evidence.Saved
		path, warnings := c.copyNote(session.Agent, d.Note)
		reply.Copy, reply.Warnings = path, append(reply.Warnings, warnings...)
	}
	if err := c.startRunner(session.Agent, env); err != nil && c.ctx.Err() == nil {
		c.read(func(v state.View) {
			if handover, continues, parked := v.Parked(session.Agent); parked {
				reply.Handover, reply.Continues = handover, continues
			}
		})
	}
	return reply, c.ctx.Err()
}

// checkSuccessor checks the successor's launcher. A name that is wrong refuses the
// handover; a launcher that would not work only parks it, so the note is kept.
func (c *call) checkSuccessor(session proto.Session, request proto.HandoverRequest, env []string) (state.Successor, error) {
	var name proto.LauncherName
	var runner proto.Runner
	var hasRunner bool
	c.read(func(v state.View) {
		name = v.SuccessorOf(c.who, request.Spawn).Launcher
		runner, hasRunner = v.RunnerOf(session.Agent)
	})
	if name == "" || c.replayed {
		return state.Successor{}, nil
	}
	if err := c.localOnly("start a successor"); err != nil {
		return state.Successor{}, err
	}
	launcher, err := c.launcher(name)
	if err != nil && request.Spawn != "" {
		return state.Successor{}, err
	}
	successor := state.Successor{OwnRunner: launcher.Tmux && runner.Launcher != name}
	switch {
	case err != nil:
	case hasRunner && name == runner.Launcher:
		// It has just started this very session.
	case len(env) > 0:
		err = c.preflight(name, launcher, session.Worktree, env)
	case !hasRunner || successor.OwnRunner:
		successor.Fault = "the environment that a successor needs is not known"
	}
	if err != nil {
		failure := proto.AsError(err)
		successor.Fault = strings.TrimSuffix(display.OneLine(fmt.Sprintf("the launcher %s would not work: %s. %s", name, failure.Message, failure.Hint), 1000), ".")
	}
	return successor, nil
}

func (c *call) brief(request proto.AgentRequest) (proto.BriefReply, error) {
	if request.Agent != "" {
		if err := c.awaitSaved(request.Agent); err != nil {
			return proto.BriefReply{}, err
		}
	}
	brief, err := answerFromState(c, func(v state.View) (proto.Brief, error) { return v.Brief(c.who, request.Agent) })
	if err != nil {
		return proto.BriefReply{}, err
	}
	reply := c.renderBrief(c.withRecord(c.who, brief))
	if session := c.session(); session.Live() && session.Agent == brief.Agent && !server.IsRemote(c.caller) {
		// The text is in the reply too, so a full disk need not fail the call.
		reply.File, _ = c.writeBrief(reply)
	}
	return reply, nil
}

func (s *services) renderBrief(brief proto.Brief) proto.BriefReply {
	reply := proto.BriefReply{Brief: brief}
	if brief.Note != nil {
		reply.NextStep = brief.Note.NextStep
		if evidence := brief.Note.Evidence; evidence != nil && brief.Worktree != "" {
			reply.Drift = new(git.Compare(s.ctx, brief.Worktree, *evidence))
		}
	}
	reply.Text = note.Render(reply.Brief, time.Now())
	return reply
}

func (s *services) writeBrief(brief proto.BriefReply) (string, error) {
	file := s.folder.briefFile(brief.Agent)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	if err := writeFile(file, []byte(brief.Text)); err != nil {
		return "", err
	}
	return file, nil
}

func (c *call) history(request proto.HistoryRequest) (proto.HistoryReply, error) {
	return answerFromState(c, func(v state.View) (proto.HistoryReply, error) { return v.History(c.who, request) })
}
