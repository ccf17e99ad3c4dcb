package faults_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func startNATSServer(t *testing.T, file, address string) *background {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, natsServerCommand, file)
	_, err = cmd.StdinPipe()
	require.NoError(t, err)
	server := start(t, cmd)
	require.True(t, batontest.Eventually(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil || server.ended()
	}))
	if server.ended() {
		t.Fatal(server.output.String())
	}
	return server
}

// oneServer starts a NATS server, which is enough for the rules between machines,
// and returns its address.
func oneServer(t *testing.T) string {
	dir, address := t.TempDir(), freeAddress(t)
	file := filepath.Join(dir, "server.conf")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "listen: %s\njetstream { store_dir: %q }\n", address, dir), 0o600))
	startNATSServer(t, file, address)
	return address
}

func clusterSettings(address string) string {
	return fmt.Sprintf("[cluster]\nurl = \"nats://%s\"\nproject = \"shop\"\nreplicas = 1\n", address)
}

// twoClones are two machines' copies of one repository, whose origin both reach.
func twoClones(t *testing.T) (here, there *batontest.Repo) {
	here, there = batontest.NewRepo(t), batontest.NewRepo(t)
	origin := here.Path("../origin.git")
	here.Git("clone", "-q", "--bare", ".", origin)
	for _, r := range []*batontest.Repo{here, there} {
		r.Git("remote", "add", "origin", origin)
		r.Git("fetch", "-q")
		r.Git("reset", "-q", "--hard", "origin/main")
	}
	return here, there
}

func twoMachines(t *testing.T) (here, there *batontest.Repo) {
	t.Parallel()
	settings := sleeperSettings + clusterSettings(oneServer(t))
	here, there = twoClones(t)
	here.Configure(settings)
	there.Configure(settings)
	return here, there
}

func TestMachinesShareClaimsAndMail(t *testing.T) {
	here, there := twoMachines(t)
	token := here.Join("auth")
	auth, api := here.As(token), there.As(there.Join("api"))
	refused(t, there, proto.CodeNameInUse, "join", "auth", "--read-only")
	refused(t, there.As(token), proto.CodeUnauthorized, "inbox")
	trees := here.Status().Worktrees
	require.Len(t, trees, 2)
	assert.NotEqual(t, trees[0].Host, trees[1].Host)

	auth.Baton("claim", "lib/", "--hard")
	refused(t, api, proto.CodeClaimed, "check", "lib/a.go")
	wait := start(t, api.Command("baton", "claim", "lib/a.go", "--hard", "--wait", "2m"))
	assert.Contains(t, auth.Baton("inbox", "--wait", "2m"), "api is waiting")
	auth.Baton("release", "--all")
	wait.succeeds(t)

	api.Input(handoverNote).Baton("handover", "-", "--to", "auth")
	auth.Baton("accept", "The refresh flow is next.")
	assert.Equal(t, []string{"auth hard lib/a.go"}, claimsOf(there))
}

// describeScript shows the worktree that a successor finds, and hands over again.
const describeScript = `#!/bin/sh
set -e
git rev-parse HEAD; git status --porcelain; cat README.md
baton accept "The refresh flow is next." >/dev/null
`

