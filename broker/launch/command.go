package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Command says what to start. No shell is involved.
type Command struct {
	// Args is the program, which LookPath finds, and its arguments.
	Args []string
	// Dir is the working directory and the value of PWD; empty means ours.
	Dir string
	// Env is the whole environment: nothing of ours is added, even to nil.
	// Of two values for one name the last counts.
	Env []string
	// Log is a file, kept at mode 0600, to which stdout and stderr are
	// appended; empty discards them. Stdin is /dev/null. A Terminal ignores it.
	Log string
	// KeepErrors has a Terminal pass stderr through a pipe, and keep its end for the Exit.
	KeepErrors bool
}

// LookPath returns the absolute path of the program that a process with this
// directory and environment means by name. Empty entries of PATH are skipped,
// so that a stray colon does not run a file from the repository.
func LookPath(name, dir string, env []string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("cannot find the working directory: %w", err)
	}
	if strings.Contains(name, "/") {
		path := resolve(dir, name)
		if err := runnable(path); err != nil {
			return "", cannotRun(path, err)
		}
		return path, nil
	}
	var denied string
	for _, folder := range filepath.SplitList(cmp.Or(Getenv(env, "PATH"), "/usr/local/bin:/usr/bin:/bin")) {
		if folder == "" {
			continue
		}
		path := resolve(dir, folder+"/"+name)
		err := runnable(path)
		if err == nil {
			return path, nil
		}
		if errors.Is(err, errNotExecutable) && denied == "" {
			denied = path
		}
	}
	if denied != "" {
		return "", cannotRun(denied, errNotExecutable)
	}
	return "", proto.Errorf(proto.CodeNotFound, "there is no program %q on the PATH", name).
		WithHint("Install it, or give its full path.")
}

func resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	if strings.Contains(path, "/../") { // only the kernel knows what is above a symlink
		return path
	}
	return filepath.Clean(path)
}

var errNotExecutable = errors.New("it is not executable")

func runnable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case info.IsDir():
		return syscall.EISDIR
	case unix.Access(path, unix.X_OK) != nil:
		return errNotExecutable
	}
	return nil
}

func cannotRun(path string, cause error) error {
	failure := proto.Errorf(proto.CodeInvalid, "cannot run %q: %v", path, cause)
	switch {
	case errors.Is(cause, errNotExecutable):
		return failure.WithHint("Allow it: chmod +x %s", display.ShellWord(path))
	case errors.Is(cause, syscall.ENOEXEC):
		return failure.WithHint("A script must begin with a line such as #!/bin/sh, with no byte order mark before it.")
	case errors.Is(cause, fs.ErrNotExist) && runnable(path) == nil:
		return failure.WithHint("Check that the interpreter on its #! line exists, and that the line does not end in CRLF.")
	case errors.Is(cause, fs.ErrNotExist):
		failure.Code = proto.CodeNotFound
		return failure.WithHint("Check the program's path.")
	case errors.Is(cause, syscall.EAGAIN), errors.Is(cause, syscall.ENOMEM), errors.Is(cause, syscall.EMFILE):
		failure.Code = proto.CodeFailed
		return failure.WithHint("The system is short of processes, memory or descriptors; free some and try again.")
	}
	return failure.WithHint("Check the program, its arguments and its environment.")
}

// start runs the command with the given descriptors. The caller must reap it.
func (c Command) start(files []uintptr, sys *syscall.SysProcAttr) (proto.Process, error) {
	if len(c.Args) == 0 {
		return proto.Process{}, proto.Errorf(proto.CodeInvalid, "the command is empty").WithHint("Name the program to run.")
	}
	dir, err := filepath.Abs(c.Dir)
	if err == nil {
		_, err = os.Stat(dir + "/.")
	}
	if err != nil {
		return proto.Process{}, proto.Errorf(proto.CodeInvalid, "cannot start in the directory %q: %v", c.Dir, err).
			WithHint("Restore that directory, or start from another.")
	}
	path, err := LookPath(c.Args[0], dir, c.Env)
	if err != nil {
		return proto.Process{}, err
	}
	env := lastValues(append(slices.Clip(c.Env), "PWD="+dir))
	pid, err := syscall.ForkExec(path, c.Args, &syscall.ProcAttr{Dir: dir, Env: env, Files: files, Sys: sys})
	if err != nil {
		return proto.Process{}, cannotRun(path, err)
	}
	// Until we reap it, the pid is its own even if it has already exited.
	found, err := inspect(pid)
	if err != nil {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		_, _ = wait(pid, 0)
		return proto.Process{}, fmt.Errorf("cannot inspect %q after starting it: %w", path, err)
	}
	return found.Process, nil
}

// startLogged runs the command with its log and no other descriptor of ours.
// The caller must close the log.
func (c Command) startLogged(sys *syscall.SysProcAttr) (proto.Process, *logFile, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return proto.Process{}, nil, err
	}
	defer null.Close()
	highest, err := highestInheritable()
	if err != nil {
		return proto.Process{}, nil, err
	}
	log, err := openLog(c.Log)
	if err != nil {
		return proto.Process{}, nil, err
	}
	// Closing the others in the child, instead of marking them close-on-exec
	// here, keeps them for a Terminal's child, whose arguments may name them.
	const closed = ^uintptr(0)
	files := []uintptr{null.Fd(), log.Fd(), log.Fd()}
	for len(files) <= highest {
		files = append(files, closed)
	}
	process, err := c.start(files, sys)
	if err != nil {
		_ = log.Close()
		return proto.Process{}, nil, err
	}
	return process, log, nil
}

// highestInheritable finds the last of our descriptors that would survive exec.
func highestInheritable() (int, error) {
	open, err := numbersIn(descriptorDir)
	if err != nil {
		return 0, fmt.Errorf("cannot list open descriptors: %w", err)
	}
	highest := 0
	for _, fd := range open {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			highest = max(highest, fd)
		}
	}
	return highest, nil
}

// numbersIn lists the names in a directory that are numbers.
func numbersIn(path string) ([]int, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	numbers := make([]int, 0, len(names))
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}
