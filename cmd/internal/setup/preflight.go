package setup

import (
	"cmp"
	"context"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/proto"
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
	plan := s.plan(ctx, kind)
	for _, step := range plan.Steps {
		if err := step.Verify("baton init --client " + string(kind)); err != nil && !step.Optional && !step.Present() {
			return err
		}
	}
	return plan.CheckHooksRun(ctx, arguments...)
}

func (s environment) requireClient(kind proto.ClientKind) error {
	if s.hasClient(kind) {
		return nil
	}
	return proto.Errorf(proto.CodeNotFound, "%s is not on the PATH", kind).
		WithHint("Install it, or choose another launcher.")
}

func (s environment) requireEnabled() error {
	if _, enabled := readRecord(s.EnabledFile()); !enabled {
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
