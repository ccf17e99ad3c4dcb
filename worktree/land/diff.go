package land

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// DiffOptions say what of an agent's work to show.
type DiffOptions struct {
	Stat  bool
	Paths []string
}

// withDiff gives run the git diff of an agent's work. What is uncommitted is put in a commit
// that lasts only for that call, so no index and no object of the repository changes.
func withDiff(ctx context.Context, dir string, work proto.AgentWork, options DiffOptions, flags []string, run func(context.Context, git.Command) error) error {
	ctx, discard, err := git.WithScratch(ctx, dir)
	if err != nil {
		return err
	}
	defer discard()
	until := cmp.Or(work.Saved, work.Head)
	if work.Worktree != "" {
		survey, err := git.Inspect(ctx, work.Worktree, "")
		if err == nil {
			until, err = git.Snapshot(ctx, work.Worktree, survey)
		}
		if dir = work.Worktree; err != nil {
			return err
		}
	}
	if options.Stat {
		flags = append(flags, "--stat")
	}
	from := git.OrEmptyTree(string(work.From), string(until))
	return run(ctx, git.NewCommand(dir, slices.Concat([]string{"diff"}, flags, []string{from, string(until), "--"}, options.Paths)...))
}

// Diff gives at most limit bytes of an agent's work as text, and says whether there is more.
func Diff(ctx context.Context, dir string, work proto.AgentWork, options DiffOptions, limit int) (text string, cut bool, err error) {
	err = withDiff(ctx, dir, work, options, []string{"--no-ext-diff", "--no-textconv", "--no-color"}, func(ctx context.Context, diff git.Command) error {
		return diff.Stream(ctx, func(output *bufio.Reader) error {
			kept, err := io.ReadAll(io.LimitReader(output, int64(limit)))
			rest, _ := io.Copy(io.Discard, output)
			text, cut = strings.ToValidUTF8(string(kept), "�"), rest > 0
			return err
		})
	})
	return text, cut, err
}

// Show has git print an agent's work as it would for the user, with their pager and colours.
func Show(ctx context.Context, dir string, work proto.AgentWork, options DiffOptions, env []string, in io.Reader, out, errOut io.Writer) error {
	return withDiff(ctx, dir, work, options, nil, func(ctx context.Context, diff git.Command) error {
		return diff.AsUser(env).Attach(ctx, in, out, errOut)
	})
}
