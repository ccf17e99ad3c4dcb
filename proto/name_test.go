package proto_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func TestNamesThatCouldChangeASubjectOrAPathAreRefused(t *testing.T) {
	for _, name := range []string{"", "a.b", "a b", "*", ">", "../a", "-a", "@all", "é", "a\n", "a`", strings.Repeat("a", 65)} {
		_, err := proto.ParseName(name)
		require.Error(t, err, "%q", name)
		require.Equal(t, 2, proto.AsError(err).Code.ExitCode())
	}
}

func TestAShellReadsAShellWordBackAsItWas(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", "$(true)", "src/**", "~", "a\nb", "app/[id]"} {
		printed, err := exec.Command("sh", "-c", "printf %s "+display.ShellWord(word)).Output()
		require.NoError(t, err)
		require.Equal(t, word, string(printed))
	}
}

func ExampleParseName() {
	fmt.Println(proto.ParseName("Auth-2"))
	// Output: auth-2 <nil>
}

func ExampleCaller_Subject() {
	caller := proto.Token("s-7f3a.proof").Caller()
	fmt.Println(caller.Subject(string(proto.OpSend)), caller.ReplyPrefix())
	// Output: baton.v1.s-7f3a.send reply.s-7f3a
}
