package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func newDoctorCommand(a *app) *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check every link from the clients to the journal",
		Long: `Check git, the settings, the broker, the journal, the git guard, and each client's hooks,
MCP server and trust. It prints the fix for what is broken, and then exits 1.
--repair first stops the broker. A damaged journal then goes on from its last intact record,
its damaged files are kept aside, and every session is retired.`,
		Example: "  baton doctor\n  baton doctor --repair",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), a, repair) },
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "Repair a damaged journal first, and say what was lost")
	return cmd
}

func runDoctor(ctx context.Context, a *app, repair bool) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	var result struct {
		Repair *proto.Loss `json:"repair,omitempty"`
		setup.Diagnosis
		failure
	}
	text := ""
	if repair {
		loss, err := repairJournal(ctx, a)
		if err != nil {
			return err
		}
		result.Repair, text = &loss, describeLoss(loss)+"\n\n"
	}
	if result.Diagnosis, err = setup.Diagnose(ctx, ".", os.Environ(), executable); err != nil {
		return err
	}
	if err := result.Err(); err != nil {
		result.Error = proto.AsError(err)
	}
	if err := a.print(result, text+result.String()); err != nil || result.Error == nil {
		return err
	}
	return exitStatus(result.Error.Code.ExitCode())
}

func repairJournal(ctx context.Context, a *app) (proto.Loss, error) {
	options, err := a.brokerOptions(broker.Options{})
	if err != nil {
		return proto.Loss{}, err
	}
	if err := mayActOffline(ctx, proto.ActRepairJournal); err != nil {
		return proto.Loss{}, err
	}
	options.Log = slog.New(slog.DiscardHandler)
	tree, err := locate()
	if err != nil {
		return proto.Loss{}, err
	}
	// Any agent's hook may start a broker again before the repair has the lock,
	// and one that then finds the damage holds it for a moment without answering.
	const attempts, between = 100, 50 * time.Millisecond
	for attempt := 1; ; attempt++ {
		if err := setup.StopBroker(ctx, tree); err != nil {
			return proto.Loss{}, err
		}
		if loss, err := broker.Repair(ctx, options); !proto.HasCode(err, proto.CodeRefused) || attempt == attempts {
			return loss, err
		}
		time.Sleep(between)
	}
}

func describeLoss(loss proto.Loss) string {
	if !loss.Damaged {
		return "The journal is not damaged, so nothing was changed."
	}
	text := fmt.Sprintf("Repaired the journal: %s intact, %d lost with their changes.", display.Count(int(loss.Intact), "record"), loss.Lost)
	if loss.Forgotten > 0 {
		text += fmt.Sprintf("\nThe log lacks %s whose changes were kept.", display.Count(int(loss.Forgotten), "record"))
	}
	if loss.Kept != "" {
		text += "\nThe damaged files are kept in " + loss.Kept + "."
	}
	return text + "\nEvery session is retired, so the agents must be started again."
}
