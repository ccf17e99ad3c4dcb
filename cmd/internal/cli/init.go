package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup"
)

func newInitCommand(a *app) *cobra.Command {
	var options setup.Options
	var names []string
	var remove bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Connect git and the coding clients to Baton",
		Long: `Connect git and your coding clients to Baton, in every worktree of this repository.
It adds hooks and an MCP server to the settings of each client that it finds, and a git pre-commit guard.
It changes no tracked file and no trust decision, and can be run again at any time.`,
		Example: `  baton init
  baton init --client claude,codex --dry-run
  baton init --remove`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if remove && (options.Unattended || options.Skill) {
				return usageError(cmd, "--remove goes with neither --unattended nor --skill")
			}
			for _, name := range names {
				kind, err := clients.Parse(name)
				if err != nil {
					return err
				}
				options.Clients = append(options.Clients, kind)
			}
			return runInit(cmd.Context(), a, options, remove)
		},
	}
	cmd.Flags().StringSliceVar(&names, "client", nil, "Only this `CLIENT`: "+strings.Join(clientNames(), ", "))
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "Say what would change, and change nothing")
	cmd.Flags().BoolVar(&remove, "remove", false, "Take out what init put in, and stop the broker")
	cmd.Flags().BoolVar(&options.Unattended, "unattended", false, "Let agents that Baton starts edit, run any command and commit without asking")
	cmd.Flags().BoolVar(&options.Skill, "skill", false, "Install a skill that teaches agents the workflow")
	_ = cmd.RegisterFlagCompletionFunc("client", cobra.FixedCompletions(clientNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func runInit(ctx context.Context, a *app, options setup.Options, remove bool) (err error) {
	options.Dir, options.Env = ".", os.Environ()
	if options.Executable, err = os.Executable(); err != nil {
		return err
	}
	act := setup.Install
	if remove {
		act = setup.Remove
	}
	report, err := act(ctx, options)
	if err != nil {
		return err
	}
	return a.printWithFailure(func(f failure) any {
		return struct {
			setup.Report
			failure
		}{report, f}
	}, report.String(), report.Err())
}
