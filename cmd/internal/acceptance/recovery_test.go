package acceptance_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

const crashingScript = `#!/bin/sh
set -e
if [ "$BATON_GENERATION" = 1 ]; then
	printf 'Next step: finish the refund in staged.txt\n' | baton checkpoint -
	baton checkpoint --decision "Refunds are integers" --why "floats drift"
	printf 'in the index\n' > staged.txt
	git add staged.txt
	printf 'and more\r\n' >> staged.txt
	printf 'changed\r\nwith CRLF\r\n' > README.md
	printf 'a\000b\377' > 'new file.bin'
	echo ready > "$HOME/ready"
else
	cp "$BATON_BRIEF" "$HOME/brief.new"
	mv "$HOME/brief.new" "$HOME/brief"
fi
exec sleep 120
`

func TestAKilledAgentsWorkReachesItsSuccessorByteForByte(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	home := func(name string) string { return filepath.Join(repo.Home, name) }
	repo.Write(".gitattributes", "* text=auto\n")
	repo.Commit("Normalise line ends")
	repo.Configure(fmt.Sprintf("[launcher.crash]\ncommand = [%q]\n", repo.Write(home("crash.sh"), crashingScript)))
	var spawned proto.SpawnReply
	repo.JSON(&spawned, "spawn", "auth", "--launcher", "crash")
	repo.Await("the work", func() bool { return repo.Read(home("ready")) != "" })
	files := []string{"staged.txt", "README.md", "new file.bin"}
	state := func() (all []string) {
		for _, file := range files {
			all = append(all, repo.Read(file))
		}
		return append(all, repo.Git("status", "--porcelain"), repo.Git("ls-files", "--stage"), repo.Git("rev-parse", "HEAD"))
	}
	before := state()

	require.NoError(t, syscall.Kill(spawned.PID, syscall.SIGKILL))
	repo.Await("the successor", func() bool { return repo.Read(home("brief")) != "" })
	brief := repo.Read(home("brief"))
	for _, want := range append(files, "econstructed", "finish the refund", "Refunds are integers", "floats drift") {
		require.Contains(t, brief, want)
	}
	require.Equal(t, before, state(), "saving touched the tree")

	repo.Baton("stop", "auth")
	repo.Git("reset", "--hard")
	repo.Git("clean", "-fd")
	restore := regexp.MustCompile(`baton saved restore [\w/.-]*\w`).FindString(brief)
	require.NotEmpty(t, restore, brief)
	repo.Baton(strings.Fields(restore)[1:]...)
	require.Equal(t, before, state())
}

func TestTheOperatorAmendsWithdrawsAndReadsTheReport(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	notified := filepath.Join(repo.Home, "notified")
	repo.Configure(fmt.Sprintf("notify = [\"tee\", \"-a\", %q]\n", notified))
	first := repo.As(repo.Join("auth"))
	first.Baton("send", "operator", "--request", "Which provider?")
	repo.Await("the notify command", func() bool { return strings.Contains(repo.Read(notified), "Which provider?") })
	first.Input("## Constraints\n- Keep the old cookie\n## Next step\nRewrite the login form\n").Baton("handover", "-", "--later")

	var brief proto.BriefReply
	repo.JSON(&brief, "brief", "auth")
	repo.Baton("withdraw", string(brief.Carried[0].ID))
	repo.Baton("amend", "auth", "--next", "Delete the login form")
	repo.Write("login.go", "package login\n")
	repo.Commit("Add login")

	second := repo.As(repo.Join("auth"))
	text := second.Baton("brief")
	require.Contains(t, text, "Delete the login form")
	require.Contains(t, text, "login.go", "the drift")
	require.NotContains(t, text, "Keep the old cookie")
	second.Baton("accept", "The form goes")
	second.Input("## Done\nThe form is gone.\n## Not verified\nSafari\n").Baton("leave", "-")

	history := repo.Baton("brief", "auth", "--history")
	for _, want := range []string{"Rewrite the login form", "Delete the login form", "Keep the old cookie", "The form goes", "handed over", "left"} {
		require.Contains(t, history, want)
	}
	report := repo.Baton("report", "--since", "1h")
	for _, want := range []string{"finished its work", "main", "1 file", "The form is gone.", "Safari", "Which provider?", "baton ack m1"} {
		require.Contains(t, report, want)
	}
}
