package saved

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

const saveSubject = "Uncommitted work saved by Baton"

// saveCommit is one save. Its parents are the head (if there was one), the
// index, and the save before it (if any).
type saveCommit struct {
	work, head, index, previous proto.CommitID
	at                          time.Time
	digest                      string
	// worktree is relative to the main checkout, and copies names its copyFolder.
	worktree, branch, copies string
	// Skipped paths have no saved working file, and conflicted ones no index entry.
	// A filtered one is stored as its clean filter gave it.
	skipped, conflicted, filtered map[string]bool
	copied                        map[string]git.Mode
	// committedIDs are the blobs that git add would have made, where those are others.
	committedIDs map[string]string
}

// commitRecord is a commit in commitFormat.
type commitRecord struct {
	id      proto.CommitID
	tree    string
	at      time.Time
	parents []proto.CommitID
	message string
}

const commitFormat = "--format=%H %T %ct %P%n%B"

func parseCommit(record string) commitRecord {
	header, message, _ := strings.Cut(record, "\n")
	f := strings.Fields(header)
	if len(f) < 3 {
		return commitRecord{}
	}
	seconds, _ := strconv.ParseInt(f[2], 10, 64)
	c := commitRecord{id: proto.CommitID(f[0]), tree: f[1], at: time.Unix(seconds, 0).UTC(), message: message}
	for _, parent := range f[3:] {
		c.parents = append(c.parents, proto.CommitID(parent))
	}
	return c
}

// readSave fails with CodeInvalid on a commit that is no save.
func readSave(ctx context.Context, dir, id string) (saveCommit, error) {
	out, err := git.NewCommand(dir, "rev-list", "--no-commit-header", "--max-count=1", commitFormat, id, "--").Line(ctx)
	if err != nil {
		return saveCommit{}, err
	}
	saved, ok := parseSave(parseCommit(out))
	if !ok {
		return saveCommit{}, proto.Errorf(proto.CodeInvalid, "%.12s is not work that Baton saved", id).
			WithHint("List the saved work:  baton saved list")
	}
	return saved, nil
}

func parseSave(commit commitRecord) (c saveCommit, ok bool) {
	c = saveCommit{
		work: commit.id, at: commit.at, skipped: map[string]bool{}, conflicted: map[string]bool{}, filtered: map[string]bool{},
		copied: map[string]git.Mode{}, committedIDs: map[string]string{},
	}
	parents := commit.parents
	for line := range strings.SplitSeq(commit.message, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		key, detail, _ := strings.Cut(key, " ")
		text, _ := strconv.Unquote(value)
		switch key {
		case "Head":
			if value != "none" && len(parents) > 0 {
				c.head, parents = parents[0], parents[1:]
			}
		case "Digest":
			c.digest = value
		case "Worktree":
			c.worktree = text
		case "Branch":
			c.branch = text
		case "Copies":
			c.copies = value
		case "Skipped":
			c.skipped[text] = true
		case "Conflicted":
			c.conflicted[text] = true
		case "Filtered":
			c.filtered[text] = true
		case "Copied":
			c.copied[text] = git.Mode(detail)
		case "Committed":
			c.committedIDs[text] = detail
		}
	}
	if !strings.HasPrefix(commit.message, saveSubject+"\n") || len(parents) == 0 {
		return saveCommit{}, false
	}
	c.index = parents[0]
	if len(parents) > 1 {
		c.previous = parents[1]
	}
	return c, true
}

// changes compares the saved working files and the saved index with the head.
func (c saveCommit) changes(ctx context.Context, dir string) (work, staged []git.Difference, err error) {
	if work, err = git.DiffTrees(ctx, dir, c.head, c.work); err == nil {
		staged, err = git.DiffTrees(ctx, dir, c.head, c.index)
	}
	return work, staged, err
}

// states lists what a save holds, given how its two commits differ from another.
func (c saveCommit) states(tree project.Tree, work, staged []git.Difference) []fileState {
	var states []fileState
	for _, d := range work {
		d.To.ID = cmp.Or(c.committedIDs[d.Path], d.To.ID)
		states = append(states, fileState{d.Path, d.To})
	}
	for _, d := range staged {
		states = append(states, fileState{d.Path, d.To})
	}
	for rel, kind := range c.copied {
		if content, err := os.ReadFile(copyFolder{tree, c.copies}.path(rel)); err == nil && !c.filtered[rel] {
			states = append(states, fileState{rel, git.Version{Mode: kind, ID: git.BlobID(string(c.work), content)}})
		}
	}
	return states
}

// Origin is where work was saved.
type Origin struct {
	// Root is empty for a save that does not say.
	Root, Branch string
	Head, Commit proto.CommitID
	Files        []string
}

// OriginOf reads the origin of the save at ref.
func OriginOf(ctx context.Context, tree project.Tree, ref string) (Origin, error) {
	saved, err := findSave(ctx, git.FolderOf(tree), ref)
	if err != nil {
		return Origin{}, err
	}
	work, staged, err := saved.changes(ctx, git.FolderOf(tree))
	origin := Origin{Branch: saved.branch, Head: saved.head, Commit: saved.work, Files: saved.files(work, staged)}
	if saved.worktree != "" {
		origin.Root = filepath.Join(git.CheckoutOf(tree.CommonDir), saved.worktree)
	}
	return origin, err
}

func (c saveCommit) files(work, staged []git.Difference) []string {
	return git.Union(git.PathsOf(work), git.PathsOf(staged), slices.Collect(maps.Keys(c.copied)))
}

// findSave reads the save that a ref or a commit's id names.
func findSave(ctx context.Context, dir, ref string) (saveCommit, error) {
	id, err := git.Resolve(ctx, dir, ref)
	if err != nil {
		return saveCommit{}, err
	} else if id == "" {
		return saveCommit{}, nothingSaved(ref)
	}
	return readSave(ctx, dir, string(id))
}
