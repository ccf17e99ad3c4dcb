package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const (
	// refreshEvery shows the ages, and the needs that come with no event.
	refreshEvery = time.Second
	// redrawPause lets a burst of changes make one redraw.
	redrawPause = 100 * time.Millisecond
	bell        = "\a"
	clearScreen = "\x1b[H\x1b[2J"

	allUsage = "Include the agents that have ended with nothing open"
)

func newStatusCommand(a *app) *cobra.Command {
	var watch, all bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show who needs you, and what each agent is doing",
		Example: `  baton status
  baton status --watch`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runStatus(cmd.Context(), a, watch, all) },
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "Show it again at every change, and ring the bell at a new need")
	cmd.Flags().BoolVar(&all, "all", false, allUsage+", and every claim and worktree")
	return cmd
}

func runStatus(ctx context.Context, a *app, watch, all bool) error {
	c, err := dialFollower(ctx, watch)
	if err != nil {
		return err
	}
	defer c.Close()
	redraw := watch && !a.json && isTerminal(a.out)
	var known []string
	for request := (proto.StatusRequest{All: all}); ; time.Sleep(redrawPause) {
		status, err := wholeStatus(ctx, c, request)
		if err != nil {
			return err
		}
		var needs []string
		for _, need := range status.Needs {
			needs = append(needs, need.ID)
		}
		if first := request.Wait.Duration == 0; first || redraw || status.Broker.Seq != request.After || !slices.Equal(needs, known) {
			lead := ""
			if redraw {
				lead = clearScreen
			} else if !first {
				lead = "\n"
			}
			if !first && slices.ContainsFunc(needs, func(id string) bool { return !slices.Contains(known, id) }) {
				lead += bell
			}
			if err := a.printStatus(status, lead, all); err != nil || !watch {
				return err
			}
		}
		known, request.After, request.Wait.Duration = needs, status.Broker.Seq, refreshEvery
	}
}

// wholeStatus fetches every page of claims.
func wholeStatus(ctx context.Context, c *client.Client, request proto.StatusRequest) (proto.Status, error) {
	status, err := client.Call(ctx, c, proto.OpStatus, request)
	for err == nil && status.NextClaims != 0 {
		var page proto.Status
		page, err = client.Call(ctx, c, proto.OpStatus, proto.StatusRequest{ClaimsFrom: status.NextClaims})
		status.Claims, status.NextClaims = append(status.Claims, page.Claims...), page.NextClaims
	}
	return status, err
}

func (a *app) printStatus(status proto.Status, lead string, all bool) error {
	if !connect.Remote() {
		clients.AddContextUse(&status)
	}
	if a.json {
		return a.printJSON(status)
	}
	blocks := strings.Split(render.Status(status, time.Now(), all), "\n\n")
	for i, block := range blocks {
		if heading, rows, ok := strings.Cut(block, "\n"); ok && heading == strings.ToUpper(heading) {
			blocks[i] = paint(a.out, bold, heading) + "\n" + rows
		}
	}
	_, err := io.WriteString(a.out, lead+strings.Join(blocks, "\n\n")+"\n")
	return err
}
