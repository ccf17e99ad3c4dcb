package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// undoLimit bounds the call with which an interrupted wait leaves the queue.
const undoLimit = 10 * time.Second

func newClaimCommand(a *app) *cobra.Command {
	var request proto.ClaimRequest
	cmd := &cobra.Command{
		Use:   "claim ZONE...",
		Short: "Claim files, directories, globs or symbols",
		Long: `Claim zones, all or none. A soft claim warns others; a hard one stops them.
A zone is a file, a directory, a quoted glob (* ? ** {a,b}) or FILE::SYMBOL, relative
to the current directory. A lone - reads zones from standard input, one a line.`,
		Example: `  baton claim src/auth/ --hard --why "moving to OAuth"
  baton claim 'docs/**/*.md' src/cart.go::Cart.Add
  baton claim src/auth/token.go --hard --wait 10m`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			zones, err := a.readList(args)
			if err != nil {
				return err
			}
			request.Zones = typed[proto.Zone](zones)
			return runClaim(cmd.Context(), a, request)
		},
	}
	cmd.Flags().BoolVar(&request.Hard, "hard", false, "Stop others from editing there")
	cmd.Flags().BoolVar(&request.Soften, "soft", false, "Turn your own hard claims on these zones into soft ones")
	cmd.Flags().BoolVar(&request.HardenOnEdit, "harden-on-edit", false, "Ask for the hard claim at your first edit there")
	cmd.Flags().StringVar(&request.Why, "why", "", "Tell others why, in one line of `TEXT`")
	durationFlag(cmd, &request.Wait, "wait", "Queue for this long if it is taken, and exit 5 if the time runs out")
	cmd.MarkFlagsMutuallyExclusive("hard", "soft")
	cmd.MarkFlagsMutuallyExclusive("hard", "harden-on-edit")
	return cmd
}

func runClaim(ctx context.Context, a *app, request proto.ClaimRequest) error {
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	waiting := ctx
	if request.Wait.Duration > 0 {
		var stop context.CancelFunc
		waiting, stop = interruptible(ctx)
		defer stop()
	}
	reply, err := client.Call(waiting, c, proto.OpClaim, request)
	if err != nil && waiting.Err() != nil {
		ctx, cancel := context.WithTimeout(ctx, undoLimit)
		defer cancel()
		if _, err := client.Call(ctx, c, proto.OpUnqueue, proto.None{}); err != nil {
			return err
		}
		return proto.Errorf(proto.CodeTimeout, "the wait was interrupted, and you have left the queue").
			WithHint("See what you hold:  baton status")
	}
	if err != nil {
		return err
	}
	for _, claim := range reply.Claims {
		if claim.Mode == proto.Hard {
			awaitFileClock(claim.Since)
		}
	}
	return a.print(reply, render.ClaimReply(reply))
}