func TestAHandoverTravelsWithItsWork(t *testing.T) {
	here, there := twoMachines(t)
	here.Baton("worktree", "new", "auth")
	tree := here.In(".agent/worktrees/auth")
	auth := tree.As(tree.Join("auth"))
	tree.Write("committed.go", "package login\n")
	tree.Write("deleted.go", "package login\n")
	tree.Commit("Begin")
	scratch := tree.Write("scratch.env", "only in an earlier save")
	auth.Input(handoverNote).Baton("checkpoint", "-")
	require.NoError(t, os.Remove(scratch))
	require.NoError(t, os.Remove(tree.Path("deleted.go")))
	tree.Write("README.md", "staged\n")
	tree.Git("add", "README.md")
	tree.Write("README.md", "edited\r\n")
	tree.Write("new file.txt", "untracked")
	refused(t, here, proto.CodeRefused, "saved", "push", "auth", "--yes")
	here.Baton("send", "auth", "Keep the old endpoint.")
	auth.Input(handoverNote).Baton("handover", "-", "--later")

	script := there.Write("../describe", describeScript)
	assert.Contains(t, refused(t, there, proto.CodeRefused, "run", "auth", "--", script).Hint, "baton saved push auth")
	refused(t, there, proto.CodeRefused, "saved", "push", "auth", "--yes")
	assert.Equal(t, 1, there.Agent("auth").Generation)
	assert.NoDirExists(t, there.Path(".agent/worktrees/auth"))

	refused(t, reader(here, "other"), proto.CodeForbidden, "saved", "push", "auth", "--yes")
	refused(t, here, proto.CodeNotFound, "saved", "push", "auth", "upstream", "--yes")
	unconfirmed := here.Input("y\n").Run("saved", "push", "auth")
	assert.Equal(t, 3, unconfirmed.Code)
	assert.Contains(t, unconfirmed.Stdout, "  README.md\n  committed.go\n  deleted.go\n  'new file.txt'\n  scratch.env\n")
	assert.Empty(t, here.Git("ls-remote", "origin", "refs/baton/*"))
	here.Baton("saved", "push", "auth", "--yes")
	assert.Equal(t, 1, strings.Count(here.Git("ls-remote", "--heads", "origin"), "refs/heads/"))

	there.Write("../note.md", handoverNote)
	there.Write(script, describeScript+"git add -A; git commit -qm Finish; baton handover \"$HOME/../note.md\" --later >/dev/null\n")
	want := tree.Exec("sh", "-c", "git rev-parse HEAD; git status --porcelain; cat README.md").Stdout
	require.Contains(t, want, "MM README.md")
	assert.Equal(t, want, there.Baton("run", "auth", "--", script))
	assert.Regexp(t, `"record":.*Keep the old endpoint`, there.Baton("brief", "auth", "--json"))

	t.Log("A clean tree travels too, and on its return the first worktree is left as it was.")
	there.Baton("saved", "push", "auth", "--yes")
	var spawned proto.SpawnReply
	here.JSON(&spawned, "spawn", "auth", "--launcher", "sleeper")
	assert.Equal(t, here.Path(".agent/worktrees/auth-3"), spawned.Worktree)
	assert.Equal(t, there.Git("rev-parse", "agent/auth"), here.In(spawned.Worktree).Git("rev-parse", "HEAD"))
	assert.Equal(t, want, tree.Exec("sh", "-c", "git rev-parse HEAD; git status --porcelain; cat README.md").Stdout)

	t.Log("A successor that never accepted leaves the work where it can be taken up again.")
	here.Baton("stop", "auth")
	there.JSON(&spawned, "spawn", "auth")
	assert.Equal(t, there.Path(".agent/worktrees/auth"), spawned.Worktree)
}

func TestTheOperatorTakesOverFromASilentMachine(t *testing.T) {
	t.Parallel()
	address := oneServer(t)
	link := newProxy(t, address)
	here, silent := batontest.NewRepo(t), batontest.NewRepo(t)
	here.Configure("soften_after = \"1s\"\n" + clusterSettings(address))
	silent.Configure(sleeperSettings + clusterSettings(link.address()))
	spawned := spawnSleeper(t, silent, "spawned")
	old := reader(silent, "auth")
	old.Baton("claim", "lib/", "--hard")

	link.cut()
	here.Await("the silent machine's claim to soften", func() bool { return claimsOf(here)[0] == "auth soft lib/" })
	refused(t, here, proto.CodeNameInUse, "join", "auth")
	here.Baton("stop", "auth")
	here.Baton("stop", "spawned")
	here.As(here.Join("auth")).Baton("send", "operator", "taken over")
	assert.True(t, launch.Alive(spawned))

	link.repair()
	silent.Await("the machine to stop its own process", func() bool { return !launch.Alive(spawned) })
	refused(t, old, proto.CodeRetired, "claim", "lib/", "--hard")
	assert.Equal(t, []string{"taken over"}, bodies(silent))
}

