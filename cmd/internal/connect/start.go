package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

const (
	pollEvery = time.Millisecond
	// startLimit allows for the replay of a long journal on a busy machine.
	startLimit = 2 * time.Minute
	// A broker that is closing, or a restore, holds the journal's lock for a while.
	lockedFor   = 15 * time.Second
	lockedRetry = 50 * time.Millisecond
	maxLogBytes = 4 << 20
	// A broker that was killed as it started is started again, this many times in all.
	maxSilentDeaths = 5
)

// errSilent is the end of a broker that printed no error object.
var errSilent = errors.New("the broker exited as it started")

// startFailure is the error of a broker that exited in place of answering.
type startFailure struct{ error }

func (f startFailure) Unwrap() error { return f.error }

// FailedToStart reports whether err is that of a broker that could not be started.
func FailedToStart(err error) bool {
	_, failed := errors.AsType[startFailure](err)
	return failed
}

// LogFile is where a broker that a command started writes its log.
func LogFile(tree project.Tree) string { return filepath.Join(tree.DataDir(), "broker.log") }

// StableDir is a folder of the project that no removal of a worktree takes away.
func StableDir(tree project.Tree) string {
	if tree.Root != "" && tree.GitDir == tree.CommonDir {
		return tree.Root
	}
	return tree.CommonDir
}

// Answers reports whether a broker listens on the project's socket.
func Answers(tree project.Tree) bool { return probeSocket(tree) == nil }

// Runs is Answers that also waits for a live broker to put back a socket that was deleted.
func Runs(ctx context.Context, tree project.Tree) bool {
	for deadline := time.Now().Add(3 * time.Second); !Answers(tree); {
		if address, err := tree.Address(); err != nil || !launch.Alive(address.Process) || time.Now().After(deadline) || !Pause(ctx, lockedRetry) {
			return false
		}
	}
	return true
}

func probeSocket(tree project.Tree) error {
	address, err := tree.Address()
	if err != nil {
		return err
	}
	socket, err := net.Dial("unix", address.Socket)
	if err == nil {
		socket.Close()
	}
	return err
}

// Start returns once a broker answers, starting one if need be. If that broker
// fails, its own error is returned.
func Start(ctx context.Context, tree project.Tree) error {
	if errors.Is(probeSocket(tree), syscall.EPERM) {
		return startFailure{proto.Errorf(proto.CodeUnavailable, "this shell's sandbox does not let it reach the broker").
			WithHint("Use the baton MCP tools, which do the same from outside the sandbox.")}
	}
	err := asOnlyStarter(ctx, tree, func(ctx context.Context) error { return start(ctx, tree) })
	if err != nil {
		return startFailure{err}
	}
	return nil
}

