// Package demo plays a short story with a real broker, real worktrees and three
// scripted agents in a scratch repository, and checks the outcome with git.
//
// It owns the story and the scratch folder. It reaches the broker as any other
// client does, and must not know how the story is printed.
package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/cmd/internal/landing"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// Options say how the demo is played.
type Options struct {
	// Executable is the baton binary, which is also the broker and the agents.
	Executable string
	// Pace is the pause before each step of an agent.
	Pace time.Duration
	// Tell gets each line of the story as it reaches the journal.
	Tell func(Line)
}

// Line is one event of the journal, in words.
type Line struct {
	// Elapsed is the time since the story began.
	Elapsed proto.Duration  `json:"elapsed"`
	Kind    proto.EventKind `json:"kind"`
	Agent   proto.Name      `json:"agent,omitempty"`
	Text    string          `json:"text"`
}

// Result is a story that was played to its end.
type Result struct {
	// OK means that every check passed.
	OK bool `json:"ok"`
	// Scripted lists the agents: none of them is a model.
	Scripted []proto.Name   `json:"scripted"`
	Story    []Line         `json:"story"`
	Checks   []Check        `json:"checks"`
	Elapsed  proto.Duration `json:"elapsed"`
}

// timeout bounds each wait, so that a demo that has gone wrong comes to an end.
const timeout = 2 * time.Minute

// landCheck stands for a project's tests. It fails on conflict markers.
const landCheck = "git diff --check HEAD~"

// Play starts the agents, follows them to the end, and lands and checks their work.
func (s *Stage) Play(ctx context.Context) (Result, error) {
	s.began = time.Now()
	// Each agent enters once the one before has its claim, so the story has one order.
	for _, part := range parts() {
		spawn := proto.SpawnRequest{Agent: part.name, Launcher: launcher, Goal: part.goal, Worktree: true, Env: s.env}
		if _, err := client.Call(ctx, s.operator, proto.OpSpawn, spawn); err != nil {
			return Result{}, err
		}
		if err := s.follow(ctx, happened(proto.ClaimGranted, part.name)); err != nil {
			return Result{}, err
		}
	}
	var result Result
	for _, part := range parts() {
		left := func(e proto.Event) bool {
			return happened(proto.SessionEnded, part.name)(e) && e.Session.End == proto.EndLeft
		}
		if err := s.follow(ctx, left); err != nil {
			return Result{}, err
		}
		result.Scripted = append(result.Scripted, part.name)
	}
	_, landed := landing.Run(ctx, s.operator, result.Scripted, landing.Options{Tree: s.tree, Check: landCheck, Limit: timeout, Env: s.env, Say: func(string) {}})
	events, err := s.read(ctx, 0)
	if err != nil {
		return Result{}, err
	}
	for _, event := range events {
		s.tell(event)
	}
	result.Story, result.Checks = s.story, s.check(ctx, landed)
	result.OK = !slices.ContainsFunc(result.Checks, func(c Check) bool { return !c.Passed })
	result.Elapsed = s.elapsed(time.Now())
	return result, ctx.Err()
}

func happened(kind proto.EventKind, agent proto.Name) func(proto.Event) bool {
	return func(e proto.Event) bool { return e.Kind == kind && e.Agent == agent }
}

// follow tells the journal until it holds an awaited event.
func (s *Stage) follow(ctx context.Context, awaited func(proto.Event) bool) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !slices.ContainsFunc(s.events, awaited) {
		events, err := s.read(ctx, timeout)
		if errors.Is(err, context.DeadlineExceeded) {
			return proto.Errorf(proto.CodeTimeout, "the demo made no progress for %s", timeout).WithHint("Run it again.")
		}
		if err != nil {
			return err
		}
		for _, event := range events {
			s.tell(event)
			if event.Kind == proto.SessionEnded && event.Session.End != proto.EndLeft && event.Session.End != proto.EndHandover {
				return offScript(*event.Session)
			}
		}
	}
	return nil
}

// read returns the next page of the journal.
func (s *Stage) read(ctx context.Context, wait time.Duration) ([]proto.Event, error) {
	page, err := client.Call(ctx, s.operator, proto.OpLog, proto.LogRequest{After: s.seq, Wait: proto.Duration{Duration: wait}})
	if err != nil {
		return nil, err
	}
	s.seq, s.events = page.Seq, append(s.events, page.Events...)
	return page.Events, nil
}

func (s *Stage) tell(event proto.Event) {
	text := note.Relative(event.Text, s.repository)
	if text == "" || isHousekeeping(event) {
		return
	}
	line := Line{Elapsed: s.elapsed(event.At), Kind: event.Kind, Agent: event.Agent, Text: text}
	s.story = append(s.story, line)
	if s.options.Tell != nil {
		s.options.Tell(line)
	}
}

// isHousekeeping is true of what the story is clearer without.
func isHousekeeping(e proto.Event) bool {
	return e.Kind == proto.MailAcked || e.Kind == proto.WorktreeReleased || e.Kind == proto.NoteCarried ||
		e.Kind == proto.ClaimReleased && len(e.Zones) == 0 || e.Kind == proto.NoteSaved && e.Note.Kind == proto.NoteClosing
}

func (s *Stage) elapsed(at time.Time) proto.Duration {
	return proto.Duration{Duration: max(at.Sub(s.began), 0).Round(time.Millisecond)}
}

func offScript(session proto.Session) error {
	cause := fmt.Sprintf("%s %s", session.Agent, session.End.Words())
	if session.Exit != nil && session.Exit.Output != "" {
		cause += ": " + display.OneLine(session.Exit.Output, proto.MaxLineBytes)
	}
	return proto.Errorf(proto.CodeFailed, "the demo cannot go on, because %s", cause).WithHint("Run it again.")
}
