package cli

import (
	"cmp"
	"context"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func newLockCommand(a *app) *cobra.Command {
	var wait proto.Duration
	cmd := &cobra.Command{
		Use:   "lock NAME [--wait DURATION] -- COMMAND...",
		Short: "Run a command while holding a named resource, such as the test database",
		Long: `Run a command while holding a named resource on this machine. Others wait in order, and a wait
that would deadlock is refused. The lock is freed when the command ends or is killed.
The exit status is the command's.`,
		Example: "  baton lock testdb -- go test ./store/...",
		Args:    nameThenCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			request := proto.LockRequest{Name: proto.Name(args[0]), Command: display.OneLine(strings.Join(args[1:], " "), proto.MaxLineBytes)}
			if cmd.Flags().Changed("wait") {
				request.Wait = &wait
			}
			return runLock(cmd.Context(), a, request, args[1:])
		},
	}
	durationFlag(cmd, &wait, "wait", "Give up after this long, in place of waiting without end")
	return cmd
}

// runLock becomes the command, so that the lock lasts exactly as long as that does.
func runLock(ctx context.Context, a *app, request proto.LockRequest, command []string) error {
	program, err := launch.LookPath(command[0], ".", os.Environ())
	if err = cmp.Or(needLocal("lock"), err); err != nil {
		return err
	}
	if request.Process, err = launch.Identify(os.Getpid()); err != nil {
		return err
	}
	notice := time.AfterFunc(time.Second, func() {
		a.printToStderr("baton: waiting for " + string(request.Name) + ". See who has it:  baton status")
	})
	_, err = call(ctx, proto.OpLock, request)
	if notice.Stop(); err != nil {
		return err
	}
	return syscall.Exec(program, command, os.Environ())
}
