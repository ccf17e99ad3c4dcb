//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/proto"
)

func TestACrewOfClaudes(t *testing.T) {
	w := newWorld(t, "unattended = true", claude.Kind)
	plan := w.Write(filepath.Join(w.Home, "shop.toml"), `
[[task]]
id = "price"
goal = "Put the price in price.txt"
zones = ["price.txt"]
done_when = 'test "$(cat price.txt)" = 12 || { echo "the price is not $((3 * 4))"; exit 1; }'

[[task]]
id = "label"
goal = "Make the label from the price"
after = ["price"]
done_when = "grep -x 'Only 12' label.txt"
`)
	const commit = "git add -A && git commit -qm Work"
	leave := baton("handover", object{"action": "leave"})
	w.model.scriptOn(claude.Kind, "You are shop-price, generation 1",
		baton("brief", object{}),
		w.expect(write(w.Path(".agent/worktrees/shop-price/price.txt"), "11"), "Put the price in price.txt"),
		shell(commit),
		baton("task", object{"action": "done"}),
		w.expect(say("It is done."), "only when its done_when has passed"),
	)
	w.model.scriptOn(claude.Kind, "You are shop-price, generation 2",
		w.expect(baton("brief", object{}), "done_when exited 1"),
		w.expect(shell("echo 12 >price.txt && "+commit), "the price is not 12"),
		leave,
	)
	w.model.scriptOn(claude.Kind, "You are shop-label, generation 1",
		shell("sed 's/^/Only /' price.txt >label.txt && "+commit),
		leave,
	)
	before := w.Git("rev-parse", "HEAD")
	require.Contains(t, w.Baton("crew", plan, "--launcher", "claude"), "Every proof passes on baton/shop")
	assert.True(t, w.model.finished())
	assert.Equal(t, "Only 12", w.Git("show", "baton/shop:label.txt"))
	assert.Equal(t, "README.md\nlabel.txt\nprice.txt", w.Git("ls-tree", "--name-only", "baton/shop"))
	assert.Equal(t, before, w.Git("rev-parse", "HEAD"))
}

func TestTheTokenBudgetParksACrew(t *testing.T) {
	w := newWorld(t, fmt.Sprint("unattended = true\ntoken_budget = ", 2*contextTokens), "claude")
	plan := w.Write(filepath.Join(w.Home, "shop.toml"), "[[task]]\nid = 'price'\ngoal = 'Set the price'\ndone_when = 'test -f price'\n")
	w.model.script("claude", slices.Repeat([]step{shell("echo x >>work; sleep 0.5")}, 20)...)
	result := w.Run("crew", plan, "--launcher", "claude")
	assert.Equal(t, 3, result.Code)
	assert.Regexp(t, "the crew is parked: .*token_budget", result.Stderr)
	assert.Equal(t, proto.AgentParked, w.Agent("shop-price").State)
}
