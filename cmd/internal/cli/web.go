package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/web"
	"github.com/baton/baton/proto"
)

// pageAddress is the JSON form of where the page is served.
type pageAddress struct {
	URL string `json:"url"`
}

func newWebCommand(a *app) *cobra.Command {
	var port int
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Serve a live page of what needs you, and of agents, claims and mail",
		Long: `Serve a live page of what needs you, and of agents, claims and mail, until Ctrl-C.
It listens on 127.0.0.1 alone. Its address holds a secret that is new at each start:
whoever has it can send mail, release claims, stop and resume agents, and land their work.`,
		Example: `  baton web
  baton web --port 7070`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runWeb(cmd.Context(), a, port) },
	}
	cmd.Flags().IntVar(&port, "port", 0, "Listen on this `PORT`, in place of a free one")
	return cmd
}

func runWeb(ctx context.Context, a *app, port int) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	caller, err := dial(ctx)
	if err != nil {
		return err
	}
	session, err := isSession(ctx, caller)
	caller.Close()
	if session || connect.Remote() {
		return proto.Errorf(proto.CodeForbidden, "the page acts as the operator, so an agent's session cannot serve it").
			WithHint("Run it in a terminal of your own on the broker's machine, without %s.", proto.EnvSession)
	}
	if err != nil {
		return err
	}
	operator, err := connect.Watching(ctx, ".")
	if err != nil {
		return err
	}
	defer operator.Close()
	tree, err := locate()
	if err != nil {
		return err
	}
	server, err := web.Listen(ctx, web.Options{Operator: operator, Tree: tree, Port: port, Env: clients.Environ()})
	if err != nil {
		return err
	}
	if err := a.print(pageAddress{server.URL()}, "Open "+server.URL()+"\nKeep that address to yourself. Ctrl-C ends the page."); err != nil {
		return err
	}
	return server.Serve(ctx)
}
