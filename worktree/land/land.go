// Package land shows work, merges it, has the merge checked, and moves a branch to it.
// It is the one way in which Baton lands work, for a person and for a crew.
// It knows nothing of agents' sessions or of the broker.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

// Workspace is a scratch worktree that is set up as an agent's is.
type Workspace interface {
	// Open makes it afresh at a commit. If its set-up fails, the proof says how.
	Open(ctx context.Context, commit proto.CommitID) (root string, failed *proto.Proof, err error)
	// Check runs a command in it, and leaves none of its processes behind.
	Check(ctx context.Context, command string, commit proto.CommitID) (proto.Proof, error)
	Close(ctx context.Context)
}

// Job is the merge of one commit onto the end of a branch.
type Job struct {
	Dir       string
	Tip, Head proto.CommitID
	// Squashed is the part of Head that an earlier squash has brought onto Tip, if any.
	Squashed proto.CommitID
	Message  string
	Squash   bool
	// Check may be empty.
	Check string
	// UserEnv has git merge as the user would, with hooks and signing. Without it the merge is Baton's own.
	UserEnv []string
	// Checking is called before the check runs.
	Checking func()
}

// Result has Merged only if the merge may land. Otherwise another field says why not.
type Result struct {
	Merged    proto.CommitID
	Conflicts []string
	// Rejection is what a hook printed.
	Rejection string
	Proof     *proto.Proof
}

// Merge makes and checks a merge, and moves nothing.
func Merge(ctx context.Context, scratch Workspace, job Job) (result Result, err error) {
	onto := job.Tip
	if job.Squashed != "" {
		if onto, err = git.Graft(ctx, job.Dir, job.Tip, job.Squashed); err != nil {
			return Result{}, err
		}
	}
	merged, conflicts, err := git.MergeCommit(ctx, job.Dir, onto, job.Head, job.Message)
	if err != nil || len(conflicts) > 0 && job.UserEnv == nil {
		return Result{Conflicts: conflicts}, err
	}
	defer scratch.Close(context.WithoutCancel(ctx))
	// The set-up must see the merged files, which may name other dependencies.
	root, failed, err := scratch.Open(ctx, cmp.Or(merged, job.Tip))
	if err != nil || failed != nil {
		return Result{Proof: failed}, err
	}
	if job.UserEnv != nil {
		if result, err = mergeAsUser(ctx, root, onto, job); err != nil || result.Merged == "" {
			return result, err
		}
		merged = result.Merged
	}
	if job.Check == "" {
		return Result{Merged: merged}, nil
	}
	job.Checking()
	proof, err := scratch.Check(ctx, job.Check, merged)
	if err != nil || !proof.Passed() {
		merged = ""
	}
	return Result{Merged: merged, Proof: &proof}, err
}

func mergeAsUser(ctx context.Context, root string, onto proto.CommitID, job Job) (Result, error) {
	user := func(args ...string) error { return git.NewCommand(root, args...).AsUser(job.UserEnv).Run(ctx) }
	if err := cmp.Or(user("var", "GIT_COMMITTER_IDENT"), git.NewCommand(root, "checkout", "--quiet", "--force", "--detach", string(onto)).Run(ctx)); err != nil {
		return Result{}, err
	}
	// Only a commit of its own lets a graft give way to the real tip.
	merge, commits := []string{"--no-ff", "--no-squash", "--no-commit"}, true
	if job.Squash {
		merge, job.Message = []string{"--ff", "--squash"}, fmt.Sprintf("%s\n\n%s%s", strings.TrimSpace(job.Message), git.SquashTrailer, job.Head)
	} else if onto == job.Tip {
		merge, commits = []string{"--no-ff", "--no-squash", "--commit", "--no-edit", "-m", job.Message}, false
	}
	err := user(slices.Concat([]string{"merge", "--quiet"}, merge, []string{string(job.Head)})...)
	if err == nil && commits {
		if err = git.NewCommand(root, "update-ref", "--no-deref", "HEAD", string(job.Tip)).Run(ctx); err == nil {
			err = user("commit", "--quiet", "--allow-empty", "-m", job.Message)
		}
	}
	switch conflicts := git.InConflict(ctx, root); {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case len(conflicts) > 0:
		return Result{Conflicts: conflicts}, nil
	case git.Died(err):
		// Git's own trouble, such as a key that does not sign, is not the work's.
		return Result{}, err
	case err != nil:
		return Result{Rejection: err.Error()}, nil
	}
	merged, err := git.Resolve(ctx, root, "HEAD")
	if err != nil {
		return Result{}, err
	}
	// The check is of the commit, and not of what a hook has left beside it.
	return Result{Merged: merged}, git.NewCommand(root, "reset", "--quiet", "--hard").Run(ctx)
}

// CleanHead returns a worktree's commit, or why that does not stand for the work in it.
func CleanHead(ctx context.Context, root string) (head proto.CommitID, unfit string) {
	tree, err := project.Locate(root)
	if err != nil || tree.Root != root {
		return "", root + " is no longer a worktree"
	}
	dirty, err := git.Dirty(ctx, root)
	if err != nil {
		return "", err.Error()
	}
	if len(dirty) > 0 {
		return "", "there is uncommitted work in " + display.List(dirty)
	}
	if operation := git.Operation(tree.GitDir); operation != "" {
		return "", "a " + operation + " is under way"
	}
	if head = git.Head(tree); head == "" {
		return "", "nothing is committed"
	}
	return head, ""
}

// Recover completes a move of a branch that a kill cut short. That commit had passed its check.
func Recover(ctx context.Context, dir, branch string) error {
	root, err := git.CheckoutWith(ctx, dir, branch)
	if root == "" {
		return err
	}
	return saved.FinishFastForward(ctx, root)
}

// InTheWay refuses a change to these files, if the branch's worktree has uncommitted work in any, or is in the middle of something.
func InTheWay(ctx context.Context, dir, branch string, files []string) error {
	root, err := git.CheckoutWith(ctx, dir, branch)
	if root == "" {
		return err
	}
	tree, status, err := git.StatusAt(ctx, root)
	if err != nil {
		return err
	}
	if operation := git.Operation(tree.GitDir); operation != "" {
		return proto.Errorf(proto.CodeRefused, "a %s is under way in %s", operation, root).WithHint("Finish it, then land again.")
	}
	dirty := slices.DeleteFunc(status.AllPaths(), func(path string) bool { return !slices.Contains(files, path) })
	if len(dirty) > 0 {
		return proto.Errorf(proto.CodeRefused, "it would overwrite your uncommitted %s in %s", display.List(dirty), root).WithHint("Commit or stash that, then land again.")
	}
	return nil
}

// ErrMoved means that the branch is no longer where the merge began.
var ErrMoved = errors.New("the branch has moved")

// Move sets a branch from one commit to a later one, and brings along the worktree that has it checked out.
func Move(ctx context.Context, dir, branch string, from, to proto.CommitID, userEnv []string) error {
	tip, err := git.Tip(ctx, dir, branch)
	if err != nil || tip != from {
		return cmp.Or(err, ErrMoved)
	}
	root, err := git.CheckoutWith(ctx, dir, branch)
	if err != nil {
		return err
	} else if root == "" {
		return git.MoveBranch(ctx, dir, branch, from, to)
	}
	if err := git.FastForward(ctx, root, to, userEnv); err != nil {
		return proto.Errorf(proto.CodeRefused, "%s was not moved: %v", branch, err).WithHint("Put that right in %s, then land again.", root)
	}
	return nil
}
