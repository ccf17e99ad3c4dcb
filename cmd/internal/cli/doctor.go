package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
)

func newDoctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check every link from the clients to the journal",
		Long: `Check git, the settings, the broker, the journal, the git guard, and each client's hooks,
MCP server and trust. It prints the fix for what is broken, and then exits 1.`,
		Example: "  baton doctor",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), a) },
	}
	return cmd
}

func runDoctor(ctx context.Context, a *app) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	diagnosis, err := setup.Diagnose(ctx, ".", os.Environ(), executable)
	if err != nil {
		return err
	}
	result := struct {
		setup.Diagnosis
		failure
	}{Diagnosis: diagnosis}
	if err := diagnosis.Err(); err != nil {
		result.Error = proto.AsError(err)
	}
	if err := a.print(result, diagnosis.String()); err != nil || result.Error == nil {
		return err
	}
	return exitStatus(result.Error.Code.ExitCode())
}
