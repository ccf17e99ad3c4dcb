package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func newBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write the journal to a new file, while agents go on working",
		Example: "  baton backup ~/baton.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := backupFile(cmd, args[0])
			if err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpBackup, proto.BackupRequest{File: file}, func(health proto.JournalHealth) string {
				return fmt.Sprintf("Wrote %s to %s.", display.Count(health.Records, "record"), file)
			})
		},
	}
}

func backupFile(cmd *cobra.Command, name string) (string, error) {
	if name == "-" {
		return "", usageError(cmd, "a backup must be a file, not a stream")
	}
	return filepath.Abs(name)
}
