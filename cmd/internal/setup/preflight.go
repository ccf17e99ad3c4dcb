package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Preflight says why a client started in dir with env would run without Baton's
// hooks or tools, or returns nil. It sends nothing to a model.
func Preflight(kind proto.ClientKind, dir string, env, arguments []string) error {
	ctx := context.Background()
	if err := Repair(ctx, dir, env); err != nil {
		return err
	}
	s, err := openEnvironment(ctx, dir, env)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.requireClient(kind), s.requireEnabled(), s.RequireHome(), s.requireBinary(s.ClientLink())); err != nil {
		return err
	}
	a := s.plan(ctx, kind)
	for _, step := range a.Steps {
		if err := step.Verify("baton init --client " + string(kind)); err != nil && !step.Optional && !step.Present() {
			return err
		}
	}
	return a.CheckHooksRun(ctx, arguments...)
}

func (s environment) requireClient(kind proto.ClientKind) error {
	if s.hasClient(kind) {
		return nil
	}
	return proto.Errorf(proto.CodeNotFound, "%s is not on the PATH", kind).
		WithHint("Install it, or choose another launcher.")
}

func (s environment) requireEnabled() error {
	if _, enabled := readRecord(s.DataDir()); !enabled {
		return proto.Errorf(proto.CodeRefused, "Baton's hooks are not set up in this repository").WithHint("Set them up:  baton init")
	}
	if launch.IsOn(s.Getenv(hook.EnvOff)) {
		return proto.Errorf(proto.CodeRefused, "BATON_OFF turns Baton's hooks off").WithHint("Turn them on:  unset BATON_OFF")
	}
	return nil
}

func (s environment) requireBinary(link string) error {
	if _, ok := s.reachedBinary(link); ok {
		return nil
	}
	return proto.Errorf(proto.CodeRefused, "the hooks find no baton binary, neither at %s nor on the PATH", link).
		WithHint("Point them at this one:  baton init")
}

// UnattendedWarnings say why the agents of a built-in launcher could not edit or commit with nobody to ask.
func UnattendedWarnings(ctx context.Context, dir string, settings config.Config, name proto.LauncherName) (warnings []string) {
	if launcher := settings.Launchers[name]; !launcher.BuiltIn() || clients.Find(proto.ClientKind(name)) == nil {
		return nil
	} else if !settings.Unattended && !launcher.Tmux {
		warnings = append(warnings, fmt.Sprintf("%s's agents cannot edit or commit, unless your own settings for it allow that. Give them leave:  baton init --unattended", name))
	}
	scope := []string{"config"}
	if clients.Find(proto.ClientKind(name)).Facts().HidesGitIdentity {
		scope = append(scope, "--local")
	}
	if email, _ := git.Run(ctx, dir, append(scope, "user.email")...); email == "" && (len(scope) > 1 || os.Getenv("GIT_AUTHOR_EMAIL") == "") {
		warnings = append(warnings, fmt.Sprintf("%s's agents cannot commit, as git has no identity in their shell. Set one:  git config user.name NAME; git config user.email EMAIL", name))
	}
	return warnings
}
