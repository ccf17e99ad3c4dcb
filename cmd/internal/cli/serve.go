package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
)

func newServeCommand(a *app) *cobra.Command {
	var options broker.Options
	var detached bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker in the foreground",
		Long: `Run the broker in the foreground until it is interrupted. Any command starts one by
itself, so this is for a service manager, a NATS cluster or a TCP port.
The flags override [cluster] and [listen] in config.toml, which is the better place
for a password or token: a command line is visible to other users.`,
		Example: `  baton serve
  baton serve --listen 127.0.0.1:4222
  baton serve --nats tls://nats.example.com:4222 --project shop --creds baton.creds`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runServe(cmd.Context(), a, options, detached) },
	}
	flags, cluster, listen := cmd.Flags(), &options.Cluster, &options.Listen
	flags.SortFlags = false
	flags.StringVar(&listen.Address, "listen", "", "Also listen on `HOST:PORT`; TLS is required anywhere but on loopback")
	flags.StringVar(&listen.Cert, "tls-cert", "", "Certificate `FILE` for --listen")
	flags.StringVar(&listen.Key, "tls-key", "", "Key `FILE` of that certificate")
	flags.StringVar(&cluster.URL, "nats", "", "Keep the journal on the NATS cluster at these `URLS`, separated by commas")
	flags.StringVar(&cluster.Project, "project", "", "The project's `NAME` on that cluster")
	flags.IntVar(&cluster.Replicas, "replicas", 0, "Keep `N` copies of the journal there")
	flags.StringVar(&cluster.Credentials, "creds", "", "NATS credentials `FILE`")
	flags.StringVar(&cluster.NKey, "nkey", "", "NATS seed `FILE`")
	flags.StringVar(&cluster.Token, "nats-token", "", "NATS `TOKEN`")
	flags.StringVar(&cluster.User, "nats-user", "", "NATS `USER`")
	flags.StringVar(&cluster.Password, "nats-password", "", "That user's `PASSWORD`")
	flags.StringVar(&cluster.CA, "nats-ca", "", "`FILE` of certificates to trust for the cluster")
	flags.StringVar(&cluster.Cert, "nats-cert", "", "Client certificate `FILE` for the cluster")
	flags.StringVar(&cluster.Key, "nats-key", "", "Key `FILE` of that certificate")
	flags.BoolVar(&detached, "detached", false, "Exit when idle, and give way to a newer binary")
	flags.Lookup("detached").Hidden = true
	return cmd
}

func runServe(ctx context.Context, a *app, options broker.Options, detached bool) (err error) {
	if options, err = a.brokerOptions(options); err != nil {
		return err
	}
	if detached {
		options.ExitWhenIdle, options.Built = true, connect.Built()
	}
	signalled, stop := interruptible(ctx)
	defer stop()
	running, err := broker.Open(ctx, options)
	if err != nil {
		return err
	}
	if !detached {
		_ = a.print(struct {
			PID     int    `json:"pid"`
			Version string `json:"version"`
		}{os.Getpid(), options.Version}, fmt.Sprintf("Serving %s (pid %d). Ctrl-C stops it.", options.Dir, os.Getpid()))
	}
	select {
	case <-running.Done():
	case <-signalled.Done():
	}
	return a.afterResult(running.Close())
}

// brokerOptions completes options for this binary and the current project.
func (a *app) brokerOptions(options broker.Options) (broker.Options, error) {
	tree, err := locate()
	if err != nil {
		return options, err
	}
	if _, _, err := config.Usable(tree.DataDir()); err != nil {
		return options, err
	}
	options.Dir, options.Version = connect.StableDir(tree), connect.Version()
	options.Log = slog.New(slog.NewTextHandler(a.errOut, nil))
	options.ReadTranscript = clients.ReadTranscript
	options.Executable, err = os.Executable()
	return options, err
}
