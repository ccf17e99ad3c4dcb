package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

// itemFlag is a flag that records one carried item each time it is given.
type itemFlag struct {
	meaning proto.Meaning
	items   *[]proto.Carried
}

func (f itemFlag) String() string { return "" }
func (f itemFlag) Type() string   { return "TEXT" }

func (f itemFlag) Set(text string) error {
	*f.items = append(*f.items, proto.Carried{Meaning: f.meaning, Text: text})
	return nil
}

// whyFlag gives a reason to the item before it, or else to the first one.
type whyFlag struct {
	items *[]proto.Carried
	early *string
}

func (f whyFlag) String() string { return "" }
func (f whyFlag) Type() string   { return "TEXT" }

func (f whyFlag) Set(text string) error {
	why := f.early
	if items := *f.items; len(items) > 0 {
		why = &items[len(items)-1].Why
	}
	if *why != "" || *f.early != "" && len(*f.items) > 0 {
		return errors.New("each --why must follow the item that it explains")
	}
	*why = text
	return nil
}

func newCheckpointCommand(a *app) *cobra.Command {
	var request proto.CheckpointRequest
	var earlyWhy string
	cmd := &cobra.Command{
		Use:   "checkpoint [FILE]",
		Short: "Save a note, or one line, without retiring",
		Long: `Save a note without retiring; if this session dies, its successor starts from it.
A decision, constraint, rejected approach or trap goes to every later generation.`,
		Example: `  baton checkpoint notes.md
  baton checkpoint --decision "tokens live in Redis" --why "two servers share them"
  baton checkpoint --constraint "do not change the public API"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if earlyWhy != "" && len(request.Items) == 0 {
				return errors.New("--why needs a --decision, --constraint, --rejected or --trap to explain")
			}
			if len(args) == 0 && len(request.Items) == 0 && request.Next == "" {
				return errors.New("checkpoint needs a file, or a --decision, --constraint, --rejected or --trap")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if earlyWhy != "" {
				request.Items[0].Why = earlyWhy
			}
			if request.File, err = a.readOptionalNote(args); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpCheckpoint, request, render.CheckpointReply)
		},
	}
	noteFlags(cmd, &request.NoteInput)
	cmd.Flags().Var(itemFlag{proto.MeaningDecisions, &request.Items}, "decision", "Record a decision")
	cmd.Flags().Var(itemFlag{proto.MeaningConstraints, &request.Items}, "constraint", "Record a constraint")
	cmd.Flags().Var(itemFlag{proto.MeaningRejected, &request.Items}, "rejected", "Record an approach that was tried or ruled out")
	cmd.Flags().Var(itemFlag{proto.MeaningTraps, &request.Items}, "trap", "Record a trap")
	cmd.Flags().Var(whyFlag{&request.Items, &earlyWhy}, "why", "Give the reason for the item before it")
	return cmd
}
