package git

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

const (
	ownRefs   = "refs/baton/"
	savedRefs = ownRefs + "saved/"
)

func checkOwnRef(ref string) error {
	if !strings.HasPrefix(ref, ownRefs) || !validRef(ref) {
		return proto.Errorf(proto.CodeInvalid, "%q is not a ref under %s", ref, ownRefs).
			WithHint("List the saved work:  baton saved list")
	}
	return nil
}

// Save keeps a worktree's uncommitted work at ref, a full ref under refs/baton/.
// It returns nil for a clean tree, whose ref it leaves alone, and writes nothing
// if ref holds this work already. For replace, see Gathering.
func Save(ctx context.Context, root, ref string, replace bool, now time.Time) (*proto.SavedWork, error) {
	tree, err := worktreeAt(root)
	if err != nil {
		return nil, err
	}
	s, err := readStatus(ctx, root)
	if err != nil || len(s.changes) == 0 {
		return nil, err
	}
	return save(ctx, tree, s, ref, replace, now)
}

// save keeps the uncommitted work at ref. It goes through git fast-import,
// which takes raw bytes, needs no index, and costs what the change costs
// however large the repository is. That command also refuses to move the ref
// unless its present commit stays reachable.
func save(ctx context.Context, tree project.Tree, s status, ref string, replace bool, now time.Time) (*proto.SavedWork, error) {
	if err := checkOwnRef(ref); err != nil {
		return nil, err
	}
	previous, err := refValue(ctx, tree, ref)
	if err != nil {
		return nil, err
	}
	if previous != "" {
		old, err := readSave(ctx, tree.Root, string(previous))
		if err != nil && !proto.HasCode(err, proto.CodeInvalid) {
			return nil, err
		}
		if files := readFiles(tree.Root, s, io.Discard); files.digest == old.digest {
			return &proto.SavedWork{Ref: ref, Commit: previous, Skipped: files.skipped}, nil
		}
	}

	if replace {
		previous = ""
	}
	reader, writer := io.Pipe()
	written := make(chan savedFiles)
	go func() {
		stream := bufio.NewWriter(writer)
		files := readFiles(tree.Root, s, stream)
		writeCommits(stream, ref, s, files, previous, now)
		writer.CloseWithError(stream.Flush())
		written <- files
	}()
	importer := git(tree.Root, "fast-import", "--quiet", "--done").
		withSettings("core.ignorecase=false", "core.fsync=objects,reference", "core.fsyncMethod=batch")
	if replace {
		importer.args = append(importer.args, "--force")
	}
	importer.stdin = reader
	id, err := importer.line(ctx)
	reader.Close()
	files := <-written
	if err != nil {
		return nil, err
	}
	return &proto.SavedWork{Ref: ref, Commit: proto.CommitID(id), Skipped: files.skipped}, nil
}

// savedFiles is what was read from the disk for one save.
type savedFiles struct {
	// edits turn the head's tree into the working files.
	edits   treeEdits
	skipped []proto.Skipped
	// digest stands for all that the save holds, less its time.
	digest string
}

// treeEdits are fast-import commands. Deletions must come first, for a file
// that takes a directory's place.
type treeEdits struct{ deletions, writes []string }

// set takes an object id or a mark as v's id.
func (e *treeEdits) set(c change, v version) {
	if !v.absent() {
		e.writes = append(e.writes, fmt.Sprintf("M %s %s %s\n", v.mode, v.id, quotePath(c.path)))
	} else if !c.head.absent() {
		e.deletions = append(e.deletions, "D "+quotePath(c.path)+"\n")
	}
}

func (e treeEdits) String() string { return strings.Join(e.deletions, "") + strings.Join(e.writes, "") }

// Marks name the objects of one fast-import stream.
const (
	indexMark = iota + 1
	workMark
	firstBlobMark
)

// readFiles writes each changed file to stream as a blob.
func readFiles(root string, s status, stream io.Writer) savedFiles {
	var files savedFiles
	digest := sha256.New()
	fmt.Fprintln(digest, s.head)
	for i, c := range s.changes {
		kind, content, skip := readForSaving(root, c)
		fmt.Fprintf(digest, "%q %v %t %q %q %d\n%s", c.path, c.index, c.conflicted, kind, skip, len(content), content)
		switch {
		case skip != "":
			files.skipped = append(files.skipped, proto.Skipped{Path: c.path, Reason: skip})
			files.edits.set(c, c.index)
		case kind == modeRepository:
			files.edits.set(c, c.index)
		case kind == "":
			files.edits.set(c, version{})
		default:
			fmt.Fprintf(stream, "blob\nmark :%d\ndata %d\n%s\n", firstBlobMark+i, len(content), content)
			files.edits.set(c, version{kind, fmt.Sprintf(":%d", firstBlobMark+i)})
		}
	}
	files.digest = hex.EncodeToString(digest.Sum(nil))
	return files
}

// readForSaving reads a file whole, so that one that is being written cannot
// break the stream. Skip is the reason if it is left out.
func readForSaving(root string, c change) (kind mode, content []byte, skip string) {
	const tooLarge = "larger than 50 MiB"
	file, err := lookAt(root, c.path)
	switch {
	case err != nil:
		return "", nil, err.Error()
	case c.index.mode == modeRepository && !c.unstaged && !c.conflicted:
		return modeRepository, nil, ""
	case file.mode == modeRepository:
		return "", nil, "a nested repository"
	case file.mode == "":
		return "", nil, ""
	case file.size > maxFileBytes:
		return "", nil, tooLarge
	}
	source, err := file.open()
	if err == nil {
		defer source.Close()
		content, err = io.ReadAll(io.LimitReader(source, maxFileBytes+1))
	}
	if err != nil {
		return "", nil, err.Error()
	} else if len(content) > maxFileBytes {
		return "", nil, tooLarge
	}
	return file.mode, content, ""
}

// writeCommits ends the stream with the commits that readSave takes apart.
func writeCommits(stream io.Writer, ref string, s status, files savedFiles, previous proto.CommitID, now time.Time) {
	begin := func(mark int, message string) {
		fmt.Fprintf(stream, "reset %s\ncommit %[1]s\nmark :%d\ncommitter %s <%s> %d +0000\ndata %d\n%s\n",
			ref, mark, authorName, authorEmail, max(now.Unix(), 0), len(message), message)
		if s.head != "" {
			fmt.Fprintf(stream, "from %s\n", s.head)
		}
	}
	var staged treeEdits
	message := fmt.Sprintf("%s\n\nHead: %s\nDigest: %s\n", saveSubject, cmp.Or(s.head, "none"), files.digest)
	var notes strings.Builder
	for _, c := range s.changes {
		if c.staged {
			staged.set(c, c.index)
		} else if c.conflicted {
			fmt.Fprintf(&notes, "Conflicted: %q\n", c.path)
		}
	}
	for _, skipped := range files.skipped {
		fmt.Fprintf(&notes, "Skipped: %q\n", skipped.Path)
	}
	begin(indexMark, "Staged work saved by Baton\n")
	fmt.Fprintln(stream, staged)
	begin(workMark, message+notes.String())
	fmt.Fprintf(stream, "merge :%d\n", indexMark)
	if previous != "" {
		fmt.Fprintf(stream, "merge %s\n", previous)
	}
	fmt.Fprintf(stream, "%s\nget-mark :%d\ndone\n", files.edits, workMark)
}

// quotePath spells any path in the C style that git reads.
func quotePath(path string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(path) {
		if b < ' ' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
