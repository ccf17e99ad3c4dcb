package cli

import (
	"context"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/runner"
	"github.com/baton/baton/proto"
)

func newRunnerCommand(a *app) *cobra.Command {
	var options runner.Options
	cmd := &cobra.Command{
		Use:     "runner ID",
		Short:   "Start and watch one agent's sessions for the broker",
		Example: "  baton runner r1",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.ID, options.Dir = proto.RunnerID(args[0]), "."
			return a.serveRunner(cmd.Context(), options)
		},
	}
	cmd.Flags().BoolVar(&options.Terminal, "terminal", false, "Give the sessions this terminal, in place of a log")
	return cmd
}

func (a *app) serveRunner(ctx context.Context, options runner.Options) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, endingSignals()...)
	defer signal.Stop(signals)
	options.Signals = signals
	options.Say = func(news string) { a.printToStderr("baton: " + news) }
	outcome, err := runner.Run(ctx, options)
	if err != nil {
		return err
	}
	if err := a.print(outcome, ""); err != nil {
		return err
	}
	return exitStatus(outcome.Status)
}
