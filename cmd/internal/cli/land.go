package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/landing"
	"github.com/baton/baton/proto"
)

func newLandCommand(a *app) *cobra.Command {
	var options landing.Options
	limit := proto.Duration{Duration: landing.DefaultLimit}
	cmd := &cobra.Command{
		Use:   "land NAME...",
		Short: "As the operator, merge agents' work, check it, and move your branch",
		Long: `Land each agent's work in turn: merge it in a scratch worktree, run the check there, and only
then move the branch. A conflict or a failed check goes back to the agent, and the others go on.
A finished agent's claims, worktree and branch are then freed. Nothing is pushed.
NAME may also be a crew's plan. It exits 1 after a conflict or a failed check, and 3 after a refusal.`,
		Example: `  baton land auth api --check "go test ./..."
  baton land auth api --dry-run`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeAnyAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Limit, options.Env, options.Say = limit.Duration, clients.Environ(), a.printToStderr
			return runLand(cmd.Context(), a, typed[proto.Name](args), options)
		},
	}
	cmd.Flags().StringVar(&options.Check, "check", "", "Run this shell `COMMAND` on each merge, in place of land_check")
	cmd.Flags().StringVar(&options.Onto, "onto", "", "Land on this `BRANCH`, in place of the main checkout's")
	cmd.Flags().BoolVar(&options.Squash, "squash", false, "Land each as one commit")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "Merge and check, each on top of the last, but move nothing")
	durationFlag(cmd, &limit, "check-limit", "Fail a check that runs for longer")
	return cmd
}

func runLand(ctx context.Context, a *app, names []proto.Name, options landing.Options) (err error) {
	if err := needLocal("land"); err != nil {
		return err
	}
	if options.Tree, err = locate(); err != nil {
		return err
	}
	if err := mayAct(ctx, proto.ActLand); err != nil {
		return err
	}
	operator, err := connect.Operator(ctx, connect.StableDir(options.Tree))
	if err != nil {
		return err
	}
	defer operator.Close()
	ctx, stop := interruptible(ctx)
	defer stop()
	outcomes, err := landing.Run(ctx, operator, names, options)
	if len(outcomes) == 0 {
		return err
	}
	var texts []string
	for _, outcome := range outcomes {
		texts = append(texts, outcome.Text)
	}
	return a.printWithFailure(func(f failure) any {
		return struct {
			Results []landing.Outcome `json:"results"`
			failure
		}{outcomes, f}
	}, strings.Join(texts, "\n\n"), err)
}
