package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newReleaseCommand(a *app) *cobra.Command {
	var request proto.ReleaseRequest
	cmd := &cobra.Command{
		Use:   "release ZONE... | --all",
		Short: "Give up claims",
		Example: `  baton release src/auth/
  baton release --all
  baton release --all --agent auth`,
		Args: func(_ *cobra.Command, args []string) error {
			if request.All == (len(args) > 0) {
				return errors.New("release needs either zones or --all")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			zones, err := a.readList(args)
			if err != nil {
				return err
			}
			request.Zones = typed[proto.Zone](zones)
			return ask(cmd.Context(), a, proto.OpRelease, request, render.ReleaseReply)
		},
	}
	cmd.Flags().BoolVar(&request.All, "all", false, "Release every claim")
	cmd.Flags().StringVar((*string)(&request.Agent), "agent", "", "As the operator, release the claims of the agent `NAME`")
	completeFlag(cmd, "agent", completeAnyAgent)
	return cmd
}
