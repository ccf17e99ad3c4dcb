// Package guard is the git pre-commit hook: the backstop for changes that no
// client hook saw. It describes what is staged and passes on the broker's
// answer. It holds no rules, and stops a commit for nothing but a refusal.
package guard

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// brokerTimeout is how long a broker that does not answer may delay a commit.
const brokerTimeout = 10 * time.Second

// Main judges the commit that git is about to make in the current directory, and
// returns the exit status: 0, or that of a refusal or a retired session.
func Main(stderr io.Writer) int {
	tree, err := project.Locate(".")
	if err != nil || tree.Root == "" || launch.IsOn(os.Getenv(hook.EnvOff)) {
		return 0
	}
	if enabled, _ := hook.Project(tree.Root); enabled != tree {
		return 0
	}
	ctx := context.Background()
	// For commit -a and commit PATH, git stages in an index of its own.
	staged, err := git.Staged(ctx, tree.Root, os.Getenv("GIT_INDEX_FILE"))
	var warnings []string
	if err == nil {
		if warnings, err = judge(ctx, tree, staged); err != nil && !proto.IsRefusal(err) {
			warnings, err = judgeByLastKnown(ctx, tree, staged, err)
		}
	}
	for _, warning := range warnings {
		fmt.Fprintf(stderr, "baton: warning: %s\n", display.Printable(warning))
	}
	if err == nil {
		return 0
	}
	if !proto.IsRefusal(err) {
		fmt.Fprintf(stderr, "baton: warning: this commit was not checked: %s\n", render.Error(err))
		return 0
	}
	fmt.Fprintf(stderr, "baton: the commit is refused: %s\n", render.Error(err))
	return proto.AsError(err).Code.ExitCode()
}

// judgeByLastKnown is for a broker that gave no verdict, for the reason that fault gives.
func judgeByLastKnown(ctx context.Context, tree project.Tree, staged []git.StagedChange, fault error) ([]string, error) {
	known, err := broker.OpenLastKnown(ctx, tree.Root, *connect.CommandOrigin(), nil)
	if err != nil {
		return nil, fault
	}
	const mostRead = 50
	changes, err := describe(ctx, tree.Root, staged, func(string) bool { return len(staged) <= mostRead })
	if err != nil {
		return nil, err
	}
	reply, err := known.Commit(proto.EditRequest{Trees: []string{tree.Root}, Changes: changes})
	return append(reply.Warnings, "this commit was checked only against the last known claims: "+render.Error(fault)), err
}

func judge(ctx context.Context, tree project.Tree, staged []git.StagedChange) (warnings []string, err error) {
	broker, err := withTimeout(ctx, func(ctx context.Context) (*client.Client, error) { return connect.Command(ctx, tree.Root) })
	if err != nil {
		// Whatever kept the broker from starting, it is no verdict on the commit.
		cause := *proto.AsError(err)
		cause.Code = proto.CodeUnavailable
		return nil, &cause
	}
	defer broker.Close()
	outlined, err := filesWithSymbolClaims(ctx, broker)
	if err != nil {
		return nil, err
	}
	changes, err := describe(ctx, tree.Root, staged, func(path string) bool {
		return slices.ContainsFunc(outlined, func(zone proto.Zone) bool { return claims.Covers(zone, path, true) })
	})
	if err != nil {
		return nil, err
	}
	// Even an empty commit changes the worktree.
	for _, request := range claims.SplitEdit(proto.EditRequest{Trees: []string{tree.Root}, Changes: changes}) {
		reply, err := call(ctx, broker, proto.OpCommit, request)
		for _, warning := range reply.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		if err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

func withTimeout[Result any](ctx context.Context, do func(context.Context) (Result, error)) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	result, err := do(ctx)
	if err != nil && ctx.Err() != nil {
		err = proto.Errorf(proto.CodeUnavailable, "no broker answered within %s", brokerTimeout).WithHint("Find out why:  baton doctor")
	}
	return result, err
}

func call[Request, Reply any](ctx context.Context, broker *client.Client, op proto.Op[Request, Reply], request Request) (Reply, error) {
	return withTimeout(ctx, func(ctx context.Context) (Reply, error) { return client.Call(ctx, broker, op, request) })
}

// describe adds contents only where a symbol is claimed: only there do they change the answer.
func describe(ctx context.Context, root string, staged []git.StagedChange, bySymbol func(path string) bool) ([]proto.Change, error) {
	changes := make([]proto.Change, len(staged))
	for i, file := range staged {
		changes[i] = proto.Change{Path: file.Path, Resolution: file.Resolution}
		if !bySymbol(file.Path) {
			continue
		}
		before, after, err := file.Contents(ctx, root)
		if err != nil {
			return nil, err
		}
		if after != nil && len(before)+len(after) <= claims.MaxEditText && utf8.Valid(before) && utf8.Valid(after) {
			changes[i].Before, changes[i].After = new(string(before)), new(string(after))
		}
	}
	return changes, nil
}

func filesWithSymbolClaims(ctx context.Context, broker *client.Client) ([]proto.Zone, error) {
	var files []proto.Zone
	for request := (proto.StatusRequest{}); ; {
		status, err := call(ctx, broker, proto.OpStatus, request)
		if err != nil {
			return nil, err
		}
		for _, claim := range status.Claims {
			if path, symbol, _ := claims.Split(claim.Zone); symbol != "" {
				files = append(files, claims.Literal(path))
			}
		}
		if request.ClaimsFrom = status.NextClaims; request.ClaimsFrom == 0 {
			slices.Sort(files)
			return slices.Compact(files), nil
		}
	}
}