// Shutdown asks the broker at the other end of c to stop, and waits until it is
// gone. It returns that broker's process.
func Shutdown(ctx context.Context, c *client.Client, tree project.Tree) (proto.Process, error) {
	address, err := tree.Address()
	if err != nil {
		return proto.Process{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	// The broker's end is the answer: it may be closing for another reason, and never reply.
	refused := make(chan error, 1)
	go func() {
		if _, err := client.Call(ctx, c, proto.OpShutdown, proto.None{}); err != nil && !proto.HasCode(err, proto.CodeUnavailable) && ctx.Err() == nil {
			refused <- err
		}
	}()
	for !closed(tree, address) {
		select {
		case err := <-refused:
			return address.Process, err
		case <-ctx.Done():
			return address.Process, proto.Errorf(proto.CodeFailed, "the broker (pid %d) was asked to stop and is still running", address.Process.PID).
				WithHint("See what it is doing:  tail %s", display.ShellWord(LogFile(tree)))
		case <-time.After(pollEvery):
		}
	}
	return address.Process, nil
}

// closed reports whether the broker that published an address has let go of the journal.
func closed(tree project.Tree, address project.Address) bool {
	if !launch.Alive(address.Process) {
		return true
	}
	if args, _ := launch.Arguments(address.Process.PID); len(args) == 0 || slices.Contains(args, "serve") {
		return false
	}
	// A program that embeds a broker lives on after closing it.
	now, err := tree.Address()
	return err != nil || now.Process != address.Process
}

func replaceOlder(ctx context.Context, tree project.Tree) error {
	older := func() bool {
		address, err := tree.Address()
		return err == nil && supersedes(Version(), Built(), address)
	}
	if !older() {
		return nil
	}
	return asOnlyStarter(ctx, tree, func(ctx context.Context) error {
		if !older() {
			return nil
		}
		if c, err := client.Dial(ctx, client.Options{Dir: tree.CommonDir}); err == nil {
			defer c.Close()
			if _, err := Shutdown(ctx, c, tree); err != nil && Answers(tree) {
				return err
			}
		}
		return start(ctx, tree)
	})
}

// asOnlyStarter keeps many first commands at once from starting a broker each.
func asOnlyStarter(ctx context.Context, tree project.Tree, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	unwritable := func(err error) error {
		return proto.Errorf(proto.CodeFailed, "Baton cannot keep its data in this repository: %v", err).
			WithHint("Make sure that you can write to %s", tree.DataDir())
	}
	// Not MkdirAll: a repository that was just deleted must not come back.
	if err := os.Mkdir(tree.DataDir(), 0o700); err != nil && !os.IsExist(err) {
		return unwritable(err)
	}
	lock := flock.New(filepath.Join(tree.DataDir(), "start.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, pollEvery); ctx.Err() != nil {
		return slowStart(tree)
	} else if err != nil {
		return unwritable(err)
	}
	return do(ctx)
}

func start(ctx context.Context, tree project.Tree) error {
	for deadline, deaths := time.Now().Add(lockedFor), 0; !Runs(ctx, tree); {
		err := startOnce(ctx, tree)
		if errors.Is(err, errSilent) {
			if deaths++; deaths < maxSilentDeaths {
				continue
			}
			return silentFailure(tree, err)
		}
		if !proto.HasCode(err, proto.CodeRefused) || time.Now().After(deadline) {
			return err
		}
		if !Pause(ctx, lockedRetry) {
			return slowStart(tree)
		}
	}
	return nil
}

func startOnce(ctx context.Context, tree project.Tree) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	log := LogFile(tree)
	offset := rotate(log)
	_, exited, err := launch.Detach(launch.Command{
		Args: []string{executable, "serve", "--detached", "--json"},
		Dir:  StableDir(tree),
		Env:  clients.Environ(),
		Log:  log,
	})
	if err != nil {
		return err
	}
	for !Answers(tree) {
		select {
		case <-exited:
			return loggedFailure(log, offset)
		case <-ctx.Done():
			return slowStart(tree)
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// rotate sets a long log aside, and returns where the next line will begin.
func rotate(log string) int64 {
	info, err := os.Stat(log)
	if err != nil || info.Size() > maxLogBytes && os.Rename(log, log+".old") == nil {
		return 0
	}
	return info.Size()
}

// loggedFailure finds the error object that serve printed as it exited.
func loggedFailure(log string, offset int64) error {
	var written []byte
	if file, err := os.Open(log); err == nil {
		written, _ = io.ReadAll(io.NewSectionReader(file, offset, maxLogBytes))
		file.Close()
	}
	for line := range bytes.Lines(written) {
		var response proto.Response
		if json.Unmarshal(line, &response) == nil && response.Error != nil {
			return response.Error
		}
	}
	return fmt.Errorf("%w: %s", errSilent, display.OneLine(string(written), 300))
}

// silentFailure looks for what would keep a broker from even logging: a full disk.
func silentFailure(tree project.Tree, last error) error {
	probe := filepath.Join(tree.DataDir(), "start.probe")
	defer os.Remove(probe)
	if err := os.WriteFile(probe, make([]byte, 64<<10), 0o600); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return proto.Errorf(proto.CodeUnavailable, "the disk that holds %s is full, so the broker cannot start", tree.DataDir()).
			WithHint("Free some space and try again. Nothing that was acknowledged is lost.")
	}
	return proto.Errorf(proto.CodeFailed, "%v", last).WithHint("Read its log:  tail %s", display.ShellWord(LogFile(tree)))
}

func slowStart(tree project.Tree) error {
	return proto.Errorf(proto.CodeUnavailable, "the broker has not started in time").
		WithHint("Try again, or read its log:  tail %s", display.ShellWord(LogFile(tree)))
}

// Pause waits between two tries, and reports whether ctx is still live.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
