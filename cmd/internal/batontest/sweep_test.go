package batontest

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// orphan runs a script in the background of a shell that has already exited.
func orphan(t *testing.T, script string, env ...string) proto.Process {
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", "("+script+") >/dev/null 2>&1 & echo $!")
	shell.Env = slices.Concat(env, []string{"PATH=/usr/bin:/bin"})
	output, err := shell.Output()
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
	require.NoError(t, err)
	process, err := launch.Identify(pid)
	require.NoError(t, err)
	t.Cleanup(func() { kill(process) })
	return process
}

func TestSweepKillsOnlyWhatHasItsHome(t *testing.T) {
	home := t.TempDir()
	byHome := orphan(t, "exec sleep 60", homeVariable(home))
	bySettings := orphan(t, "exec sleep 60", homeVariable("/elsewhere"), settingsVariable(home))
	neighbour := orphan(t, "exec sleep 60", homeVariable(home+"2"), settingsVariable(home+"2"), "OLD_"+homeVariable(home))

	require.NoError(t, Sweep(home))

	assert.False(t, launch.Alive(byHome))
	assert.False(t, launch.Alive(bySettings))
	assert.True(t, launch.Alive(neighbour))
}

func TestSweepOutlastsProcessesThatStartOthers(t *testing.T) {
	home := t.TempDir()
	orphan(t, `i=0; while [ $i -lt 200 ]; do sleep 60 & i=$((i+1)); done; wait`, homeVariable(home))

	require.NoError(t, Sweep(home))

	left, _ := startedWith(home)
	assert.Empty(t, left)
}
