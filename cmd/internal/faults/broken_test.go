//go:build e2e

package faults_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
)

// breaches each take one rule out of the state's source, where BREAK names it.
var breaches = []struct{ rule, file, sound, broken string }{
	{"claims", "claim.go", "case len(verdict.Blockers) == 0:", `case len(verdict.Blockers) == 0 || broken("claims"):`},
	{"writers", "writer.go", "if place.Clean && v.MayYield(place.Root) {", `if place.Clean && v.MayYield(place.Root) || broken("writers") {`},
	{"sessions", "session.go", "case a == nil:", `case a == nil || broken("sessions"):`},
	{"acceptance", "tx.go", "if err != nil || !v.agents[session.Agent].mustAccept() {", `if err != nil || !v.agents[session.Agent].mustAccept() || broken("acceptance") {`},
}

// buildBroken compiles baton with the breaches laid over its source, which stays as it is.
func buildBroken(t *testing.T) string {
	state, err := filepath.Abs("../../../broker/internal/state")
	require.NoError(t, err)
	dir, overlay := t.TempDir(), map[string]string{}
	write := func(name, content string) string {
		file := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		return file
	}
	overlay[filepath.Join(state, "broken.go")] = write("broken.go", "package state\nimport \"os\"\nfunc broken(rule string) bool { return os.Getenv(\"BREAK\") == rule }\n")
	for _, breach := range breaches {
		source, err := os.ReadFile(filepath.Join(state, breach.file))
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), breach.sound), "the rule on %s has moved", breach.rule)
		overlay[filepath.Join(state, breach.file)] = write(breach.file, strings.Replace(string(source), breach.sound, breach.broken, 1))
	}
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	require.NoError(t, err)
	program := filepath.Join(dir, "baton")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-overlay", write("overlay.json", string(encoded)), "-o", program, "../../baton").CombinedOutput()
	require.NoError(t, err, string(output))
	return program
}

func TestTheCheckFailsForEachBrokenRule(t *testing.T) {
	t.Parallel()
	program := buildBroken(t)
	expected := map[string]porcupine.CheckResult{"nothing": porcupine.Ok}
	for _, breach := range breaches {
		expected[breach.rule] = porcupine.Illegal
	}
	for rule, want := range expected {
		t.Run(rule, func(t *testing.T) {
			r := newRepo(t)
			serve(t, r.With("BREAK="+rule), program)
			h := record(t, r)
			// Scheduling decides when a breach first shows, so the run goes on until it has.
			result := porcupine.Ok
			for round := 0; result == porcupine.Ok && (round == 0 || want == porcupine.Illegal && round < 30); round++ {
				h.advance(300, 0)
				result, _ = h.check()
				h.resume()
			}
			require.Equal(t, want, result)
		})
	}
}
