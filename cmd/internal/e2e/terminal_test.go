//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
)

// terminal is a pane of a private tmux server, at which the test is the person.
type terminal struct {
	w      *world
	socket string
}

// open runs a command in a new terminal.
func (w *world) open(command ...string) *terminal {
	w.t.Helper()
	// A socket's path must be short.
	dir, err := os.MkdirTemp("/tmp", "tmux")
	require.NoError(w.t, err)
	term := &terminal{w: w, socket: filepath.Join(dir, "socket")}
	pid, err := strconv.Atoi(strings.TrimSpace(term.tmux(slices.Concat(
		[]string{"new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "160", "-y", "60", "-c", w.Dir},
		[]string{"sh", "-c", `"$@"; echo "exit status $?"; read -r _`, "sh"}, command)...)))
	require.NoError(w.t, err)
	pane, err := launch.Identify(pid)
	require.NoError(w.t, err)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the terminal shows:\n%s", term.screen())
		}
		launch.Stop(pane, 5*time.Second, nil)
		w.Exec("tmux", "-S", term.socket, "kill-server")
		_ = os.RemoveAll(dir)
	})
	return term
}

func (term *terminal) tmux(arguments ...string) string {
	term.w.t.Helper()
	result := term.w.Exec("tmux", append([]string{"-S", term.socket, "-f", os.DevNull}, arguments...)...)
	require.Zero(term.w.t, result.Code, result.Stderr)
	return result.Stdout
}

func (term *terminal) screen() string {
	return strings.TrimSpace(term.tmux("capture-pane", "-p", "-J"))
}

func (term *terminal) await(text string) {
	term.w.t.Helper()
	term.w.Await("the terminal to show "+text, func() bool { return strings.Contains(term.screen(), text) })
}

// typeText leaves text in the client's input line.
func (term *terminal) typeText(text string) {
	term.w.t.Helper()
	term.tmux("send-keys", "-l", text)
	term.await(text)
}

// submit types a line and presses Enter until it is taken: a client reads an
// Enter that closely follows other keys as part of a paste.
func (term *terminal) submit(text string, taken func() bool) {
	term.w.t.Helper()
	term.typeText(text)
	term.press("Enter", taken)
}

// press repeats a key each second until it has had its effect.
func (term *terminal) press(key string, taken func() bool) {
	term.w.t.Helper()
	pressed := time.Now().Add(-time.Second / 2)
	require.True(term.w.t, batontest.Eventually(func() bool {
		if taken() {
			return true
		}
		if time.Since(pressed) > time.Second {
			term.tmux("send-keys", key)
			pressed = time.Now()
		}
		return false
	}), "the client did not take %s", key)
}
