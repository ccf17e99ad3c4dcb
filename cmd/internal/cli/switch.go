package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newSwitchCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "switch NAME LAUNCHER",
		Short: "As the operator, continue an agent with another client",
		Long: `Continue an agent with another launcher, asking nothing of its present session. It keeps its
name, mail, claims, worktree and record, and under baton run its terminal. A built-in
launcher gives it no more permissions than it had.`,
		Example: "  baton switch auth codex",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return completeAgent(cmd, args, prefix)
			}
			return completeLauncher(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			request := proto.SwitchRequest{Agent: proto.Name(args[0]), Launcher: proto.LauncherName(args[1]), Env: clients.Environ()}
			return ask(cmd.Context(), a, proto.OpSwitch, request, render.SwitchReply)
		},
	}
}
