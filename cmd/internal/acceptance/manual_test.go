package acceptance_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
)

var (
	fencedBlock = regexp.MustCompile("(?s)```(sh|toml)\n(.*?)```")
	// A line that ends in "# as NAME" is that agent's.
	asAgent = regexp.MustCompile(`(?m)^(baton .*?) +# as (\w+)$`)
	// .ci/run and .ci/installed run these.
	buildLine = regexp.MustCompile(`(?m)^(go|\.ci/\w+) .*$`)
)

const twoAgents = `auth=$(eval "$(baton join auth)"; echo "$BATON_SESSION")
api=$(eval "$(baton join api --read-only)"; echo "$BATON_SESSION")
`

// scenes hold what each page takes for granted, as shell commands.
var scenes = map[string]string{
	"README.md": `echo '#!/bin/sh' | tee ~/bin/claude >~/bin/codex; chmod +x ~/bin/*
cat >>~/bin/codex <<'END'
[ "$1" = app-server ] || exit 0
trusted=$(sed -n 's/^ *\("command": ".*"\).*/{\1,"enabled":true,"trustStatus":"trusted"}/p' ~/.codex/hooks.json | paste -sd, -)
printf '{"id":1} {"id":2,"result":{"data":[{"hooks":[%s]}]}}\n' "$trusted"
END`,
	"setup.md": "",
	"landing.md": `echo '#!/bin/sh' >~/bin/make; chmod +x ~/bin/make
for name in auth api; do baton run $name --worktree -- sh -c "touch $name && git add -A && git commit -qm $name"; done`,
	"working.md":  twoAgents,
	"handover.md": `eval "$(baton join auth)"; fill() { echo "Next step: test the refund." >>"$1"; }; EDITOR=fill`,
	"collisions.md": twoAgents + `mkdir src
printf 'package cart\ntype Cart struct{}\nfunc (Cart) Add() {}\nfunc (Cart) Total() {}\n' >src/cart.go`,
	"crew.md": `cp ~/first.toml hello.toml
cat >~/agent.sh <<'END'
mkdir -p greet
case $BATON_AGENT in
*script) echo 'echo "Hello, ${1:-world}!"' >greet/greet.sh ;;
*check) echo 'test "$(sh greet/greet.sh)" = "Hello, world!"' >greet/check.sh ;;
*usage) echo 'sh greet/greet.sh NAME' >greet/README.md ;;
esac
git add -A && git commit -qm "$BATON_AGENT"
END
mkdir -p .git/baton
printf '[launcher.claude]\ncommand = ["sh", "%s/agent.sh"]\n' "$HOME" >.git/baton/config.toml`,
}

// elsewhere is the page whose commands need several hosts. The package faults plays them on loopback.
const elsewhere = "cluster.md"

func TestTheCommandsOfTheManualRun(t *testing.T) {
	pages, err := filepath.Glob(moduleRoot + "/docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, moduleRoot+"/README.md") {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		blocks := map[string][]string{}
		for _, block := range fencedBlock.FindAllStringSubmatch(string(content), -1) {
			blocks[block[1]] = append(blocks[block[1]], block[2])
		}
		name, script := filepath.Base(page), buildLine.ReplaceAllString(strings.Join(blocks["sh"], ""), "")
		if strings.TrimSpace(script) == "" || name == elsewhere {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, scenes, name)
			repo := batontest.NewRepo(t)
			if len(blocks["toml"]) > 0 {
				repo.Write(filepath.Join(repo.Home, "first.toml"), blocks["toml"][0])
			}
			script = "mkdir ~/bin; PATH=~/bin:$PATH\n" + scenes[name] + "\n" + asAgent.ReplaceAllString(script, "BATON_SESSION=$$$2 $1")
			result := repo.Exec("sh", "-exc", script)
			require.Zero(t, result.Code, "%s\n%s", result.Stdout, result.Stderr)
		})
	}
}
