package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

func newNoteCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "note",
		Short: "Write and check handover notes, with no broker",
		Example: `  baton note new > handover.md
  baton note check handover.md`,
	}
	cmd.AddCommand(newNoteNewCommand(a), newNoteCheckCommand(a))
	return cmd
}

func newNoteNewCommand(a *app) *cobra.Command {
	var formats []string
	for _, format := range note.Formats() {
		formats = append(formats, string(format))
	}
	var format string
	cmd := &cobra.Command{
		Use:     "new",
		Short:   "Print a template, filled in with what the worktree shows",
		Example: "  baton note new > handover.md",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := note.Template(note.Format(strings.ToLower(format)), localEvidence(cmd.Context()))
			if err != nil {
				return err
			}
			return a.print(struct {
				Text string `json:"text"`
			}{text}, text)
		},
	}
	cmd.Flags().StringVar(&format, "format", formats[0], "The `CONVENTION`: "+strings.Join(formats, ", "))
	completeFlag(cmd, "format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// noteVerdict is the JSON of note check. It has the findings even with an error.
type noteVerdict struct {
	NextStep string          `json:"next_step"`
	Sections []proto.Section `json:"sections"`
	Findings []proto.Finding `json:"findings"`
	// Warnings are about the work, and never refuse a note.
	Warnings []string `json:"warnings,omitempty"`
	failure
}

func newNoteCheckCommand(a *app) *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Show how a note is read, and what is wrong with it",
		Long:  "Show how a note is read, and what is wrong with it. It exits 2 if a handover would\nrefuse the note. Outside a repository, paths and commits are not checked.",
		Example: `  baton note check handover.md
  baton note check - --strict < handover.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runNoteCheck(cmd.Context(), a, args[0], strict) },
	}
	strictFlag(cmd, &strict)
	return cmd
}

func runNoteCheck(ctx context.Context, a *app, file string, strict bool) error {
	var document note.Document
	var findings []proto.Finding
	evidence := evidenceBeside(ctx, file)
	raw, err := a.readFile(file, "a note", proto.MaxNoteBytes)
	if err == nil {
		document, err = note.Parse(raw)
	}
	if err == nil {
		findings = note.Check(document, git.NoteRepository(ctx, evidence))
		err = note.Refusal(findings, strict)
	}
	verdict := noteVerdict{NextStep: document.NextStep, Sections: document.Sections, Findings: findings, Warnings: note.Undelivered(evidence)}
	switch {
	case err == nil:
		return a.print(verdict, verdictWords(verdict))
	case !a.json:
		// The refusal lists what caused it; the other findings are still worth reading.
		if !strict {
			_ = writeText(a.out, render.Findings(slices.DeleteFunc(findings, func(finding proto.Finding) bool {
				return finding.Severity == proto.SeverityError
			})))
		}
		return err
	}
	verdict.Error = proto.AsError(err)
	if err := a.printJSON(verdict); err != nil {
		return err
	}
	return exitStatus(verdict.Error.Code.ExitCode())
}

func verdictWords(verdict noteVerdict) string {
	var rows [][]string
	for _, section := range verdict.Sections {
		rows = append(rows, []string{strconv.Itoa(section.Line), string(section.Meaning), display.OneLine(section.Title, 60)})
	}
	remarks := []string{cmp.Or(render.Findings(verdict.Findings), "No findings.")}
	for _, warning := range verdict.Warnings {
		remarks = append(remarks, "Warning: "+display.OneLine(warning, proto.MaxLineBytes))
	}
	return fmt.Sprintf("Next step: %s\n\n%s\n\n%s", cmp.Or(display.OneLine(verdict.NextStep, 300), "(none)"),
		render.Table([]string{"LINE", "READ AS", "TITLE"}, rows), strings.Join(remarks, "\n"))
}

// localEvidence describes the current worktree, or is nil outside one.
func localEvidence(ctx context.Context) *proto.Evidence {
	tree, err := locate()
	if err != nil || tree.Root == "" {
		return nil
	}
	evidence := saved.Gather(ctx, tree.Root, saved.Gathering{Tenure: proto.Tenure{Since: sessionHead(ctx)}}, time.Now())
	return &evidence
}

// sessionHead is the commit at which the caller's session began, if a broker
// that already runs can tell.
func sessionHead(ctx context.Context) proto.CommitID {
	self, _ := callIfRunning(ctx, proto.OpSelf, proto.None{})
	return self.Session.Head
}

// evidenceBeside leaves out the note's own file, which is no work.
func evidenceBeside(ctx context.Context, noteFile string) *proto.Evidence {
	evidence := localEvidence(ctx)
	if itself, _ := project.Resolve(noteFile); evidence != nil {
		for _, paths := range []*[]string{&evidence.Staged, &evidence.Unstaged, &evidence.Untracked} {
			*paths = slices.DeleteFunc(*paths, func(path string) bool { return filepath.Join(evidence.Worktree, path) == itself })
		}
	}
	return evidence
}
