// Package batontest runs the real baton binary in scratch repositories, for tests.
// It knows how to leave no process behind, and nothing of what a test asserts.
package batontest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Timeout bounds every wait. Only a failing test ever uses it up.
const Timeout = 60 * time.Second

// Main runs a package's tests with the test binary on PATH as baton. Call it
// from TestMain with cli.Main.
func Main(m *testing.M, baton func() int) {
	// A broker or client inside a test starts processes from the test binary's own path.
	if len(os.Args) > 1 && slices.Contains([]string{"serve", "runner", "contain"}, os.Args[1]) {
		os.Exit(baton())
	}
	testscript.Main(m, map[string]func(){"baton": func() { os.Exit(baton()) }})
}

// Env is an environment that owes nothing to the machine's but the places of
// baton, git and the system's own tools. No coding client is on its PATH unless
// it is installed among those.
func Env(home string) []string {
	env := []string{
		"PATH=" + toolPath(),
		homeVariable(home),
		settingsVariable(home),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		// The race detector otherwise sleeps for a second at every exit.
		"GORACE=atexit_sleep_ms=0",
	}
	if dir := os.Getenv("GOCOVERDIR"); dir != "" {
		env = append(env, "GOCOVERDIR="+dir)
	}
	return env
}

func homeVariable(home string) string { return "HOME=" + home }

func settingsVariable(home string) string { return "XDG_CONFIG_HOME=" + filepath.Join(home, ".config") }

func toolPath() string {
	bin, _, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	// Only git itself is taken from its folder, which may hold coding clients too.
	if git, err := exec.LookPath("git"); err == nil && filepath.Dir(git) != "/usr/bin" && filepath.Dir(git) != bin {
		_ = os.Symlink(git, filepath.Join(bin, "git"))
	}
	return strings.Join([]string{bin, "/usr/bin", "/bin"}, string(os.PathListSeparator))
}

// Eventually reports whether the condition came to hold within Timeout.
func Eventually(condition func() bool) bool {
	pause := 2 * time.Millisecond
	for deadline := time.Now().Add(Timeout); !condition(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
