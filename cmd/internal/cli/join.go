package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func newJoinCommand(a *app) *cobra.Command {
	var request proto.JoinRequest
	cmd := &cobra.Command{
		Use:   "join NAME",
		Short: "Start a session as an agent, from a shell or a script",
		Long: `Start the next session of an agent, as the writer of this worktree.
Standard output is the shell command that makes later commands act as it.
A coding client with Baton's hooks needs no eval: it takes the name at once.`,
		Example: `  eval "$(baton join auth --pid $$)"
  eval "$(baton join review --read-only --role reviewer)"`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Agent = proto.Name(args[0])
			return runJoin(cmd.Context(), a, request)
		},
	}
	cmd.Flags().BoolVar(&request.ReadOnly, "read-only", false, "Do not become the worktree's writer")
	cmd.Flags().IntVar(&request.PID, "pid", 0, "Live as long as the process `PID`, in place of a lease")
	cmd.Flags().StringVar((*string)(&request.Role), "role", "", "Also get the mail for @`ROLE`")
	return cmd
}

func runJoin(ctx context.Context, a *app, request proto.JoinRequest) error {
	reply, err := call(ctx, proto.OpJoin, request)
	if err != nil {
		return err
	}
	if !a.json {
		a.printToStderr(render.JoinReply(reply))
		if isTerminal(a.out) {
			a.printToStderr("To act as it in this shell, run:")
		}
	}
	return a.print(reply, "export "+proto.EnvSession+"="+display.ShellWord(string(reply.Session)))
}
