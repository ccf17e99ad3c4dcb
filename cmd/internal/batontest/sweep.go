package batontest

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

// Sweep kills the broker of the repository at dir, and the runners and sessions
// that it started. Runners outlive a broker, so if any session was spawned and
// none answers, revive is called to start one that can name them.
func Sweep(dir string, revive func()) {
	tree, err := project.Locate(dir)
	if err != nil {
		return
	}
	if _, err := os.Stat(tree.TokenFile(proto.CallerOperator)); err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	c, err := client.Dial(ctx, client.Options{Dir: dir, Start: func(context.Context) error {
		if _, err := os.Stat(filepath.Dir(tree.OutputFile(proto.Operator))); err == nil {
			revive()
		}
		return nil
	}})
	var started []proto.Process
	if err == nil {
		started = startedProcesses(ctx, c)
		c.Close()
	}
	// A runner that loses its broker first would start another as it dies.
	starting := flock.New(connect.StartLock(tree))
	defer starting.Close()
	_, _ = starting.TryLockContext(ctx, time.Millisecond)
	for _, process := range started {
		kill(process)
	}
	if address, err := tree.Address(); err == nil {
		// With no address left, a runner that was missed starts no new broker.
		_ = os.Remove(tree.AddressFile())
		kill(address.Process)
		_ = os.Remove(address.Socket)
	}
}

// startedProcesses lists runners before sessions, so that none starts a successor.
func startedProcesses(ctx context.Context, c *client.Client) []proto.Process {
	_, _ = client.Call(ctx, c, proto.OpPause, proto.PauseRequest{Paused: true})
	var runners, sessions []proto.Process
	request := proto.LogRequest{Kinds: []proto.EventKind{proto.RunnerChanged, proto.SessionStarted, proto.SessionChanged}}
	for {
		page, err := client.Call(ctx, c, proto.OpLog, request)
		for _, event := range page.Events {
			if event.Runner != nil {
				runners = append(runners, event.Runner.Process)
			}
			if event.Session != nil && event.Session.Runner != "" {
				sessions = append(sessions, event.Session.Process)
			}
		}
		if err != nil || !page.More {
			return append(runners, sessions...)
		}
		request.After = page.Seq
	}
}

func kill(process proto.Process) {
	if process.PID == os.Getpid() || !launch.Alive(process) {
		return
	}
	if group, err := syscall.Getpgid(process.PID); err == nil && group == process.PID {
		launch.Stop(process, 0, nil)
		return
	}
	_ = syscall.Kill(process.PID, syscall.SIGKILL)
	Eventually(func() bool { return !launch.Alive(process) })
}
