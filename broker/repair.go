package broker

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

// repairSetUp has the baton program look at the hooks and the guard when one of their
// files has changed under a live agent. Only that program knows the clients' settings.
func (s *services) repairSetUp() {
	var atWork bool
	s.read(func(v state.View) { atWork = v.AnyLive() })
	if !atWork && !git.Exists(s.folder.FaultsFile()) || !s.folder.SetUpChanged() {
		return
	}
	s.runOnce("repair", func() {
		executable, err := s.executable()
		if err == nil {
			ctx, cancel := context.WithTimeout(s.ctx, startWithin)
			defer cancel()
			command := exec.CommandContext(ctx, executable, "hook", "--repair")
			command.Dir, command.Env, command.WaitDelay = s.home(), launch.CleanEnv(os.Environ()), time.Second
			err = command.Run()
		}
		if s.logFailure("checking the set-up", err); err != nil {
			s.sleep(time.Minute)
		}
	})
}

func (c *call) tell(request proto.TellRequest) (proto.None, error) {
	if err := c.operatorOnly("speak for Baton"); err != nil {
		return proto.None{}, err
	}
	return c.decideNoReply(func(tx *state.Tx) error {
		tx.TellOnce(proto.Operator, display.OneLine(request.Subject, 500), request.Text[:min(len(request.Text), proto.MaxLineBytes)])
		return nil
	})
}
