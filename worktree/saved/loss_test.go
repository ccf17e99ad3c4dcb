package saved_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
	"github.com/baton/baton/worktree/saved"
)

// TestCleaningUpLosesNoFileState does random work in a worktree, saving some of it,
// and then every kind of clean-up. The oracle reads whole trees, and shares no code with that.
func TestCleaningUpLosesNoFileState(t *testing.T) {
	t.Parallel()
	var removed, pruned atomic.Int32
	t.Cleanup(func() { assert.Positive(t, removed.Load()*pruned.Load(), "some clean-up must have happened") })
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, r := rand.New(rand.NewPCG(seed, 1)), gittest.NewRepo(t)
			r.Write(".gitignore", "*.db\nnode_modules\n", "a", "0", "b", "1")
			r.Git("add", "-A")
			r.Git("commit", "-m", "Start")
			tree := r.Worktree("work")
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			for range 12 {
				file := pick("a", "b", "c")
				switch pick("write", "write", "delete", "rename", "chmod", "stage", "commit", "save", "save", "reset", "ignored") {
				case "write":
					tree.Write(file, pick("0", "1", "2"))
				case "delete":
					_ = os.Remove(tree.Path(file))
				case "rename":
					_ = os.Rename(tree.Path(file), tree.Path(pick("a", "b", "c")))
				case "chmod":
					_ = os.Chmod(tree.Path(file), 0o755)
				case "stage":
					tree.Git("add", "-A")
				case "commit":
					tree.Git("add", "-A")
					tree.Git("commit", "--allow-empty", "-m", "Work")
				case "save":
					_, err := saved.Save(t.Context(), tree.Root, saved.Ref("work", pick("1", "2", "3")), gittest.Noon)
					require.NoError(t, err)
				case "reset":
					tree.Git("reset", "--hard", pick("HEAD", "main"))
				case "ignored":
					tree.Write(pick("results.db", "node_modules/x", "node_modules/y"), "ignored")
				}
			}
			if pick("land", "land", "leave") == "land" {
				tree.Git("add", "-A")
				tree.Git("commit", "--allow-empty", "-m", "The rest")
				r.Git("merge", "work")
			}
			before := fileStates(r, tree)

			reasons, err := git.RemovalBlockers(t.Context(), tree.Root, "main", []string{"node_modules"})
			require.NoError(t, err)
			if len(reasons) == 0 {
				require.NoError(t, git.Remove(t.Context(), r.Root, r.List()[1], true))
				removed.Add(1)
			}
			main, err := project.Locate(r.Root)
			require.NoError(t, err)
			reply, err := saved.Prune(t.Context(), main, saved.Pruning{Duplicates: seed%2 == 0})
			require.NoError(t, err)
			pruned.Add(int32(len(reply.Removed)))
			assert.Subset(t, fileStates(r, tree), before)
		})
	}
}

// fileStates lists what each path is, or that it is absent, in any commit of any ref, and in the worktree.
func fileStates(r, tree gittest.Repo) []string {
	var states []string
	add := func(listing string) {
		for _, path := range []string{"a", "b", "c", "results.db"} {
			line := regexp.MustCompile(`(?m)^(\d+) (?:blob )?(\w+).*\t` + path + `$`).FindStringSubmatch(listing)
			states = append(states, fmt.Sprint(path, line[min(1, len(line)):]))
		}
	}
	for commit := range strings.FieldsSeq(r.Git("rev-list", "--all")) {
		add(r.Git("ls-tree", commit))
	}
	if _, err := os.Stat(tree.Root); err == nil {
		add(tree.Git("ls-files", "--stage"))
		listing := ""
		for _, path := range []string{"a", "b", "c", "results.db"} {
			if info, err := os.Stat(tree.Path(path)); err == nil {
				listing += fmt.Sprintf("100%o %s\t%s\n", info.Mode()&0o100*0o111/0o100|0o644, tree.Git("hash-object", path), path)
			}
		}
		add(listing)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

func TestAFailedSaveLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Write("new.txt", "work")
	r.Git("repack", "-adq")
	// Git cannot read this setting once it writes objects.
	r.Git("config", "pack.indexVersion", "9")
	before := r.Git("count-objects", "-v")
	_, err := saved.Save(t.Context(), r.Root, gittest.SavedRef, gittest.Noon)
	require.Error(t, err)
	assert.Equal(t, before, r.Git("count-objects", "-v"))
	left, _ := fs.Glob(os.DirFS(r.Root), ".git/objects/tmp*")
	crashes, _ := fs.Glob(os.DirFS(r.Root), ".git/fast_import*")
	assert.Empty(t, append(left, crashes...))
}
