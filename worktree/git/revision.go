package git

import (
	"bufio"
	"bytes"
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

// BranchPrefix begins the ref of every branch.
const BranchPrefix = "refs/heads/"

// Head returns the commit that tree has checked out, or "" before the first.
// It starts git only if the refs are not kept in plain files.
func Head(tree project.Tree) proto.CommitID {
	if id, known := readRef(tree, "HEAD"); known {
		return id
	}
	id, _ := NewCommand(tree.GitDir, "--git-dir=.", "rev-parse", "--quiet", "--verify", "HEAD").Line(context.Background())
	return proto.CommitID(id)
}

// readRef reads HEAD or a full ref from git's files. If known is false, only
// git can tell.
func readRef(tree project.Tree, ref string) (id proto.CommitID, known bool) {
	if Exists(filepath.Join(tree.CommonDir, "reftable")) {
		return "", false
	}
	const longestChain = 5
	for range longestChain {
		file := filepath.Join(tree.CommonDir, ref)
		if ref == "HEAD" {
			file = filepath.Join(tree.GitDir, ref)
		} else if !ValidRef(ref) {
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

// RefValue returns what a full ref names, or "" if there is no such ref.
func RefValue(ctx context.Context, tree project.Tree, ref string) (proto.CommitID, error) {
	if !ValidRef(ref) {
		return "", nil
	}
	if id, known := readRef(tree, ref); known {
		return id, nil
	}
	return Resolve(ctx, FolderOf(tree), ref)
}

// ValidRef applies the rules of git check-ref-format to a full ref.
func ValidRef(ref string) bool {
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

// Resolve returns the commit that rev names, or "" if it names none.
func Resolve(ctx context.Context, dir, rev string) (proto.CommitID, error) {
	id, err := NewCommand(dir, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}").Line(ctx)
	if saidNo(err) || err == nil && !isObjectID(id) {
		return "", nil
	}
	return proto.CommitID(id), err
}

// resolveBase is Resolve for a name that must exist. A branch outranks a tag
// of the same name, and needs no process.
func resolveBase(ctx context.Context, tree project.Tree, name string) (proto.CommitID, error) {
	id, err := RefValue(ctx, tree, BranchPrefix+name)
	if id == "" && err == nil {
		id, err = Resolve(ctx, FolderOf(tree), name)
	}
	if id == "" && err == nil {
		err = proto.Errorf(proto.CodeNotFound, "there is no branch or commit %q", name).
			WithHint("List the branches:  git branch --all")
	}
	return id, err
}

// CommitExists reports whether rev names a commit.
func CommitExists(ctx context.Context, dir, rev string) bool {
	id, err := Resolve(ctx, dir, rev)
	return id != "" && err == nil
}

// Show returns a file's content at rev, or in the index if rev is "". It
// returns nil, nil if there is no such file or no such revision.
func Show(ctx context.Context, dir, rev, path string) ([]byte, error) {
	if rev == "" {
		rev = ":0"
	}
	out, err := NewCommand(dir, "cat-file", "--batch", "-z").WithRecords([]string{rev + ":" + path}).Output(ctx)
	if err != nil {
		return nil, err
	}
	header, content, _ := bytes.Cut(out, []byte("\n"))
	if size, ok := BlobSize(string(header)); ok && size <= int64(len(content)) {
		return content[:size], nil
	}
	return nil, nil
}

// BlobSize reads a header of git cat-file --batch.
func BlobSize(header string) (int64, bool) {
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
	out, err := NewCommand(dir, "rev-list", "--left-right", "--boundary", string(base+"..."+head), "--").Line(ctx)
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
		out, err = NewCommand(dir, "merge-base", string(base), string(head)).Line(ctx)
		d.mergeBase = proto.CommitID(out)
	}
	return d, err
}

func countCommits(ctx context.Context, dir string, revs ...string) (int, error) {
	out, err := NewCommand(dir, append(append([]string{"rev-list", "--count"}, revs...), "--")...).Line(ctx)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// MainHead is the Head of the main checkout, from any worktree of its repository.
func MainHead(tree project.Tree) proto.CommitID {
	return Head(project.Tree{GitDir: tree.CommonDir, CommonDir: tree.CommonDir})
}
