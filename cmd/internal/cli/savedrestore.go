package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

func newSavedRestoreCommand(a *app) *cobra.Command {
	var force, here bool
	cmd := &cobra.Command{
		Use:   "restore REF",
		Short: "Write saved work back, byte for byte, and its worktree too if that is gone",
		Long: `Write saved work back into this worktree, byte for byte. From the main checkout, an automatic
save goes back to the worktree that it came from, and so does any save whose worktree is gone:
that is rebuilt first.`,
		Example:           "  baton saved list\n  baton saved restore refs/baton/saved/auth/1-3f2a9c1e",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSavedRestore(cmd.Context(), a, args[0], force, here)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "Overwrite other changes, after saving them too")
	cmd.Flags().BoolVar(&here, "here", false, "Write it into this worktree, wherever it came from")
	return cmd
}

func runSavedRestore(ctx context.Context, a *app, name string, force, here bool) error {
	tree, err := locate()
	if err != nil {
		return err
	}
	ref := savedRef(name)
	if !git.CommitExists(ctx, cmp.Or(tree.Root, tree.CommonDir), ref) {
		ref = name // the commit of an earlier save
	}
	origin, err := saved.OriginOf(ctx, tree, ref)
	if err != nil {
		return err
	}
	root, gone := tree.Root, origin.Root != "" && !git.Intact(origin.Root)
	if !here && tree.GitDir == tree.CommonDir && origin.Root != "" && (gone || saved.IsAutomatic(ref)) {
		root = origin.Root
	}
	if root == "" {
		return proto.Errorf(proto.CodeInvalid, "a bare repository has no files to restore").WithHint("Change to one of its worktrees.")
	}
	rebuilt := gone && root == origin.Root
	if rebuilt {
		if err := rebuildWorktree(ctx, tree, origin); err != nil {
			return err
		}
	}
	if err := mayRewrite(ctx, root); err != nil {
		return err
	}
	restored, err := saved.Restore(ctx, root, ref, force)
	if err != nil {
		return err
	}
	words := "The worktree already holds that work."
	if len(restored.Files) > 0 {
		words = fmt.Sprintf("Restored %s: %s", display.Count(len(restored.Files), "file"), display.List(restored.Files))
	}
	if rebuilt {
		words = fmt.Sprintf("Rebuilt the worktree %s.\n%s", root, words)
	} else if root != tree.Root {
		words = fmt.Sprintf("In %s:\n%s", root, words)
	}
	if restored.Replaced != "" {
		words += "\nWhat was uncommitted before is saved. To bring it back:  baton saved restore --force " + restored.Replaced
		if root != tree.Root {
			words += " (in that worktree)"
		}
	}
	return a.print(struct {
		Ref      string   `json:"ref"`
		Worktree string   `json:"worktree"`
		Restored []string `json:"restored"`
		Replaced string   `json:"replaced,omitempty"`
	}{ref, root, restored.Files, restored.Replaced}, words)
}

// rebuildWorktree also has the broker set up and lock one of Baton's own.
func rebuildWorktree(ctx context.Context, tree project.Tree, origin saved.Origin) error {
	if err := git.Rebuild(ctx, tree, origin.Root, origin.Branch, origin.Head); err != nil {
		return err
	}
	// The work matters more than the set-up, which a later start repeats.
	_, _ = call(ctx, proto.OpWorktreeSetUp, proto.SetUpRequest{Path: origin.Root, Env: clients.Environ()})
	return nil
}

// mayRewrite asks the broker on behalf of a session. A person needs no leave,
// and so can restore work while the broker cannot start.
func mayRewrite(ctx context.Context, root string) error {
	session, err := callerIsSession(ctx)
	if session {
		_, err = call(ctx, proto.OpCheck, proto.EditRequest{Trees: []string{root}})
	} else if !proto.HasCode(err, proto.CodeRetired) {
		err = nil
	}
	return err
}
