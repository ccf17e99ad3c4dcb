package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check PATH...",
		Short: "Ask whether you may edit files; exits 0 or 3 and changes nothing",
		Example: `  baton check src/auth/token.go
  git diff --name-only --relative | baton check -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.readList(args)
			if err != nil {
				return err
			}
			var request proto.EditRequest
			for _, path := range paths {
				request.Changes = append(request.Changes, proto.Change{Path: path})
			}
			return ask(cmd.Context(), a, proto.OpCheck, request, render.EditReply)
		},
	}
}
