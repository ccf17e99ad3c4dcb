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
)

// restoreSocket puts back the socket, the address and the tokens, if something has deleted them.
func (b *Broker) restoreSocket() error {
	if _, err := os.Lstat(b.folder.socket); err != nil {
		if err := b.listen(); err != nil {
			return err
		}
	}
	for _, file := range []string{b.folder.AddressFile(), b.folder.TokenFile(proto.CallerOperator), b.folder.TokenFile(proto.CallerHook)} {
		if _, err := os.Lstat(file); err != nil {
			return b.folder.publish(b.options)
		}
	}
	return nil
}

// repairSetUp has the baton program look at the hooks and the guard when one of their
// files has changed under a live agent. Only that program knows the clients' settings.
func (s *services) repairSetUp() {
	var atWork bool
	s.read(func(v state.View) { atWork = v.AnyLive() })
	if !atWork || !s.folder.SetUpChanged() {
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
			select {
			case <-s.ctx.Done():
			case <-time.After(time.Minute):
			}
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
