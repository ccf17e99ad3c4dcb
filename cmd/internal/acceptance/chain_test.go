package acceptance_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// relayScript is one generation. Odd ones stay on after handing over, with a
// child, and must be stopped before the next begins.
const relayScript = `#!/bin/sh
set -e
out=$HOME/out
for pid in $(cat "$out/pids" 2>/dev/null); do
	if kill -0 "$pid" 2>/dev/null && ! grep -qs ') Z' "/proc/$pid/stat"; then echo "$BATON_GENERATION met $pid" >> "$out/overlaps"; fi
done
echo $$ > "$out/pids"
cp "$BATON_BRIEF" "$out/brief-$BATON_GENERATION"
if [ "$BATON_GENERATION" = 1 ]; then
	baton claim src/ --hard
	echo "Constraints: Never round a refund; keep cents as int64." > "$out/note"
else
	baton accept "I am generation $BATON_GENERATION"
	: > "$out/note"
fi
echo "$BATON_GENERATION" >> work.txt
baton inbox --ack >> "$out/mail"
if [ "$BATON_GENERATION" = 21 ]; then
	while [ ! -e "$out/sent" ]; do baton inbox --wait 100ms --ack >> "$out/mail" || true; done
	baton inbox --ack >> "$out/mail"
	exec baton leave
fi
printf '\nNext step: append to work.txt\n' >> "$out/note"
if [ $((BATON_GENERATION % 2)) = 1 ]; then
	sleep 120 &
	echo $! >> "$out/pids"
fi
baton handover "$out/note"
wait
`

func TestAChainOfTwentyHandoversUnderMail(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	out := func(name string) string { return filepath.Join(repo.Home, "out", name) }
	repo.Write(out("mail"), "")
	repo.Configure(fmt.Sprintf("starts_per_hour = 100\nturn_grace = \"100ms\"\n[launcher.relay]\ncommand = [%q]\n", repo.Write(out("relay.sh"), relayScript)))
	rival := repo.Dial(repo.Join("rival", "--read-only"))
	repo.Baton("spawn", "relay", "--launcher", "relay")
	repo.Await("the claim", func() bool { return len(repo.Status().Claims) > 0 })

	var sent []string
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for deadline := time.Now().Add(3 * batontest.Timeout); repo.Read(out("brief-21")) == ""; <-pace.C {
		require.True(t, time.Now().Before(deadline), repo.Read(".git/baton/output/relay.log"))
		body := fmt.Sprintf("letter-%d", len(sent))
		_, err := client.Call(t.Context(), rival, proto.OpSend, proto.SendRequest{To: "relay", Body: body})
		require.NoError(t, err)
		sent = append(sent, body)
		_, err = client.Call(t.Context(), rival, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"src/a.go"}, Hard: true})
		require.True(t, proto.HasCode(err, proto.CodeClaimed), "the rival's claim gave %v", err)
	}
	repo.Write(out("sent"), "")
	repo.Await("the last generation to leave", func() bool { return repo.Agent("relay").State == proto.AgentLeft })

	require.Equal(t, sent, slices.Compact(regexp.MustCompile(`letter-\d+`).FindAllString(repo.Read(out("mail")), -1)))
	require.Empty(t, repo.Read(out("overlaps")))
	require.Len(t, strings.Fields(repo.Read("work.txt")), 21)
	for _, generation := range []string{"10", "21"} {
		require.Contains(t, repo.Read(out("brief-"+generation)), "Never round a refund; keep cents as int64.")
	}
}
