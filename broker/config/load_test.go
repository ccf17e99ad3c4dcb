package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/proto"
)

func load(t *testing.T, user, local string) (config.Config, error) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dataDir := t.TempDir()
	for i, file := range config.Files(dataDir) {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, []byte([]string{user, local}[i]), 0o600))
	}
	return config.Load(dataDir)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := "lease = \"5m\"\nshared = [\"./gen/\"]\n[launcher.mine]\ncommand = [\"Agent\", \"{brief}\"]\n"
	want, err := load(t, "", clean)
	require.NoError(t, err)
	require.Equal(t, 5*time.Minute, want.Lease.Duration)
	require.Equal(t, []proto.Zone{"gen/"}, want.Shared)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	otherCase := strings.NewReplacer("lease", "Lease", "5m", "5M", "launcher.mine", "Launcher.MINE", "command", "COMMAND").Replace(clean)
	for _, saved := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, otherCase} {
		got, err := load(t, "", saved)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestTheProjectsFileOverridesTheUsers(t *testing.T) {
	got, err := load(t, "max_spawned = 2\nstart_retries = 1\n[launcher.a]\ncommand = [\"a\"]\n", "max_spawned = 4\n[launcher.b]\ncommand = [\"b\"]\n")
	require.NoError(t, err)
	require.Equal(t, []int{4, 1, 2}, []int{got.MaxSpawned, got.StartRetries, len(got.Launchers)})
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	for content, cause := range map[string]string{
		"\nleese = \"5m\"":                   `line 2: there is no setting "leese"; the nearest is "lease"`,
		"lease = \"soon\"":                   `"soon" is not a duration`,
		"lease = 5":                          "duration",
		"max_spawned = -1":                   "max_spawned must not be negative",
		"[launcher.mine]\ncommand = \"a b\"": "line 2",
		"[launcher.mine]\ncommand = ['']":    "needs a command",
		"shared = [\"../a\"]":                "shared",
		"[launcher":                          "line 1",
	} {
		_, err := load(t, "", content)
		require.ErrorContains(t, err, cause)
		require.True(t, proto.HasCode(err, proto.CodeInvalid))
	}
}

func ExampleConfig_Settings() {
	first := config.Default().Settings()[0]
	fmt.Println(first.Name, "=", first.Value)
	// Output: lease = "30m"
}
