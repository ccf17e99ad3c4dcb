package launch

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
)

func TestCleanEnv(t *testing.T) {
	kept := []string{
		"PATH=/bin", "BATON_OTHER=1", "GIT_SSH_COMMAND=ssh", "GIT_CONFIG_COUNT=0", "NOTE=BATON_SESSION=1",
	}
	env := append([]string{"BATON_SESSION=s", "BATON_BRIEF=a=b", "GIT_DIR=.git", "GIT_INDEX_FILE="}, kept...)
	assert.Equal(t, kept, CleanEnv(env))
	assert.Equal(t, "BATON_SESSION=s", env[0], "the argument is untouched")
}

func writeProgram(t *testing.T, path, text string, mode os.FileMode) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	// A fork while the file is open for writing would make its exec fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(path, []byte(text), mode))
	return path
}

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	writeProgram(t, dir+"/tool", "", 0o700)
	writeProgram(t, dir+"/plain/tool", "", 0o600)
	want := writeProgram(t, dir+"/bin/tool", "", 0o700)
	for _, c := range [][2]string{{"tool", dir + "/bin"}, {"tool", ":plain:bin"}, {"./bin/tool", ""}, {want, ""}} {
		got, err := LookPath(c[0], dir, []string{"PATH=" + dir, "PATH=" + c[1]})
		require.NoError(t, err, c)
		assert.Equal(t, want, got)
	}
	_, err := LookPath("sh", dir, []string{"PATH=" + dir})
	assert.True(t, proto.HasCode(err, proto.CodeNotFound), "our own PATH is not searched")
}

func TestFailedStartsExplainThemselves(t *testing.T) {
	dir := t.TempDir()
	run := func(name, text string, mode os.FileMode) Command {
		return Command{Args: []string{writeProgram(t, dir+"/"+name, text, mode)}}
	}
	for hint, command := range map[string]Command{
		"Name the program": {},
		"Install it":       {Args: []string{"no-such-program"}},
		"program's path":   {Args: []string{dir + "/absent"}},
		"that directory":   {Args: []string{"sh"}, Dir: dir + "/absent"},
		"may write there":  {Args: []string{"sh"}, Log: dir + "/absent/log"},
		"its arguments":    {Args: []string{"sh", "a\x00b"}},
		"chmod +x":         run("plain", "#!/bin/sh\n", 0o600),
		"CRLF":             run("crlf", "#!/bin/sh\r\n", 0o700),
		"#!/bin/sh":        run("bare", "echo\n", 0o700),
	} {
		_, err := Start(command)
		require.Error(t, err, hint)
		assert.Contains(t, proto.AsError(err).Hint, hint)
	}
}

func TestStartGivesDirectoryEnvironmentAndLog(t *testing.T) {
	command := logged(t, "sh", "-c", `cat; echo "$PWD $A $HOME"; printf 'b\a\033ad\n' >&2; exit 7`)
	command.Env = append(command.Env, "A=1", "A=2", "PWD=/")
	require.NoError(t, os.WriteFile(command.Log, []byte("earlier\n"), 0o644))
	child := started(t, command)
	var waiters sync.WaitGroup
	for range 3 {
		waiters.Go(func() {
			assert.Equal(t, proto.Exit{Status: 7, Output: command.Dir + " 2 \nbad\n"}, child.Wait())
		})
	}
	waiters.Wait()
	text, err := os.ReadFile(command.Log)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(text), "earlier\n"))
	info, err := os.Stat(command.Log)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestOutputIsCutBetweenCharacters(t *testing.T) {
	child := started(t, logged(t, "sh", "-c", `printf %s "$0"`, strings.Repeat("é", 2000)+"!"))
	assert.Equal(t, strings.Repeat("é", 1023)+"!", child.Wait().Output)
}

func TestDetachHasOwnSessionAndNoneOfOurDescriptors(t *testing.T) {
	var pipe [2]int
	require.NoError(t, unix.Pipe(pipe[:])) // inheritable, as one from our own parent would be
	defer func() { _ = unix.Close(pipe[0]) }()
	command := logged(t, self(), "line", "daemon")
	process, exited, err := Detach(command)
	require.NoError(t, err)
	require.Equal(t, process, announced(t, command.Log, "daemon"))

	session, err := unix.Getsid(process.PID)
	require.NoError(t, err)
	assert.Equal(t, process.PID, session)
	flags, err := unix.FcntlInt(uintptr(pipe[1]), unix.F_GETFD, 0)
	require.NoError(t, err)
	assert.Zero(t, flags, "our own descriptor is as it was")
	require.NoError(t, unix.Close(pipe[1]))
	require.NoError(t, unix.SetNonblock(pipe[0], true))
	_, err = unix.Read(pipe[0], make([]byte, 1))
	assert.NoError(t, err, "the end of the file, since no writer is left")

	select {
	case <-exited:
		t.Fatal("reported an exit while running")
	default:
	}
	Stop(process, forever, nil)
	<-exited
	_, err = inspect(process.PID)
	assert.ErrorIs(t, err, syscall.ESRCH, "reaped")
}
