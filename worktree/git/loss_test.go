package git_test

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
			random, r := rand.New(rand.NewPCG(seed, 1)), newRepo(t)
			r.write(".gitignore", "*.db\nnode_modules\n", "a", "0", "b", "1")
			r.git("add", "-A")
			r.git("commit", "-m", "Start")
			tree := r.worktree("work")
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			for range 12 {
				file := pick("a", "b", "c")
				switch pick("write", "write", "delete", "rename", "chmod", "stage", "commit", "save", "save", "reset", "ignored") {
				case "write":
					tree.write(file, pick("0", "1", "2"))
				case "delete":
					_ = os.Remove(tree.path(file))
				case "rename":
					_ = os.Rename(tree.path(file), tree.path(pick("a", "b", "c")))
				case "chmod":
					_ = os.Chmod(tree.path(file), 0o755)
				case "stage":
					tree.git("add", "-A")
				case "commit":
					tree.git("add", "-A")
					tree.git("commit", "--allow-empty", "-m", "Work")
				case "save":
					_, err := git.Save(t.Context(), tree.root, git.SavedRef("work", pick("1", "2", "3")), noon)
					require.NoError(t, err)
				case "reset":
					tree.git("reset", "--hard", pick("HEAD", "main"))
				case "ignored":
					tree.write(pick("results.db", "node_modules/x", "node_modules/y"), "ignored")
				}
			}
			if pick("land", "land", "leave") == "land" {
				tree.git("add", "-A")
				tree.git("commit", "--allow-empty", "-m", "The rest")
				r.git("merge", "work")
			}
			before := fileStates(r, tree)

			reasons, err := git.RemovalBlockers(t.Context(), tree.root, "main", []string{"node_modules"})
			require.NoError(t, err)
			if len(reasons) == 0 {
				require.NoError(t, git.Remove(t.Context(), r.root, r.list()[1], true))
				removed.Add(1)
			}
			main, err := project.Locate(r.root)
			require.NoError(t, err)
			reply, err := git.PruneSaved(t.Context(), main, git.Pruning{Duplicates: seed%2 == 0})
			require.NoError(t, err)
			pruned.Add(int32(len(reply.Removed)))
			assert.Subset(t, fileStates(r, tree), before)
		})
	}
}

// fileStates lists what each path is, or that it is absent, in any commit of any ref, and in the worktree.
func fileStates(r, tree repo) []string {
	var states []string
	add := func(listing string) {
		for _, path := range []string{"a", "b", "c", "results.db"} {
			line := regexp.MustCompile(`(?m)^(\d+) (?:blob )?(\w+).*\t` + path + `$`).FindStringSubmatch(listing)
			states = append(states, fmt.Sprint(path, line[min(1, len(line)):]))
		}
	}
	for commit := range strings.FieldsSeq(r.git("rev-list", "--all")) {
		add(r.git("ls-tree", commit))
	}
	if _, err := os.Stat(tree.root); err == nil {
		add(tree.git("ls-files", "--stage"))
		listing := ""
		for _, path := range []string{"a", "b", "c", "results.db"} {
			if info, err := os.Stat(tree.path(path)); err == nil {
				listing += fmt.Sprintf("100%o %s\t%s\n", info.Mode()&0o100*0o111/0o100|0o644, tree.git("hash-object", path), path)
			}
		}
		add(listing)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

func TestAFailedSaveLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("new.txt", "work")
	r.git("repack", "-adq")
	// Git cannot read this setting once it writes objects.
	r.git("config", "pack.indexVersion", "9")
	before := r.git("count-objects", "-v")
	_, err := git.Save(t.Context(), r.root, savedRef, noon)
	require.Error(t, err)
	assert.Equal(t, before, r.git("count-objects", "-v"))
	left, _ := fs.Glob(os.DirFS(r.root), ".git/objects/tmp*")
	crashes, _ := fs.Glob(os.DirFS(r.root), ".git/fast_import*")
	assert.Empty(t, append(left, crashes...))
}
