package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newWorktreeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worktree",
		Short: "Make, list, give away and remove worktrees",
		Example: `  baton worktree new auth
  baton worktree list`,
	}
	cmd.AddCommand(newWorktreeNewCommand(a), newWorktreeListCommand(a), newWorktreeTakeCommand(a),
		newWorktreeRemoveCommand(a), newWorktreePruneCommand(a))
	return cmd
}

func newWorktreeNewCommand(a *app) *cobra.Command {
	var request proto.NewWorktreeRequest
	cmd := &cobra.Command{
		Use:   "new [NAME]",
		Short: "Make a worktree on the branch agent/NAME",
		Long: `Make a worktree on the branch agent/NAME, copy the ignored files that .worktreeinclude
lists, and run the worktree_setup command. An agent that asks becomes its writer.`,
		Example: `  baton worktree new
  baton worktree new auth --from main`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Name = proto.Name(optional(args))
			if !connect.Remote() {
				request.Env = clients.Environ()
			}
			return ask(cmd.Context(), a, proto.OpWorktreeNew, request, render.NewWorktreeReply)
		},
	}
	cmd.Flags().StringVar(&request.From, "from", "", "Start the branch at this `COMMIT`, in place of the current one")
	return cmd
}

func newWorktreeListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the worktrees with their writers",
		Example: "  baton worktree list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpWorktreeList, proto.None{}, render.WorktreesReply)
		},
	}
}

func newWorktreeTakeCommand(a *app) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "take AGENT [PATH]",
		Short: "As the operator, make an agent the writer of a worktree",
		Long:  "As the operator, make an agent the writer of a worktree: by default, the current one.",
		Example: `  baton worktree take auth
  baton worktree take auth .agent/worktrees/api
  baton worktree take .agent/worktrees/api --to auth`,
		Args: func(cmd *cobra.Command, args []string) error {
			if to != "" {
				return cobra.MaximumNArgs(1)(cmd, args)
			}
			return cobra.RangeArgs(1, 2)(cmd, args)
		},
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if to != "" {
				args = append([]string{to}, args...)
			} else if len(args) == 2 && !isName(args[0]) && isName(args[1]) {
				slices.Reverse(args)
			}
			request := proto.WorktreeRequest{Agent: proto.Name(args[0]), Path: cmp.Or(optional(args[1:]), ".")}
			return ask(cmd.Context(), a, proto.OpWorktreeTake, request, func(tree proto.Worktree) string {
				return fmt.Sprintf("%s is now the writer of %s.", tree.Writer, tree.Path)
			})
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "Name the `AGENT` here, in place of the first argument")
	completeFlag(cmd, "to", completeAnyAgent)
	return cmd
}

func isName(word string) bool {
	_, err := proto.ParseName(word)
	return err == nil
}

func newWorktreeRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "remove NAME|PATH",
		Short:             "Remove a worktree, unless that would lose work or it has a writer",
		Example:           "  baton worktree remove auth",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpWorktreeRemove, proto.WorktreeRequest{Path: args[0]}, render.PruneReply)
		},
	}
}

func newWorktreePruneCommand(a *app) *cobra.Command {
	var request proto.PruneRequest
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Remove Baton's worktrees whose work is merged, and say why the rest stay",
		Example: "  baton worktree prune --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpWorktreePrune, request, pruneWords(request.DryRun))
		},
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "Only say what would go")
	return cmd
}

func pruneWords(dryRun bool) func(proto.PruneReply) string {
	if dryRun {
		return render.PrunePlan
	}
	return render.PruneReply
}
