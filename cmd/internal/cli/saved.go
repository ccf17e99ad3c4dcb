package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/saved"
)

func newSavedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "saved",
		Short: "List, restore, push and prune the uncommitted work that Baton saved",
		Example: `  baton saved list
  baton saved prune`,
	}
	cmd.AddCommand(newSavedListCommand(a), newSavedRestoreCommand(a), newSavedPushCommand(a), newSavedPruneCommand(a), newSavedDropCommand(a))
	return cmd
}

// savedWork is the JSON of one saved ref.
type savedWork struct {
	Ref    string         `json:"ref"`
	Commit proto.CommitID `json:"commit"`
	At     time.Time      `json:"at"`
	Files  []string       `json:"files"`
	Safe   bool           `json:"safe"`
}

func newSavedListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the saved work, oldest first",
		Example: "  baton saved list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, all, err := listSaved(cmd.Context())
			if err != nil {
				return err
			}
			var reply struct {
				Saved []savedWork `json:"saved"`
			}
			var rows [][]string
			for _, saved := range all {
				reply.Saved = append(reply.Saved, savedWork{saved.Ref, saved.Commit, saved.At, saved.Files, saved.Safe})
				elsewhere := "no"
				if saved.Safe {
					elsewhere = "yes"
				}
				rows = append(rows, []string{saved.Ref, display.Ago(saved.At, time.Now()), elsewhere, display.List(saved.Files)})
			}
			return a.print(reply, cmp.Or(render.Table([]string{"REF", "SAVED", "COMMITTED", "FILES"}, rows), "No work is saved."))
		},
	}
}

func newSavedPruneCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Delete the saved work that has been committed since",
		Example: "  baton saved prune --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tree, err := locate()
			if err != nil {
				return err
			}
			reply, err := saved.Prune(cmd.Context(), tree, saved.Pruning{DryRun: dryRun})
			if err != nil {
				return err
			}
			words := pruneWords(dryRun)(reply)
			if len(reply.Kept) > 0 {
				words += "\nTo delete one all the same:  baton saved drop REF"
			}
			return a.print(reply, words)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only say what would go")
	return cmd
}

func newSavedDropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "drop REF",
		Short:             "As the operator, delete saved work even if it exists nowhere else",
		Example:           "  baton saved drop refs/baton/saved/auth/1-3f2a9c1e",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSavedDrop(cmd.Context(), a, savedRef(args[0]))
		},
	}
}

func runSavedDrop(ctx context.Context, a *app, ref string) error {
	tree, all, err := listSaved(ctx)
	if err != nil {
		return err
	}
	found := slices.IndexFunc(all, func(saved saved.Work) bool { return saved.Ref == ref })
	if found < 0 {
		return proto.Errorf(proto.CodeNotFound, "no work is saved at %s", ref).WithHint("See what is:  baton saved list")
	}
	if err := mayAct(ctx, proto.ActDropSaved); err != nil {
		return err
	}
	if err := saved.Drop(ctx, tree.CommonDir, ref); err != nil {
		return err
	}
	return a.print(proto.PruneReply{Removed: []string{ref}}, fmt.Sprintf("Dropped %s, which was commit %s.", ref, all[found].Commit))
}

func savedRef(name string) string {
	if strings.HasPrefix(name, "refs/") {
		return name
	}
	return saved.RefPrefix + name
}

func listSaved(ctx context.Context) (project.Tree, []saved.Work, error) {
	tree, err := locate()
	if err != nil {
		return tree, nil, err
	}
	all, err := saved.Show(ctx, tree)
	return tree, all, err
}

func completeSaved(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	_, all, _ := listSaved(cmd.Context())
	var refs []string
	for _, saved := range all {
		refs = append(refs, saved.Ref)
	}
	return refs, cobra.ShellCompDirectiveNoFileComp
}
