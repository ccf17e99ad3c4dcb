package broker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const (
	notifyQueue  = 100
	notifyWithin = 30 * time.Second
)

// notification is one run of the notify command.
type notification struct {
	message proto.Message
	need    proto.Need
}

// notifyNeeds queues the notify command for each new need.
func (s *services) notifyNeeds() {
	if len(s.settings.now().Notify) == 0 {
		return
	}
	var untold []proto.Need
	facts := s.needFacts(s.followed())
	if s.read(func(v state.View) { untold = v.Untold(v.Needs(state.Who{Operator: true}, facts)) }); len(untold) == 0 {
		return
	}
	untold = untold[:min(len(untold), notifyQueue-len(s.effects.notifications))]
	if s.loop.Change(s.ctx, func(tx *state.Tx) { untold = tx.MarkTold(untold) }) != nil {
		return
	}
	for _, need := range untold {
		body := fmt.Sprintf("%s (%s): %s\n%s", need.Agent, need.Kind, need.Text, need.Command)
		s.queueNotification(notification{proto.Message{From: proto.Baton, Kind: proto.KindNotice, Body: body}, need})
	}
}

func (s *services) queueNotification(n notification) {
	select {
	case s.effects.notifications <- n:
	default:
	}
}

// notifyOperator runs the notify command for each message or need, one after another.
// The message is its input and never an argument, so it cannot become an option.
func (s *services) notifyOperator() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case next := <-s.effects.notifications:
			message := next.message
			notify := s.settings.now().Notify
			if len(notify) == 0 {
				continue
			}
			ctx, cancel := context.WithTimeout(s.ctx, notifyWithin)
			command := exec.CommandContext(ctx, notify[0], notify[1:]...)
			command.Dir, command.WaitDelay = s.home(), time.Second
			command.Stdin = strings.NewReader(inbox.Frame(proto.Mail{Message: message}) + "\n")
			command.Env = append(launch.CleanEnv(os.Environ()), "BATON_FROM="+string(message.From), "BATON_MESSAGE="+display.OneLine(message.Body, 1000),
				"BATON_NEED="+string(next.need.Kind))
			s.logFailure("the notify command", command.Run())
			cancel()
		}
	}
}
