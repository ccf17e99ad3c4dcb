package faults_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

const (
	storeDir  = ".git/baton/journal/embedded"
	streamDir = storeDir + "/jetstream/$G/streams/JOURNAL"
	block     = streamDir + "/msgs/1.blk"
)

func rewrite(t *testing.T, file string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, change(content), 0o600))
}

// message finds the bounds of the server's message that holds a text. Each
// starts with its own length.
func message(t *testing.T, block []byte, text string) (from, to int) {
	at := bytes.Index(block, []byte(text))
	require.Positive(t, at)
	for to <= at {
		from, to = to, to+int(binary.LittleEndian.Uint32(block[to:])&^(1<<31))
	}
	return from, to
}

func TestDamageStopsTheStartUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(block []byte, from, to int) []byte{
		"flipped bit":           func(block []byte, from, to int) []byte { block[(from+to)/2] ^= 1; return block },
		"gap":                   func(block []byte, from, to int) []byte { return slices.Delete(block, from, to) },
		"tail cut at an edge":   func(block []byte, from, _ int) []byte { return block[:from] },
		"tail cut in the midst": func(block []byte, from, to int) []byte { return block[:(from+to)/2] },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			auth := reader(r, "auth")
			auth.Baton("claim", "lib/", "--hard")
			for _, body := range []string{"first", "second", "third"} {
				auth.Baton("send", "operator", body)
			}
			killBroker(t, r)
			rewrite(t, r.Path(block), func(block []byte) []byte {
				from, to := message(t, block, `"second"`)
				return damage(block, from, to)
			})
			damaged := filesUnder(t, r.Path(streamDir))

			failure := refused(t, r, proto.CodeDamaged, "status")
			assert.Contains(t, failure.Message, "intact up to record 3")
			assert.Contains(t, failure.Hint, "baton doctor --repair")
			assert.Equal(t, damaged, filesUnder(t, r.Path(streamDir)))
			assert.Contains(t, r.Run("doctor").Stdout, "intact up to record 3")

			assert.Contains(t, r.Run("doctor", "--repair").Stdout, "3 records intact, 2 lost")
			assert.Equal(t, []string{"first"}, bodies(r))
			refused(t, auth, proto.CodeRetired, "send", "operator", "late")
			assert.Equal(t, []string{"auth soft lib/"}, claimsOf(r))
			must(t, r.Dial(""), proto.OpVerify, proto.None{})
			kept, err := filepath.Glob(r.Path(".git/baton/journal/aside-*/embedded/jetstream/$G/streams/JOURNAL/msgs/1.blk"))
			require.NoError(t, err)
			require.Len(t, kept, 1)
			assert.Equal(t, damaged[r.Path(block)], r.Read(kept[0]))
		})
	}
}

// The runner keeps starting brokers, each of which takes the lock and finds the damage.
func TestARepairStopsARunningAgent(t *testing.T) {
	r := newRepo(t)
	r.Configure(sleeperSettings)
	agent := spawnSleeper(t, r, "auth")
	r.Baton("send", "auth", "lost")
	rewrite(t, r.Path(block), func(block []byte) []byte { block[bytes.Index(block, []byte(`"lost"`))] ^= 1; return block })
	killBroker(t, r)
	r.Await("a start to fail", func() bool { return strings.Contains(r.Read(".git/baton/broker.log"), "damaged") })
	assert.True(t, launch.Alive(agent))

	assert.Contains(t, r.Run("doctor", "--repair").Stdout, "1 lost")
	r.Await("the retired session to be stopped", func() bool { return !launch.Alive(agent) })
	assert.Equal(t, proto.EndRecovered, r.Agent("auth").End)
}

func TestDoctorFindsDamageThatTheSnapshotCovers(t *testing.T) {
	r := newRepo(t)
	r.Baton("send", "operator", "first")
	r.Baton("send", "operator", "second")
	r.Baton("send", "operator", "third")
	r.Baton("shutdown")
	rewrite(t, r.Path(block), func(block []byte) []byte { block[bytes.Index(block, []byte("second"))] ^= 1; return block })

	assert.Contains(t, r.Run("doctor").Stdout, "damaged")
	assert.NotZero(t, r.Run("backup", "../damaged.backup").Code)
	assert.NoFileExists(t, r.Path("../damaged.backup"))
	r.Run("doctor", "--repair")
	assert.NotContains(t, r.Run("doctor").Stdout, "damaged")
	assert.Equal(t, []string{"first", "second", "third"}, bodies(r))
}

