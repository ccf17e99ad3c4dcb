package git

import (
	"context"
	"os/exec"
	"syscall"
)

type backgroundKey struct{}

// InBackground has the git commands of a context give way to other processes.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

func start(ctx context.Context, process *exec.Cmd) error {
	const niceness = 15
	err := process.Start()
	if err == nil && ctx.Value(backgroundKey{}) != nil {
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, process.Process.Pid, niceness) // It may have ended already.
	}
	return err
}
