package faults_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

// stepScript kills the broker the first time that the chosen step is reached.
const stepScript = `#!/bin/sh
[ "$1" = "$STEP" ] && mkdir "$HOME/killed" 2>/dev/null || exit 0
kill -9 "$(sed 's/.*"pid":\([0-9]*\).*/\1/' "$ROOT/.git/baton/address.json")"
`

// gitScript makes steps of the broker's own calls of git.
const gitScript = `#!/bin/sh
case "$*" in
*fast-import*) if [ -e "$HOME/retired" ]; then step second-save; else step first-save; fi ;;
*) if grep -q "late work" "$ROOT/work.txt" 2>/dev/null && [ -e "$HOME/saved" ]; then step brief; fi ;;
esac
%q "$@" || exit
case "$*" in *fast-import*) if [ -e "$HOME/retired" ]; then touch "$HOME/saved"; else step saved; fi ;; esac
`

// relayScript hands over in its first generation, and finishes in its second.
const relayScript = `#!/bin/sh
set -e
echo "$BATON_GENERATION $CARRIED" >> "$HOME/starts"
if [ "$BATON_GENERATION" = 1 ]; then
	step first-start
	until [ -e "$HOME/go" ]; do sleep 0.02; done
	baton claim lib/ --hard
	echo "early work" > work.txt
	baton handover "$HOME/note.md" $HANDOVER_FLAGS
	touch "$HOME/retired"
	step retired
	echo "late work" >> work.txt
	exit
fi
step successor-start
cp "$BATON_BRIEF" "$HOME/brief.md"
baton accept "The refresh flow is next."
step accepted
touch "$HOME/accepted"
until [ -e "$HOME/finish" ]; do sleep 0.02; done
baton leave
`

// relay is an agent that hands over once, with a broker that is killed at a step.
type relay struct {
	*batontest.Repo
	t    *testing.T
	home *batontest.Repo
}

func newRelay(t *testing.T, step string) relay {
	r := newRepo(t)
	home := r.In(r.Home)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	home.Write("bin/step", stepScript)
	home.Write("bin/git", fmt.Sprintf(gitScript, git))
	home.Write("bin/relay", relayScript)
	home.Write("note.md", handoverNote)
	r.Configure("radar_every = \"0s\"\nturn_grace = \"2m\"\n[launcher.relay]\ncommand = [\"relay\"]\n")
	r.Env[0] = strings.Replace(r.Env[0], "PATH=", "PATH="+home.Path("bin")+":", 1)
	r.Env = append(r.Env, "STEP="+step, "ROOT="+r.Root, "CARRIED=environment")
	return relay{r, t, home}
}

func (r relay) has(file string) bool {
	_, err := os.Stat(r.home.Path(file))
	return err == nil
}

// requireOneSuccessor follows the relay to its end. It makes no call until the
// successor has accepted, so Baton has to bring its broker back by itself.
func (r relay) requireOneSuccessor() {
	t := r.t
	r.home.Write("go", "")
	r.Await("the successor to accept", func() bool { return r.has("accepted") })
	assert.True(t, r.has("killed"), "the step was never reached")
	brief := briefOf(r.Repo, "auth")
	assert.Equal(t, handoverNote, brief.Note.Text)
	assert.Contains(t, r.home.Read("brief.md"), "Add the refresh flow")
	assert.Contains(t, r.Git("show", brief.Note.Evidence.Saved.Ref+":work.txt"), "early work")
	assert.Equal(t, []string{"auth hard lib/"}, claimsOf(r.Repo))

	r.home.Write("finish", "")
	r.Await("the successor to leave", func() bool { agent := r.Agent("auth"); return agent.State == proto.AgentLeft && agent.PID == 0 })
	assert.Equal(t, "1 environment\n2 environment\n", r.home.Read("starts"))
	log := must(t, r.Dial(""), proto.OpLog, proto.LogRequest{Kinds: []proto.EventKind{proto.SessionStarted, proto.HandoverAccepted.Event()}})
	assert.Len(t, log.Events, 3, "two sessions and one acceptance")
}