// editByHook announces an edit as Claude Code does, and returns what the hook prints.
func editByHook(r *batontest.Repo, conversation, path string) string {
	return r.Input(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Write","tool_input":{"file_path":%q,"content":"x"}}`,
		conversation, r.Root, r.Path(path))).Baton("hook", "claude")
}

// requireEnforcesAndGrantsNothing cuts a machine off, until repair. Another holds lib/.
func requireEnforcesAndGrantsNothing(t *testing.T, r *batontest.Repo, cut, meanwhile, repair func()) {
	r.Write(".git/baton/enabled", "")
	r.Status()
	// A busy machine must not make the hook give up.
	r = r.With("BATON_HOOK_TIMEOUT=1m")
	assert.NotContains(t, editByHook(r, "c1", "free.go"), `"deny"`)
	// The hook has bound this process as its client, so only a token makes a command anyone else.
	joined := must(t, r.Dial(""), proto.OpJoin, proto.JoinRequest{Agent: "api", ReadOnly: true})
	api := r.As(joined.Session)

	cut()
	claim := start(t, api.Command("baton", "claim", "contested.go", "--hard"))
	assert.Contains(t, editByHook(r, "c1", "lib/a.go"), `"deny"`)
	allowed := editByHook(r, "c1", "other.go")
	assert.Contains(t, allowed, "last known claims")
	assert.NotContains(t, allowed, `"deny"`)
	r.Await("the status to say that it is stale", func() bool { return r.Status().Broker.Stale != "" })
	assert.Contains(t, editByHook(r, "c1", "lib/b.go"), `"deny"`)
	assert.Contains(t, editByHook(r, "c2", "lib/b.go"), `"deny"`, "a client that has no session yet")
	meanwhile()

	repair()
	<-claim.done
	assert.NotZero(t, claim.ProcessState.ExitCode(), claim.output.String())
	r.Await("the broker to catch up", func() bool { return r.Status().Broker.Stale == "" })
	assert.Contains(t, claimsOf(r), "auth hard contested.go")
	assert.NotContains(t, claimsOf(r), "api hard contested.go")
}

func TestACutOffBrokerEnforcesAndGrantsNothing(t *testing.T) {
	t.Parallel()
	address := oneServer(t)
	link := newProxy(t, address)
	here, cutOff := batontest.NewRepo(t), batontest.NewRepo(t)
	here.Configure(clusterSettings(address))
	cutOff.Configure(clusterSettings(link.address()))
	auth := reader(here, "auth")
	auth.Baton("claim", "lib/", "--hard")
	requireEnforcesAndGrantsNothing(t, cutOff, link.cut, func() { auth.Baton("claim", "contested.go", "--hard") }, link.repair)
}

func TestAProjectMovesToACluster(t *testing.T) {
	t.Parallel()
	settings := clusterSettings(oneServer(t))
	here, there := batontest.NewRepo(t), batontest.NewRepo(t)
	auth := reader(here, "auth")
	auth.Baton("claim", "lib/", "--hard")
	auth.Input(handoverNote).Baton("handover", "-", "--later")
	here.Baton("backup", "../backup")
	here.Baton("shutdown")

	here.Configure(settings)
	assert.Contains(t, refused(t, here, proto.CodeFailed, "status").Hint, "baton restore")
	here.Baton("restore", "../backup")
	there.Configure(settings)
	for _, r := range []*batontest.Repo{here, there} {
		assert.Equal(t, []string{"auth hard lib/"}, claimsOf(r))
		assert.Equal(t, handoverNote, briefOf(r, "auth").Note.Text)
	}

	t.Log("Without its settings, a broker does not fall back on the old history.")
	here.Baton("shutdown")
	here.Configure("")
	assert.Contains(t, refused(t, here, proto.CodeUnavailable, "status").Message, "on a NATS cluster, as shop")
}
