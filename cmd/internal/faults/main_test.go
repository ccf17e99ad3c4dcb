package faults_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

var (
	long = flag.Bool("long", false, "make the long runs")
	seed = flag.Uint64("seed", 1, "seed of the clients' choices")
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == natsServerCommand {
		os.Exit(runNATSServer(os.Args[2]))
	}
	batontest.Main(m, cli.Main)
}

func scale(short, whenLong int) int {
	if *long {
		return whenLong
	}
	return short
}

const handoverNote = "# Login\n\n## Decisions\n\n- Keep sessions in cookies.\n\n## Next step\n\nAdd the refresh flow to `README.md`.\n"

func newRepo(t *testing.T) *batontest.Repo {
	t.Parallel()
	return batontest.NewRepo(t)
}

// reader joins an agent that needs no worktree.
func reader(r *batontest.Repo, name string) *batontest.Repo { return r.As(r.Join(name, "--read-only")) }

func treeOf(t *testing.T, r *batontest.Repo) project.Tree {
	tree, err := project.Locate(r.Root)
	require.NoError(t, err)
	return tree
}

func kill(t *testing.T, process proto.Process) {
	t.Helper()
	if launch.Alive(process) {
		_ = syscall.Kill(process.PID, syscall.SIGKILL)
	}
	require.True(t, batontest.Eventually(func() bool { return !launch.Alive(process) }))
}

func brokerOf(t *testing.T, r *batontest.Repo) proto.Process {
	t.Helper()
	address, err := treeOf(t, r).Address()
	require.NoError(t, err)
	return address.Process
}

func killBroker(t *testing.T, r *batontest.Repo) {
	t.Helper()
	kill(t, brokerOf(t, r))
}

// background is a command that runs while the test goes on.
type background struct {
	*exec.Cmd
	output bytes.Buffer
	done   chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *background {
	b := &background{Cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &b.output, &b.output
	require.NoError(t, cmd.Start())
	go func() { _ = cmd.Wait(); close(b.done) }()
	t.Cleanup(b.kill)
	return b
}

func (b *background) kill() {
	_ = b.Process.Kill()
	<-b.done
}

func (b *background) ended() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// succeeds waits for the end, and returns the output.
func (b *background) succeeds(t *testing.T) string {
	t.Helper()
	<-b.done
	require.Zero(t, b.ProcessState.ExitCode(), b.output.String())
	return b.output.String()
}

// serve runs a broker in the foreground, as a service manager would.
func serve(t *testing.T, r *batontest.Repo, program string, flags ...string) *background {
	t.Helper()
	b := start(t, r.Command(program, append([]string{"serve"}, flags...)...))
	tree := treeOf(t, r)
	require.True(t, batontest.Eventually(func() bool {
		address, _ := tree.Address()
		return address.Process.PID == b.Process.Pid || b.ended()
	}))
	if b.ended() {
		t.Fatal(b.output.String())
	}
	return b
}

func must[Request, Reply any](t *testing.T, c *client.Client, op proto.Op[Request, Reply], request Request) Reply {
	t.Helper()
	reply, err := client.Call(t.Context(), c, op, request)
	require.NoError(t, err)
	return reply
}

// refused runs a command that must fail with a code and a remedy.
func refused(t *testing.T, r *batontest.Repo, code proto.Code, args ...string) proto.Error {
	t.Helper()
	result := r.Run(append([]string{"--json"}, args...)...)
	var response proto.Response
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &response), "%+v", result)
	require.NotNil(t, response.Error, "%+v", result)
	require.Equal(t, code, response.Error.Code, response.Error.Message)
	require.Equal(t, code.ExitCode(), result.Code)
	require.NotEmpty(t, response.Error.Hint)
	return *response.Error
}

// bodies lists the open mail that agents or the operator sent.
func bodies(r *batontest.Repo) (bodies []string) {
	var inbox proto.InboxReply
	r.JSON(&inbox, "inbox")
	for _, mail := range inbox.Messages {
		if mail.Kind != proto.KindNotice {
			bodies = append(bodies, mail.Body)
		}
	}
	return bodies
}

func claimsOf(r *batontest.Repo) (claims []string) {
	for _, claim := range r.Status().Claims {
		claims = append(claims, string(claim.Agent)+" "+string(claim.Mode)+" "+string(claim.Zone))
	}
	return claims
}

func briefOf(r *batontest.Repo, name string) (brief proto.BriefReply) {
	r.JSON(&brief, "brief", name)
	return brief
}

func freeAddress(t *testing.T) string {
	listener, err := reservePort()
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// filesUnder reads every regular file beneath a folder.
func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

var portsTried atomic.Int32

// reservePort listens below the ports that the system hands out, so that no connection takes
// the port before its server does. Each package's tests have a range of their own.
func reservePort() (listener net.Listener, err error) {
	const first, count = 20_000, 4_000
	for range count {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+(os.Getpid()*61+int(portsTried.Add(1)))%count)); err == nil {
			break
		}
	}
	return listener, err
}
