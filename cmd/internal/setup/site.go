package setup

import (
	"context"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

func (s site) hasClient(kind proto.ClientKind) bool {
	_, err := launch.LookPath(string(kind), s.Dir, s.Env)
	return err == nil
}

// site is an environment in which Baton is set up, checked or removed.
type site struct{ install.Environment }

func openSite(ctx context.Context, dir string, env []string) (site, error) {
	opened, err := install.OpenEnvironment(ctx, dir, env)
	return site{opened}, err
}

func (s site) plan(ctx context.Context, kind proto.ClientKind) install.Plan {
	return clients.Find(kind).SetUp(ctx, s.Environment)
}
