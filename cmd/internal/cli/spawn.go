package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newSpawnCommand(a *app) *cobra.Command {
	var request proto.SpawnRequest
	cmd := &cobra.Command{
		Use:   "spawn NAME",
		Short: "Start an agent in the background",
		Long: `Start an agent in the background with a launcher: a client's name, or one from
config.toml. A handover that is parked under the name is taken up.`,
		Example: `  baton spawn auth --worktree --goal "move the login to OAuth"
  baton log auth --output --follow`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Agent, request.Env = proto.Name(args[0]), clients.Environ()
			if request.Goal, err = a.readText(request.Goal, "a goal", proto.MaxMessageBytes); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpSpawn, request, render.SpawnReply)
		},
	}
	sessionFlags(cmd, &request)
	cmd.Flags().StringVar((*string)(&request.Launcher), "launcher", "", "Start it with the launcher of this `NAME`")
	completeFlag(cmd, "launcher", completeLauncher)
	return cmd
}

// sessionFlags are the flags that spawn and run share.
func sessionFlags(cmd *cobra.Command, request *proto.SpawnRequest) {
	cmd.Flags().BoolVar(&request.Worktree, "worktree", false, "Give it a worktree and a branch of its own")
	cmd.Flags().BoolVar(&request.ReadOnly, "read-only", false, "Do not make it a worktree's writer")
	cmd.Flags().StringVar(&request.Goal, "goal", "", "What it is to do, as `TEXT` that every generation is given")
	cmd.Flags().StringVar((*string)(&request.Role), "role", "", "Also give it the mail for @`ROLE`")
}
