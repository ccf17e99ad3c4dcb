package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

const branchPrefix = "refs/heads/"

// Head returns the commit that tree has checked out, or "" before the first.
// It starts git only if the refs are not kept in plain files.
func Head(tree project.Tree) proto.CommitID {
	if id, known := readRef(tree, "HEAD"); known {
		return id
	}
	id, _ := newCommand(tree.GitDir, "--git-dir=.", "rev-parse", "--quiet", "--verify", "HEAD").line(context.Background())
	return proto.CommitID(id)
}

// readRef reads HEAD or a full ref from git's files. If known is false, only
// git can tell.
func readRef(tree project.Tree, ref string) (id proto.CommitID, known bool) {
	if exists(filepath.Join(tree.CommonDir, "reftable")) {
		return "", false
	}
	const longestChain = 5
	for range longestChain {
		file := filepath.Join(tree.CommonDir, ref)
		if ref == "HEAD" {
			file = filepath.Join(tree.GitDir, ref)
		} else if !validRef(ref) {
			return "", false
		}
		content, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) && ref != "HEAD" {
			return readPackedRef(tree.CommonDir, ref)
		}
		value := strings.TrimSpace(string(content))
		next, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			return proto.CommitID(value), isObjectID(value)
		}
		ref = next
	}
	return "", false
}

func readPackedRef(commonDir, ref string) (id proto.CommitID, known bool) {
	file, err := os.Open(filepath.Join(commonDir, "packed-refs"))
	if err != nil {
		return "", errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if value, name, _ := bytes.Cut(lines.Bytes(), []byte(" ")); string(name) == ref {
			return proto.CommitID(value), isObjectID(string(value))
		}
	}
	return "", lines.Err() == nil
}

// refValue returns what a full ref names, or "" if there is no such ref.
func refValue(ctx context.Context, tree project.Tree, ref string) (proto.CommitID, error) {
	if !validRef(ref) {
		return "", nil
	}
	if id, known := readRef(tree, ref); known {
		return id, nil
	}
	return resolve(ctx, folderOf(tree), ref)
}

// validRef applies the rules of git check-ref-format to a full ref.
func validRef(ref string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	for part := range strings.SplitSeq(ref, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return strings.HasPrefix(ref, "refs/") && !strings.ContainsFunc(ref, forbidden) &&
		!strings.Contains(ref, "..") && !strings.Contains(ref, "@{") && !strings.HasSuffix(ref, ".")
}

func isObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// resolve returns the commit that rev names, or "" if it names none.
func resolve(ctx context.Context, dir, rev string) (proto.CommitID, error) {
	id, err := newCommand(dir, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}").line(ctx)
	if saidNo(err) || err == nil && !isObjectID(id) {
		return "", nil
	}
	return proto.CommitID(id), err
}

// resolveBase is resolve for a name that must exist. A branch outranks a tag
// of the same name, and needs no process.
func resolveBase(ctx context.Context, tree project.Tree, name string) (proto.CommitID, error) {
	id, err := refValue(ctx, tree, branchPrefix+name)
	if id == "" && err == nil {
		id, err = resolve(ctx, folderOf(tree), name)
	}
	if id == "" && err == nil {
		err = proto.Errorf(proto.CodeNotFound, "there is no branch or commit %q", name).
			WithHint("List the branches:  git branch --all")
	}
	return id, err
}

// CommitExists reports whether rev names a commit.
func CommitExists(ctx context.Context, dir, rev string) bool {
	id, err := resolve(ctx, dir, rev)
	return id != "" && err == nil
}

// Show returns a file's content at rev, or in the index if rev is "". It
// returns nil, nil if there is no such file or no such revision.
func Show(ctx context.Context, dir, rev, path string) ([]byte, error) {
	if rev == "" {
		rev = ":0"
	}
	out, err := newCommand(dir, "cat-file", "--batch", "-z").withRecords([]string{rev + ":" + path}).output(ctx)
	if err != nil {
		return nil, err
	}
	header, content, _ := bytes.Cut(out, []byte("\n"))
	if size, ok := blobSize(string(header)); ok && size <= int64(len(content)) {
		return content[:size], nil
	}
	return nil, nil
}

// blobSize reads a header of git cat-file --batch.
func blobSize(header string) (int64, bool) {
	fields := strings.Fields(header)
	if len(fields) != 3 || !isObjectID(fields[0]) || fields[1] != "blob" {
		return 0, false
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return size, err == nil
}

// divergence is how two commits stand to each other.
type divergence struct {
	// mergeBase is empty if they share no history.
	mergeBase     proto.CommitID
	ahead, behind int
}

// diverge compares head with base. Either may be "", for no commit.
func diverge(ctx context.Context, dir string, base, head proto.CommitID) (divergence, error) {
	if base == head {
		return divergence{mergeBase: head}, nil
	}
	if base == "" || head == "" {
		count, err := countCommits(ctx, dir, string(base+head))
		if base == "" {
			return divergence{ahead: count}, err
		}
		return divergence{behind: count}, err
	}
	out, err := newCommand(dir, "rev-list", "--left-right", "--boundary", string(base+"..."+head), "--").line(ctx)
	if err != nil {
		return divergence{}, err
	}
	var d divergence
	var shared []proto.CommitID
	for line := range strings.FieldsSeq(out) {
		switch line[0] {
		case '<':
			d.behind++
		case '>':
			d.ahead++
		default:
			shared = append(shared, proto.CommitID(line[1:]))
		}
	}
	switch {
	case d.ahead == 0:
		d.mergeBase = head
	case d.behind == 0:
		d.mergeBase = base
	case len(shared) == 1:
		d.mergeBase = shared[0]
	case len(shared) > 1:
		out, err = newCommand(dir, "merge-base", string(base), string(head)).line(ctx)
		d.mergeBase = proto.CommitID(out)
	}
	return d, err
}

func countCommits(ctx context.Context, dir string, revs ...string) (int, error) {
	out, err := newCommand(dir, append(append([]string{"rev-list", "--count"}, revs...), "--")...).line(ctx)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// worktreeAt locates the worktree whose top is root. It never settles for an
// enclosing one, as git would once the worktree is gone.
func worktreeAt(root string) (project.Tree, error) {
	tree, err := project.Locate(root)
	if err != nil {
		return tree, err
	}
	if resolved, err := project.Resolve(root); err != nil || resolved != tree.Root {
		return tree, proto.Errorf(proto.CodeNotFound, "%s is not the top of a worktree", root).
			WithHint("List the worktrees:  git worktree list")
	}
	return tree, nil
}

// folderOf is where git is run for tree. Its files come first, because git can
// be set not to work from inside a repository's own folder.
func folderOf(tree project.Tree) string { return cmp.Or(tree.Root, tree.GitDir) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
