package cli

import (
	"context"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/land"
)

func newDiffCommand(a *app) *cobra.Command {
	var options land.DiffOptions
	cmd := &cobra.Command{
		Use:   "diff NAME [-- PATH...]",
		Short: "Show all that an agent has changed: committed, uncommitted and untracked",
		Long: `Show all that an agent has changed against its base, through git's own pager and colours.
It touches no index. NAME may also be a crew's plan, and paths count from the worktree's root.`,
		Example:           "  baton diff auth\n  baton diff auth --stat",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Paths = args[1:]
			return runDiff(cmd.Context(), a, proto.Name(args[0]), options)
		},
	}
	cmd.Flags().BoolVar(&options.Stat, "stat", false, "Show only the files, and the size of each change")
	return cmd
}

func runDiff(ctx context.Context, a *app, name proto.Name, options land.DiffOptions) error {
	if a.json || connect.Remote() {
		return ask(ctx, a, proto.OpDiff, proto.DiffRequest{Agent: name, Stat: options.Stat, Paths: options.Paths}, render.DiffReply)
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	work, err := call(ctx, proto.OpWork, proto.WorkRequest{Agent: name})
	if err != nil {
		return err
	}
	// Ctrl-C belongs to the pager, and we must outlive it to clean up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return land.Show(ctx, connect.StableDir(tree), work, options, clients.Environ(), a.in, a.out, a.errOut)
}
