package cli

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/proto"
)

func newRestoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring the journal back from a backup, with the broker stopped",
		Example: `  baton shutdown
  baton restore ~/baton.backup`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := backupFile(cmd, args[0])
			if err != nil {
				return err
			}
			options, err := a.brokerOptions(broker.Options{})
			if err != nil {
				return err
			}
			if err := mayActOffline(cmd.Context(), proto.ActRestoreJournal); err != nil {
				return err
			}
			options.Log = slog.New(slog.DiscardHandler)
			if err := broker.Restore(cmd.Context(), options, file); err != nil {
				return err
			}
			return a.print(struct {
				File string `json:"file"`
			}{file}, fmt.Sprintf("Restored the journal from %s.\n"+
				"Every session is retired, so the agents must be started again. See who they are:  baton status", file))
		},
	}
}
