package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Run runs git in dir and returns its trimmed output. A failure carries git's
// own message. A commit made this way is unsigned and has Baton as its author.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	return Command{dir: dir, args: args}.Line(ctx)
}

// Command is one run of git.
type Command struct {
	dir   string
	args  []string
	env   []string
	Stdin io.Reader
	// Settings are "key=value" pairs that outrank the user's configuration.
	Settings []string
	// userEnv, if set, is the whole environment, and git then runs as the user would.
	userEnv []string
	// held stay open for as long as git or a child of it runs.
	held []*os.File
}

// NewCommand prepares one of this package's own commands, which run no hooks.
func NewCommand(dir string, args ...string) Command {
	settings := []string{"core.hooksPath=" + os.DevNull}
	// Hooks that are named in the configuration are not in that folder.
	for _, event := range []string{"reference-transaction", "post-index-change", "post-checkout", "post-merge", "pre-auto-gc"} {
		settings = append(settings, "hook."+event+".enabled=false")
	}
	return Command{dir: dir, args: args, Settings: settings}
}

// AsUser makes it a command of the user's: with their environment, identity, hooks and signing. Nil changes nothing.
func (c Command) AsUser(env []string) Command {
	c.userEnv = env
	return c
}

// WithSettings adds -c options, each as key=value.
func (c Command) WithSettings(settings ...string) Command {
	c.Settings = slices.Concat(c.Settings, settings)
	return c
}

func (c Command) withEnv(env ...string) Command {
	c.env = slices.Concat(c.env, env)
	return c
}

// WithRecords feeds the command records that each end in a NUL.
func (c Command) WithRecords(records []string) Command {
	c.Stdin = strings.NewReader(strings.Join(records, "\x00") + "\x00")
	return c
}

// WithLines gives it lines to read.
func (c Command) WithLines(lines []string) Command {
	c.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	return c
}

func (c Command) process(ctx context.Context, stderr io.Writer) *exec.Cmd {
	var args []string
	for _, setting := range append([]string{
		"color.ui=false", "core.quotePath=false", "core.safecrlf=false", "diff.autoRefreshIndex=false",
		"commit.gpgSign=false", "tag.gpgSign=false", "log.showSignature=false", "status.showUntrackedFiles=all",
		"i18n.logOutputEncoding=UTF-8", "i18n.commitEncoding=UTF-8", "diff.orderFile=" + os.DevNull,
	}, c.Settings...) {
		args = append(args, "-c", setting)
	}
	process := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", c.dir}, args, c.args)...)
	process.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirectsGit), []string{
		"GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=" + AuthorName, "GIT_AUTHOR_EMAIL=" + AuthorEmail,
		"GIT_COMMITTER_NAME=" + AuthorName, "GIT_COMMITTER_EMAIL=" + AuthorEmail,
	}, c.env)
	if c.userEnv != nil {
		process.Args, process.Env = slices.Concat([]string{"git", "-C", c.dir}, c.args), slices.Clone(c.userEnv)
	}
	if store, ok := ctx.Value(objectStoreKey{}).(objectStore); ok {
		process.Env = append(process.Env, store.env()...)
	}
	process.Stdin, process.Stderr, process.ExtraFiles = c.Stdin, stderr, c.held
	// Ctrl-C at the terminal must not stop it halfway through a worktree's files.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: c.held != nil}
	// Unlike a kill, this lets git take its lock files away.
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	// A filter that outlives git would otherwise hold the pipes open for ever.
	process.WaitDelay = 30 * time.Second
	return process
}

const (
	AuthorName  = "Baton"
	AuthorEmail = "baton@localhost"
)

// redirectsGit is true of every git variable but those that say how git is
// installed and configured on this machine.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	name, ok := strings.CutPrefix(name, "GIT_")
	return ok && !slices.ContainsFunc([]string{
		"CONFIG_GLOBAL", "CONFIG_SYSTEM", "CONFIG_NOSYSTEM", "CONFIG_COUNT", "CONFIG_KEY_", "CONFIG_VALUE_",
		"EXEC_PATH", "TEMPLATE_DIR", "SSH", "SSL_", "ASKPASS", "LFS_",
	}, func(kept string) bool { return strings.HasPrefix(name, kept) })
}

// Output returns what the command printed, even if it failed.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	process := c.process(ctx, &stderr)
	process.Stdout = &stdout
	err := start(ctx, process)
	if err == nil {
		err = process.Wait()
	}
	return stdout.Bytes(), c.explain(ctx, err, stderr.String())
}

// Run discards the output.
func (c Command) Run(ctx context.Context) error {
	_, err := c.Output(ctx)
	return err
}

// Line returns the trimmed output.
func (c Command) Line(ctx context.Context) (string, error) {
	out, err := c.Output(ctx)
	return strings.TrimSpace(string(out)), err
}

// Records splits the output of a command that was given -z.
func (c Command) Records(ctx context.Context) ([]string, error) {
	out, err := c.Output(ctx)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

// Stream hands the output to read as it comes. If read returns before the end,
// git is stopped.
func (c Command) Stream(ctx context.Context, read func(*bufio.Reader) error) error {
	var stderr bytes.Buffer
	process := c.process(ctx, &stderr)
	stdout, err := process.StdoutPipe()
	if err == nil {
		err = start(ctx, process)
	}
	if err != nil {
		return c.explain(ctx, err, "")
	}
	out := bufio.NewReader(stdout)
	readErr := read(out)
	if _, err := out.Peek(1); err == nil {
		_ = process.Process.Kill()
		_ = process.Wait()
		return readErr
	}
	return cmp.Or(c.explain(ctx, process.Wait(), stderr.String()), readErr)
}

// failure is a run of git that ended with a status other than 0.
type failure struct {
	status int
	cause  *proto.Error
}

func (f *failure) Error() string { return f.cause.Message }
func (f *failure) Unwrap() error { return f.cause }

// Died reports whether git failed by itself. A hook's refusal ends it with status 1.
func Died(err error) bool { return err != nil && !saidNo(err) }

// saidNo reports whether git answered with status 1, which many commands use
// for "no" or "none".
func saidNo(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.status == 1
}

func (c Command) explain(ctx context.Context, err error, stderr string) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return proto.Errorf(proto.CodeFailed, "cannot run git: %v", err).
			WithHint("Check that git 2.38 or later is on the PATH:  git --version")
	}
	name := "git"
	if i := slices.IndexFunc(c.args, func(arg string) bool { return !strings.ContainsAny(arg, "=/") && !strings.HasPrefix(arg, "-") }); i >= 0 {
		name += " " + c.args[i]
	}
	message := cmp.Or(strings.TrimSpace(display.Printable(stderr)), exit.Error())
	return &failure{status: exit.ExitCode(), cause: proto.Errorf(proto.CodeFailed, "%s: %s", name, message).
		WithHint("Put right what git reports in %s, then try again.", c.dir)}
}

// Attach runs the command on the caller's own streams, so that git can start its pager.
func (c Command) Attach(ctx context.Context, in io.Reader, out, errOut io.Writer) error {
	c.Stdin = in
	process := c.process(ctx, errOut)
	process.Stdout = out
	err := start(ctx, process)
	if err == nil {
		err = process.Wait()
	}
	if process.ProcessState != nil && !process.ProcessState.Exited() {
		return nil // The reader has left.
	}
	return c.explain(ctx, err, "")
}

// withPatterns has git read globs and magic in the pathspecs.
func (c Command) withPatterns() Command { return c.withEnv("GIT_LITERAL_PATHSPECS=0") }