func TestAKillAtEachStepOfAHandover(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"first-start", "first-save", "saved", "retired", "second-save", "brief", "successor-start", "accepted"} {
		t.Run(step, func(t *testing.T) {
			r := newRelay(t, step)
			r.Baton("spawn", "auth")
			r.requireOneSuccessor()
			assert.Contains(t, r.Git("show", firstSavedRef(r.Repo)+":work.txt"), "late work")
		})
	}
}

// firstSavedRef is where the first generation's work was saved.
func firstSavedRef(r *batontest.Repo) string {
	return r.Git("for-each-ref", "--format=%(refname)", "refs/baton/saved/auth/1-*")
}

// The steps between these records offer a script no moment to act in.
func TestAKillAfterEachRecordOfASpawnAndAHandover(t *testing.T) {
	t.Parallel()
	for _, byHand := range []bool{false, true} {
		for records := range uint64(scale(2, map[bool]int{false: 9, true: 4}[byHand])) {
			t.Run(fmt.Sprintf("by hand %t, record %d", byHand, records+1), func(t *testing.T) {
				r := newRelay(t, "none")
				r.home.Write("go", "")
				cmd, after := r.Command("baton", "spawn", "auth"), records
				if byHand {
					cmd = r.As(r.Join("auth")).With("BATON_GENERATION=1", "HANDOVER_FLAGS=--spawn relay").Command("relay")
					after += r.Status().Broker.Seq + 1 // The claim comes before the handover.
				}
				operator := r.Dial("")
				broker := brokerOf(t, r.Repo)
				first := start(t, cmd)
				for seq := uint64(0); seq <= after; {
					seq = must(t, operator, proto.OpStatus, proto.StatusRequest{After: seq, Wait: proto.Duration{Duration: time.Second}}).Broker.Seq
					require.False(t, seq <= after && r.has("accepted") && r.Status().Broker.Seq <= after, "there are only %d records", seq)
				}
				kill(t, broker)
				r.home.Write("killed", "")
				first.succeeds(t)
				r.requireOneSuccessor()
			})
		}
	}
}

func TestACommandOutwaitsADyingBrokersSocket(t *testing.T) {
	r := newRepo(t)
	r.Join("auth")
	address, err := treeOf(t, r).Address()
	require.NoError(t, err)
	killBroker(t, r)
	require.NoError(t, os.Remove(address.Socket))
	dying, err := net.Listen("unix", address.Socket)
	require.NoError(t, err)
	go func() {
		defer dying.Close()
		for range 5 {
			if call, err := dying.Accept(); err == nil {
				call.Close()
			}
		}
	}()
	assert.Contains(t, r.Baton("status"), "auth")
}

func TestRunOutlivesItsBroker(t *testing.T) {
	r := newRelay(t, "retired")
	run := start(t, r.Command("baton", "run", "auth", "--", "relay"))
	r.requireOneSuccessor()
	run.succeeds(t)
}

func TestWaitersAndKeysOutliveAKill(t *testing.T) {
	r := newRepo(t)
	holder, first, second := reader(r, "holder"), reader(r, "first"), reader(r, "second")
	holder.Baton("claim", "lib/", "--hard")
	var sent, again proto.SendReply
	first.JSON(&sent, "send", "holder", "once", "--key", "k")
	mail := start(t, r.Command("baton", "inbox", "--wait", "2m"))
	var waits []*background
	for i, waiter := range []*batontest.Repo{first, second} {
		waits = append(waits, start(t, waiter.Command("baton", "claim", "lib/a.go", "--hard", "--wait", "2m")))
		r.Await("a place in the queue", func() bool { return len(r.Status().Waiters) == i+1 })
	}

	killBroker(t, r)
	first.JSON(&again, "send", "holder", "once", "--key", "k")
	assert.Equal(t, sent.ID, again.ID)
	assert.Equal(t, []string{"once"}, bodies(holder))
	killBroker(t, r)
	assert.Equal(t, []string{"once"}, bodies(holder), "mail that was read and not acknowledged comes again")

	holder.Baton("release", "--all")
	waits[0].succeeds(t)
	assert.Equal(t, []string{"first hard lib/a.go"}, claimsOf(r))
	assert.Len(t, r.Status().Waiters, 1)
	first.Baton("release", "--all")
	waits[1].succeeds(t)
	holder.Baton("send", "operator", "wake up")
	assert.Contains(t, mail.succeeds(t), "wake up")
}

