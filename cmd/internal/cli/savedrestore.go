package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func newSavedRestoreCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "restore REF",
		Short:             "Write saved work back into this worktree, byte for byte",
		Example:           "  baton saved list\n  baton saved restore refs/baton/saved/auth/1-3f2a9c1e",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSavedRestore(cmd.Context(), a, args[0], force)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "Overwrite other changes, after saving them too")
	return cmd
}

func runSavedRestore(ctx context.Context, a *app, name string, force bool) error {
	tree, err := locate()
	if err != nil {
		return err
	}
	if tree.Root == "" {
		return proto.Errorf(proto.CodeInvalid, "a bare repository has no files to restore").WithHint("Change to one of its worktrees.")
	}
	if err := mayRewrite(ctx, tree); err != nil {
		return err
	}
	ref := savedRef(name)
	if !git.CommitExists(ctx, tree.Root, ref) {
		ref = name // the commit of an earlier save
	}
	restored, err := git.Restore(ctx, tree.Root, ref, force)
	if err != nil {
		return err
	}
	words := "The worktree already holds that work."
	if len(restored.Files) > 0 {
		words = fmt.Sprintf("Restored %s: %s", proto.Count(len(restored.Files), "file"), proto.List(restored.Files))
	}
	if restored.Replaced != "" {
		words += "\nWhat was uncommitted before is saved. To bring it back:  baton saved restore --force " + restored.Replaced
	}
	return a.print(struct {
		Ref      string   `json:"ref"`
		Restored []string `json:"restored"`
		Replaced string   `json:"replaced,omitempty"`
	}{ref, restored.Files, restored.Replaced}, words)
}