func TestBackupAndRestore(t *testing.T) {
	r := newRepo(t)
	r.Configure(sleeperSettings)
	auth := reader(r, "auth")
	auth.Baton("send", "operator", "before")
	auth.Baton("claim", "lib/", "--hard")
	auth.Input(handoverNote).Baton("handover", "-", "--later")
	api := reader(r, "api")
	r.Baton("backup", "../whole")
	refused(t, r, proto.CodeInvalid, "backup", "../whole")
	refused(t, api, proto.CodeForbidden, "backup", "../other")
	api.Baton("send", "operator", "after")
	stranger := spawnSleeper(t, r, "stranger")
	refused(t, r, proto.CodeRefused, "restore", "../whole")

	r.Baton("shutdown")
	whole := r.Read("../whole")
	r.Write("../cut", whole[:len(whole)-1])
	assert.NotZero(t, r.Run("restore", "../cut").Code)
	assert.Equal(t, []string{"before", "after"}, bodies(api.As("")))
	api.Baton("claim", "doc/")

	r.Baton("shutdown")
	r.Baton("restore", "../whole")
	assert.Equal(t, []string{"before"}, bodies(r))
	assert.Equal(t, []string{"auth hard lib/"}, claimsOf(r))
	assert.Equal(t, handoverNote, briefOf(r, "auth").Note.Text)
	refused(t, api, proto.CodeRetired, "claim", "doc/")
	r.Await("the session that the backup does not know to be stopped", func() bool { return !launch.Alive(stranger) })
}

func TestPruningKeepsWhatIsStillNeeded(t *testing.T) {
	r := newRepo(t)
	r.Configure(`keep_history = "100ms"`)
	first := reader(r, "auth")
	first.Baton("checkpoint", "--constraint", "Never log a password")
	first.Input(handoverNote).Baton("handover", "-", "--later")
	second := reader(r, "auth")
	second.Baton("accept", "The refresh flow is next.")
	r.Baton("send", "auth", "unread")
	second.Input("## Next step\n\nRun `go test`.\n").Baton("handover", "-", "--later")
	last, operator := r.Status().Broker.Seq, r.Dial("")
	r.Await("those records to be pruned", func() bool {
		must(t, operator, proto.OpSend, proto.SendRequest{To: "operator", Body: "filler"})
		return must(t, operator, proto.OpVerify, proto.None{}).First > last
	})

	killBroker(t, r)
	third := reader(r, "auth")
	assert.Equal(t, []string{"unread"}, bodies(third))
	brief := briefOf(third, "auth")
	assert.True(t, brief.MustAccept)
	for _, kept := range []string{"Run `go test`", "Never log a password", "Keep sessions in cookies"} {
		assert.Contains(t, brief.Text, kept)
	}
}

// withFixture gives a repository the committed store. A broker was killed on it,
// so that it has both a snapshot and records after that.
func withFixture(t *testing.T) *batontest.Repo {
	r := newRepo(t)
	r.Configure("")
	for from, to := range map[string]string{"journal": storeDir, "stream": streamDir} {
		require.NoError(t, os.CopyFS(r.Path(to), os.DirFS(filepath.Join("testdata/format1", from))))
	}
	return r
}

func requireFixtureState(t *testing.T, r *batontest.Repo) {
	t.Helper()
	assert.Equal(t, proto.AgentParked, r.Agent("auth").State)
	assert.Equal(t, []string{"auth hard src/auth/", "docs soft docs/*.md"}, claimsOf(r))
	assert.Equal(t, []string{"Which provider?"}, bodies(r))
	tasks := r.Status().Tasks
	require.Len(t, tasks, 1)
	assert.Equal(t, "Write the changelog", tasks[0].Goal)
	brief := briefOf(r, "auth")
	assert.Equal(t, handoverNote, brief.Note.Text)
	assert.Equal(t, []string{"token.go"}, brief.Note.Evidence.Untracked)
	assert.Contains(t, brief.Text, "Never log a password")
	assert.Contains(t, r.Baton("log"), "Which provider?")

	successor := reader(r, "auth")
	assert.Equal(t, []string{"Before the snapshot", "After the snapshot"}, bodies(successor))
	successor.Baton("accept", "The refresh flow is next.")
	must(t, r.Dial(""), proto.OpVerify, proto.None{})
}

// The files in testdata/format1 are never made again: every later version must open them.
func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	t.Run("store", func(t *testing.T) { requireFixtureState(t, withFixture(t)) })
	t.Run("records alone", func(t *testing.T) {
		r := withFixture(t)
		snapshots, _ := filepath.Glob(r.Path(storeDir + "/snapshot-*"))
		require.Len(t, snapshots, 1)
		require.NoError(t, os.Remove(snapshots[0]))
		requireFixtureState(t, r)
	})
	t.Run("backup", func(t *testing.T) {
		r := newRepo(t)
		file, err := filepath.Abs("testdata/format1/backup")
		require.NoError(t, err)
		r.Baton("restore", file)
		requireFixtureState(t, r)
	})
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	r := withFixture(t)
	rewrite(t, r.Path(storeDir+"/mark"), func(frame []byte) []byte {
		frame = frame[:len(frame)-sha256.Size]
		binary.BigEndian.PutUint16(frame[4:], 999)
		sum := sha256.Sum256(frame)
		return append(frame, sum[:]...)
	})
	before := filesUnder(t, r.Path(storeDir))
	assert.Contains(t, refused(t, r, proto.CodeFailed, "status").Message, "format 999")
	repair := r.Run("doctor", "--repair")
	assert.NotZero(t, repair.Code)
	assert.Contains(t, strings.ToLower(repair.Stdout+repair.Stderr), "upgrade baton")
	assert.Equal(t, before, filesUnder(t, r.Path(storeDir)))
}