const sleeperSettings = "[launcher.sleeper]\ncommand = [\"sleep\", \"600\"]\n"

// spawnSleeper starts an agent that does nothing until it is stopped.
func spawnSleeper(t *testing.T, r *batontest.Repo, name string, flags ...string) proto.Process {
	var reply proto.SpawnReply
	r.JSON(&reply, append([]string{"spawn", name, "--launcher", "sleeper"}, flags...)...)
	process, err := launch.Identify(reply.PID)
	require.NoError(t, err)
	t.Cleanup(func() { kill(t, process) })
	return process
}

func TestRunningAgentsAreAdoptedAgain(t *testing.T) {
	r := newRepo(t)
	r.Configure(sleeperSettings)
	spawned := spawnSleeper(t, r, "spawned")
	script := start(t, r.Command("sleep", "600"))
	r.As(r.Join("script", "--read-only", "--pid", fmt.Sprint(script.Process.Pid))).Baton("claim", "lib/", "--hard")

	killBroker(t, r)
	assert.Equal(t, spawned.PID, r.Agent("spawned").PID)
	assert.Equal(t, []string{"script hard lib/"}, claimsOf(r))

	r.Baton("shutdown")
	script.kill()
	assert.Equal(t, []string{"script soft lib/"}, claimsOf(r), "a death while no broker ran is noticed at the start")
	assert.True(t, launch.Alive(spawned))
	r.Baton("stop", "spawned")
	assert.False(t, launch.Alive(spawned))
}

func TestAKillDuringTheStartIsSurvived(t *testing.T) {
	r := newRepo(t)
	// A pipe in place of its identity file holds the broker early in its start.
	r.Configure("")
	tree := treeOf(t, r)
	pipe := filepath.Join(tree.DataDir(), "identity.json")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	status := start(t, r.Command("baton", "status"))
	var held *os.File
	r.Await("the broker to open its identity", func() bool {
		held, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return held != nil
	})
	defer held.Close()
	require.NoError(t, os.Remove(pipe))
	children := childrenOf(t, status.Process.Pid)
	require.Len(t, children, 1)
	kill(t, children[0])
	status.succeeds(t)
	locked, err := flock.New(filepath.Join(tree.DataDir(), "lock")).TryLock()
	require.NoError(t, err)
	assert.False(t, locked, "a second broker has taken its place")
}

func childrenOf(t *testing.T, parent int) (children []proto.Process) {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,comm=").Output()
	if err != nil {
		t.Skipf("listing processes needs ps: %v", err)
	}
	for line := range strings.Lines(string(table)) {
		var pid, ppid int
		var name string
		if _, err := fmt.Sscan(line, &pid, &ppid, &name); err == nil && ppid == parent && name != "ps" {
			// One that has ended and was not reaped keeps its pid here.
			process, _ := launch.Identify(pid)
			process.PID = pid
			children = append(children, process)
		}
	}
	return children
}

func TestANewerBinaryReplacesTheBroker(t *testing.T) {
	r := newRepo(t)
	r.Configure(sleeperSettings)
	agent := spawnSleeper(t, r, "auth")
	mail := start(t, r.Command("baton", "inbox", "--wait", "2m"))
	old := brokerOf(t, r)

	baton, err := launch.LookPath("baton", r.Dir, r.Env)
	require.NoError(t, err)
	newer := filepath.Join(r.Home, "baton")
	require.Zero(t, r.Exec("cp", baton, newer).Code)
	require.NoError(t, os.Chtimes(newer, time.Time{}, time.Now().Add(time.Hour)))
	require.Zero(t, r.Exec(newer, "status").Code)
	replacement := brokerOf(t, r)
	assert.False(t, launch.Alive(old))
	arguments, err := launch.Arguments(replacement.PID)
	require.NoError(t, err)
	assert.Equal(t, newer, arguments[0])

	r.Baton("send", "operator", "still there")
	assert.Equal(t, replacement, brokerOf(t, r), "the older binary leaves the newer broker alone")
	assert.Contains(t, mail.succeeds(t), "still there")
	r.Baton("stop", "auth")
	assert.False(t, launch.Alive(agent))
}
