package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// AgentCommand is the hidden command of the baton binary that calls Act. Its
// argument is the pace.
const AgentCommand = "demo-agent"

const (
	launcher proto.LauncherName = "scripted"
	// A file or a process of another has no way to tell us that it has changed.
	lookEvery = 10 * time.Millisecond
	stopGrace = 10 * time.Second
)

// Stage is the scratch repository with its broker.
type Stage struct {
	options            Options
	folder, repository string
	tree               project.Tree
	env                []string
	broker             *launch.Child
	operator           *client.Client

	began  time.Time
	seq    uint64
	events []proto.Event
	story  []Line
}

// Open makes the repository and starts its broker. Close removes both.
func Open(ctx context.Context, options Options) (*Stage, error) {
	folder, err := os.MkdirTemp("", "baton-demo-")
	if err != nil {
		return nil, proto.Errorf(proto.CodeFailed, "the demo has no place for its repository: %v", err).
			WithHint("Set TMPDIR to a folder that you can write to.")
	}
	s := &Stage{options: options, folder: folder}
	if err := s.build(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Operator is the demo's own connection to the broker.
func (s *Stage) Operator() *client.Client { return s.operator }

// Tree is the repository's main checkout.
func (s *Stage) Tree() project.Tree { return s.tree }

// Env is the environment of the demo's processes.
func (s *Stage) Env() []string { return s.env }

func (s *Stage) build(ctx context.Context) error {
	folder, err := project.Resolve(s.folder)
	if err != nil {
		return err
	}
	s.repository, s.env = filepath.Join(folder, "shop"), environment(folder)
	settings, err := toml.Marshal(map[string]any{
		"radar_every": "1s",
		"launcher": map[proto.LauncherName]map[string][]string{
			launcher: {"command": {s.options.Executable, AgentCommand, s.options.Pace.String()}},
		},
	})
	if err != nil {
		return err
	}
	files := map[string]string{"baton/config.toml": string(settings), "shop/" + routesFile: routes, "shop/" + guideFile: guide}
	for name, text := range files {
		if err := writeFile(filepath.Join(folder, name), text); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "-A"}, {"commit", "-m", "Open the shop"}} {
		if _, err := s.git(ctx, args...); err != nil {
			return err
		}
	}
	if s.tree, err = project.Locate(s.repository); err != nil {
		return err
	}
	return s.startBroker(ctx)
}

// environment shuts out the user's settings for Baton and for git.
func environment(folder string) []string {
	env := slices.DeleteFunc(clients.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "BATON_") || strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
	})
	return append(env, "HOME="+folder, "XDG_CONFIG_HOME="+folder, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Baton demo", "GIT_AUTHOR_EMAIL=demo@localhost",
		"GIT_COMMITTER_NAME=Baton demo", "GIT_COMMITTER_EMAIL=demo@localhost",
		// Git's upkeep would go on in the background after a commit.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false")
}

func (s *Stage) startBroker(ctx context.Context) error {
	log := filepath.Join(s.folder, "broker.log")
	broker, err := launch.Start(launch.Command{Args: []string{s.options.Executable, "serve"}, Dir: s.repository, Env: s.env, Log: log})
	if err != nil {
		return err
	}
	s.broker = broker
	for deadline := time.Now().Add(timeout); ctx.Err() == nil; time.Sleep(lookEvery) {
		if s.operator, err = client.Dial(ctx, client.Options{Dir: s.repository}); err == nil {
			return nil
		}
		if !launch.Alive(broker.Process()) || time.Now().After(deadline) {
			output, _ := os.ReadFile(log)
			return proto.Errorf(proto.CodeFailed, "the demo's broker did not start (%v): %s", err, display.OneLine(string(output), proto.MaxLineBytes)).
				WithHint("Put that right, then run the demo again.")
		}
	}
	return ctx.Err()
}

// Close ends every process of the demo and removes its folder.
func (s *Stage) Close() error {
	if s.operator != nil {
		s.dismissAgents()
		s.operator.Close()
	}
	if s.broker != nil {
		s.broker.Stop(stopGrace, nil)
	}
	return os.RemoveAll(s.folder)
}

// dismissAgents comes before the broker's end, because a runner that finds no
// broker starts one. What it cannot end is stopped as the broker's descendant.
func (s *Stage) dismissAgents() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*stopGrace)
	defer cancel()
	_, _ = client.Call(ctx, s.operator, proto.OpPause, proto.PauseRequest{Paused: true})
	for _, part := range parts() {
		// This is refused for an agent that has left or never came.
		_, _ = client.Call(ctx, s.operator, proto.OpStop, proto.AgentRequest{Agent: part.name})
	}
	for {
		if events, _ := s.read(ctx, 0); len(events) == 0 {
			break
		}
	}
	for _, event := range s.events {
		if event.Runner != nil && event.Runner.Process.PID != 0 {
			launch.Stop(event.Runner.Process, stopGrace, nil)
		}
	}
}

func (s *Stage) git(ctx context.Context, args ...string) (string, error) {
	return runGit(ctx, s.repository, s.env, args...)
}

// runGit stands in for the git package, which would read the settings of this
// process's user.
func runGit(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.Env = dir, env
	output, err := command.CombinedOutput()
	if err != nil {
		return "", proto.Errorf(proto.CodeFailed, "git %s: %s", args[0], display.OneLine(fmt.Sprintf("%v %s", err, output), proto.MaxLineBytes)).
			WithHint("Check that git 2.38 or later is on the PATH:  git --version")
	}
	return strings.TrimSpace(string(output)), nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
