// Package setup connects a repository to git and to the coding clients, takes
// those connections out again, and checks them. It names no client, never changes
// a trust decision or a tracked file, and knows nothing of what the hooks decide.
package setup

import (
	"context"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

// environment is a project in which Baton is set up, checked or removed.
type environment struct{ install.Environment }

func openEnvironment(ctx context.Context, dir string, env []string) (environment, error) {
	opened, err := install.OpenEnvironment(ctx, dir, env)
	return environment{opened}, err
}

func (s environment) plan(ctx context.Context, kind proto.ClientKind) install.Plan {
	return clients.Find(kind).SetUp(ctx, s.Environment)
}

func (s environment) hasClient(kind proto.ClientKind) bool {
	_, err := launch.LookPath(string(kind), s.Dir, s.Env)
	return err == nil
}
