package demo_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/demo"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// onlooker is a user outside any repository, with no git identity, and with
// settings and variables that would each break the demo if it heeded them.
type onlooker struct {
	*batontest.Repo
	t            *testing.T
	temp, binary string
}

func newOnlooker(t *testing.T) onlooker {
	t.Parallel()
	r := batontest.NewRepo(t)
	r = r.In(r.Home)
	r.Write(".gitconfig", "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[merge]\nff = only\n")
	r.Write(".config/git/ignore", "*.go\n")
	r.Write(".config/baton/config.toml", "max_spawned = 0\nno_such_setting = true\n")
	r.Env = slices.DeleteFunc(r.Env, func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	temp := r.Path("temp folder")
	require.NoError(t, os.Mkdir(temp, 0o700))

	// A binary of its own tells this test's processes from all others.
	original, err := exec.LookPath("baton")
	require.NoError(t, err)
	original, err = filepath.EvalSymlinks(original)
	require.NoError(t, err)
	binary := r.Path("baton")
	require.NoError(t, os.Link(original, binary))
	return onlooker{t: t, temp: temp, binary: binary, Repo: r.With("TMPDIR="+temp,
		"BATON_SESSION=stale.token", "BATON_AGENT=other", "BATON_URL="+r.Path("nowhere"), "GIT_DIR="+r.Path("nowhere"))}
}

func (o onlooker) processes() []string {
	listing, err := exec.CommandContext(o.t.Context(), "ps", "-A", "-ww", "-o", "args=").Output()
	require.NoError(o.t, err)
	return slices.DeleteFunc(strings.Split(string(listing), "\n"), func(line string) bool { return !strings.HasPrefix(line, o.binary) })
}

func (o onlooker) assertNothingIsLeft() {
	o.t.Helper()
	assert.Empty(o.t, o.processes())
	files, err := os.ReadDir(o.temp)
	require.NoError(o.t, err)
	assert.Empty(o.t, files)
}

// start runs the demo as a shell runs a job, in a process group of its own.
func (o onlooker) start(args ...string) (*exec.Cmd, io.ReadCloser, *strings.Builder) {
	cmd := o.Command(o.binary, append([]string{"demo"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(o.t, err)
	require.NoError(o.t, cmd.Start())
	return cmd, stdout, &stderr
}

func (o onlooker) readUntil(output io.Reader, text string) {
	o.t.Helper()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	o.t.Fatalf("the demo never said %q", text)
}

func TestDemoTellsTheStoryAndChecksIt(t *testing.T) {
	o := newOnlooker(t)
	result := o.Exec(o.binary, "demo")
	require.Zero(t, result.Code, result.Stdout+result.Stderr)
	rest := result.Stdout
	for _, turn := range []string{
		"scripted agents", "auth claims auth/, routes.txt (hard)", "cart is refused routes.txt", "cart → auth (request",
		"auth → cart (reply", "auth, generation 1, handed over", "Baton starts auth, generation 2",
		"auth's handover is accepted", "ok      the three branches land",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, turn)
		require.True(t, found, "%q is missing or out of order in:\n%s", turn, result.Stdout)
	}
	assert.NotContains(t, result.Stdout, o.temp)
	assert.Empty(t, result.Stderr)
	o.assertNothingIsLeft()
}

func TestDemoAsJSONIsOneObject(t *testing.T) {
	o := newOnlooker(t)
	output := o.Exec(o.binary, "demo", "--json")
	var result demo.Result
	require.NoError(t, json.Unmarshal([]byte(output.Stdout), &result), output.Stdout)
	assert.True(t, result.OK, output.Stdout)
	assert.Equal(t, []proto.Name{"docs", "auth", "cart"}, result.Scripted)
	assert.Len(t, result.Checks, 5)
	assert.True(t, slices.ContainsFunc(result.Story, func(line demo.Line) bool { return line.Kind == proto.ClaimRefused }))
}

func TestInterruptedDemoLeavesNothing(t *testing.T) {
	t.Parallel()
	for i, moment := range []string{"scripted agents", "Baton starts docs", "cart is refused", "handed over"} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			o := newOnlooker(t)
			cmd, stdout, stderr := o.start("--pace", "100ms")
			o.readUntil(stdout, moment)
			require.NotEmpty(t, o.processes())
			require.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
			require.Error(t, cmd.Wait())
			assert.Contains(t, stderr.String(), "the demo was interrupted")
			o.assertNothingIsLeft()
		})
	}
}

func TestDemoWhoseReaderHasGoneLeavesNothing(t *testing.T) {
	o := newOnlooker(t)
	cmd, stdout, _ := o.start("--pace", "100ms")
	o.readUntil(stdout, "Baton starts auth")
	require.NoError(t, stdout.Close())
	require.Error(t, cmd.Wait())
	o.assertNothingIsLeft()
}

func TestDemoWithoutGitSaysSo(t *testing.T) {
	o := newOnlooker(t)
	result := o.With("PATH="+o.temp).Exec(o.binary, "demo")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "git 2.38 or later")
	o.assertNothingIsLeft()
}

func TestDemoPlaysOnThePageOnceThatIsOpen(t *testing.T) {
	o := newOnlooker(t)
	cmd, stdout, stderr := o.start("--web", "--json", "--pace", "0s")
	objects := json.NewDecoder(stdout)
	var address struct{ URL string }
	require.NoError(t, objects.Decode(&address))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address.URL+"events", nil)
	require.NoError(t, err)
	page, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer page.Body.Close()
	o.readUntil(page.Body, "auth's handover is accepted")

	var result demo.Result
	require.NoError(t, objects.Decode(&result))
	assert.True(t, result.OK)
	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	require.NoError(t, cmd.Wait(), stderr)
	o.assertNothingIsLeft()
}
