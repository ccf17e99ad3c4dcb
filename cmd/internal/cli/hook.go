package cli

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/guard"
	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
)

// wakeStatus is the exit status at which a client starts a turn.
const wakeStatus exitStatus = 2

func newHookCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Answer a hook of a coding client or of git (baton init sets this up)",
		Long: `Answer one hook event of a coding client, read from standard input.
The clients run this themselves once baton init has connected them.
With git in place of a client, it is the pre-commit guard.
It does nothing in a repository that does not use Baton, or with BATON_OFF=1.
It waits 2s for the broker, or as long as BATON_HOOK_TIMEOUT says.
Bad usage exits 1, because a client reads 2 as a denial.`,
		Example:   `  baton hook claude < event.json`,
		ValidArgs: clientNames(),
		RunE:      func(cmd *cobra.Command, args []string) error { return runHook(cmd.Context(), a, args) },
	}
}

// isHookCall reports whether the arguments can skip the building of the commands.
func isHookCall(args []string) bool {
	forCobra := func(arg string) bool { return arg == "-h" || arg == "--help" || arg == "--json" }
	return len(args) > 0 && args[0] == "hook" && !slices.ContainsFunc(args, forCobra)
}

func runHook(ctx context.Context, a *app, args []string) error {
	switch {
	case slices.Equal(args, []string{"git"}):
		return exitStatus(guard.Main(a.errOut))
	case slices.Equal(args, []string{"--repair"}):
		return setup.Repair(ctx, ".", os.Environ())
	case len(args) == 1:
		return hook.Run(ctx, proto.ClientKind(args[0]), a.in, a.out)
	case len(args) == 2 && args[1] == "--wake":
		woken, err := hook.WakeByHook(ctx, proto.ClientKind(args[0]), a.in, a.errOut)
		if woken {
			return wakeStatus
		}
		return err
	case len(args) == 5 && args[1] == "--wake":
		if pid, err := strconv.Atoi(args[4]); err == nil {
			return hook.WakeByCommand(ctx, proto.ClientKind(args[0]), proto.ConversationID(args[2]), args[3], pid)
		}
	}
	return proto.Errorf(proto.CodeFailed, "baton hook takes the name of one client").WithHint("Usage:  baton hook %s|git", strings.Join(clientNames(), "|"))
}
