package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// launcher finds one by name. Only the baton program knows which are built in.
func (s *services) launcher(name proto.LauncherName) (config.Launcher, error) {
	settings := s.settings.now()
	if launcher, err := settings.Launcher(name, nil); err == nil {
		return launcher, nil
	}
	builtIn, err := s.builtInLaunchers()
	if err != nil {
		return config.Launcher{}, err
	}
	return settings.Launcher(name, builtIn)
}

func (s *services) builtInLaunchers() (kinds []proto.ClientKind, _ error) {
	if known := s.builtIn.Load(); known != nil {
		return *known, nil
	}
	executable, err := s.executable()
	if err != nil {
		return nil, err
	}
	listed, err := exec.CommandContext(s.ctx, executable, "launcher", "--json").Output()
	if err = cmp.Or(err, json.Unmarshal(listed, &kinds)); err != nil {
		return nil, fmt.Errorf("listing the built-in launchers: %w", err)
	}
	s.builtIn.Store(&kinds)
	return kinds, nil
}

func (s *services) checkLauncher(name proto.LauncherName, dir string, env []string) error {
	launcher, err := s.launcher(name)
	if err != nil {
		return err
	}
	return s.preflight(name, launcher, dir, env)
}

// preflight checks that a launcher's program is there and, for a built-in one,
// that the client's hooks will run. Only the baton program knows the clients' settings.
func (s *services) preflight(name proto.LauncherName, launcher config.Launcher, dir string, env []string) error {
	programs := []string{string(name)}
	if !launcher.BuiltIn() {
		programs[0] = launcher.Command[0]
	}
	if launcher.Tmux {
		programs = append(programs, "tmux")
	}
	for _, program := range programs {
		if _, err := launch.LookPath(program, dir, env); err != nil {
			return err
		}
	}
	executable, err := s.executable()
	if err != nil || !launcher.BuiltIn() {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, startWithin)
	defer cancel()
	command := exec.CommandContext(ctx, executable, "preflight", string(name), "--json")
	command.Dir, command.Env, command.WaitDelay = dir, launch.CleanEnv(env), time.Second
	output, err := command.Output()
	var response proto.Response
	if err != nil && json.Unmarshal(output, &response) == nil && response.Error != nil {
		return response.Error
	}
	return err
}

// launchCommand starts the session of an order.
func (s *services) launchCommand(runner proto.Runner, order proto.Order) ([]string, error) {
	launcher, err := s.launcher(runner.Launcher)
	if err != nil || !launcher.BuiltIn() {
		return launcher.Expand(order.Brief, order.Prompt, order.Session.Worktree), err
	}
	executable, err := s.executable()
	terminal, permissions := runner.Terminal || launcher.Tmux, proto.Permissions("")
	if rules := s.settings.now().Rules; runner.Relay != nil {
		// A relay stays with the runner that it has, in a terminal or not.
		terminal, permissions = (runner.Terminal || runner.Window) && !runner.Relay.Headless, rules.Allow(runner.Relay.Permissions)
	} else if rules.Unattended {
		permissions = proto.Unattended
	}
	return []string{
		executable, "launcher", fmt.Sprint("--terminal=", terminal), "--permissions=" + string(permissions), fmt.Sprint("--check=", runner.Relay != nil),
		"--", string(runner.Launcher), order.Prompt,
	}, err
}

func (s *services) executable() (string, error) {
	path, err := exec.LookPath(cmp.Or(s.options.Executable, "baton"))
	if err != nil {
		return "", proto.Errorf(proto.CodeFailed, "the broker cannot find the baton program that starts sessions: %v", err).
			WithHint("If it has moved, restart the broker:  baton shutdown")
	}
	return path, nil
}
