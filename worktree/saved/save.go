package saved

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

const (
	ownRefs = "refs/baton/"
	// RefPrefix begins the ref of every save.
	RefPrefix = ownRefs + "saved/"
)

func checkOwnRef(ref string) error {
	if !strings.HasPrefix(ref, ownRefs) || !git.ValidRef(ref) {
		return proto.Errorf(proto.CodeInvalid, "%q is not a ref under %s", ref, ownRefs).
			WithHint("List the saved work:  baton saved list")
	}
	return nil
}

// Save keeps a worktree's uncommitted work at ref, a full ref under refs/baton/.
// It returns nil for a clean tree, and writes nothing if ref holds this work already.
//
// It touches no index, branch or file. The saved commit's tree is the head's with
// each uncommitted file as raw bytes, or as its clean filter gives it. Its parents
// are the head, a commit of the index, and the ref's earlier commit.
func Save(ctx context.Context, root, ref string, now time.Time) (*proto.SavedWork, error) {
	tree, s, err := git.StatusAt(ctx, root)
	if err != nil || len(s.Changes) == 0 {
		return nil, err
	}
	return save(ctx, tree, s, ref, now)
}

func save(ctx context.Context, tree project.Tree, s git.Status, ref string, now time.Time) (*proto.SavedWork, error) {
	previous, err := saveAt(ctx, tree, ref)
	if err != nil {
		return nil, err
	}
	d, err := readDraft(ctx, tree, s, false)
	if err != nil {
		return nil, err
	}
	id := previous.work
	if d.digest != previous.digest {
		if id, err = d.store(ctx, ref, previous, now); err != nil {
			return nil, err
		}
	}
	return &proto.SavedWork{Ref: ref, Commit: id, Skipped: git.ByFolder(d.skipped)}, nil
}

// saveAt reads what ref holds. All is zero if that is nothing, and all but work if it is no save.
func saveAt(ctx context.Context, tree project.Tree, ref string) (saveCommit, error) {
	if err := checkOwnRef(ref); err != nil {
		return saveCommit{}, err
	}
	id, err := git.RefValue(ctx, tree, ref)
	if id == "" || err != nil {
		return saveCommit{}, err
	}
	saved, err := readSave(ctx, git.FolderOf(tree), string(id))
	if proto.HasCode(err, proto.CodeInvalid) {
		return saveCommit{work: id}, nil
	}
	return saved, err
}

// store moves ref from the previous save to a commit of the draft. A failure leaves nothing behind.
func (d *draft) store(ctx context.Context, ref string, previous saveCommit, now time.Time) (id proto.CommitID, err error) {
	quarantine, err := git.NewQuarantine(d.tree)
	if err != nil {
		return "", err
	}
	defer quarantine.Discard()
	d.applyFilters(quarantine.In(ctx))
	d.noteLineEnds(ctx)
	copies := copyFolder{d.tree, rand.Text()}
	defer func() {
		if err != nil {
			copies.remove()
		}
	}()
	if err := copies.fill(d.files, copyFolder{d.tree, previous.copies}); err != nil {
		return "", err
	}
	earlier := previous.work
	if d.automatic {
		earlier = ""
	}
	if id, err = d.commit(quarantine.In(ctx), ref, copies.name, earlier, now); err != nil {
		return "", err
	}
	if err := quarantine.Admit(); err != nil {
		return "", err
	}
	return id, git.NewCommand(d.tree.Root, "update-ref", "--no-deref", ref, string(id), string(previous.work)).
		WithSettings("core.fsync=reference").Run(context.WithoutCancel(ctx))
}

// commit goes through git fast-import, which takes raw bytes, needs no index, and
// costs what the change costs however large the repository is.
func (d *draft) commit(ctx context.Context, ref, copies string, earlier proto.CommitID, now time.Time) (proto.CommitID, error) {
	var stream bytes.Buffer
	var staged, work treeEdits
	for i, file := range d.files {
		if file.Staged {
			staged.set(file.Change, file.Index)
		}
		switch {
		case file.filteredID != "":
			work.set(file.Change, git.Version{Mode: file.Mode, ID: file.filteredID})
		case file.LeftOut != "" || file.copied || file.Mode == git.ModeRepository:
			work.set(file.Change, file.Index)
		case file.Mode == "":
			work.set(file.Change, git.Version{})
		default:
			fmt.Fprintf(&stream, "blob\nmark :%d\ndata %d\n%s\n", firstBlobMark+i, len(file.content), file.content)
			work.set(file.Change, git.Version{Mode: file.Mode, ID: fmt.Sprintf(":%d", firstBlobMark+i)})
		}
	}
	begin := func(mark int, message string) {
		fmt.Fprintf(&stream, "reset %s\ncommit %[1]s\nmark :%d\ncommitter %s <%s> %d +0000\ndata %d\n%s\n",
			ref, mark, git.AuthorName, git.AuthorEmail, max(now.Unix(), 0), len(message), message)
		if d.Head != "" {
			fmt.Fprintf(&stream, "from %s\n", d.Head)
		}
	}
	begin(indexMark, "Staged work saved by Baton\n")
	fmt.Fprintln(&stream, staged)
	begin(workMark, d.message(copies))
	fmt.Fprintf(&stream, "merge :%d\n", indexMark)
	if earlier != "" {
		fmt.Fprintf(&stream, "merge %s\n", earlier)
	}
	// The last reset leaves the ref alone, as its objects are not in place yet.
	fmt.Fprintf(&stream, "%s\nget-mark :%d\nreset %s\ndone\n", work, workMark, ref)

	importer := git.NewCommand(d.tree.Root, "fast-import", "--quiet", "--done", "--depth=0").
		WithSettings("core.ignorecase=false", "core.fsync=objects", "core.fsyncMethod=batch", "core.compression=1")
	if stream.Len() > git.MaxSaveBytes/16 {
		importer = importer.WithSettings("fastimport.unpackLimit=0")
	}
	importer.Stdin = &stream
	id, err := importer.Line(ctx)
	if err != nil {
		reports, _ := fs.Glob(os.DirFS(d.tree.GitDir), "fast_import_crash_*")
		for _, report := range reports {
			_ = os.Remove(filepath.Join(d.tree.GitDir, report))
		}
	}
	return proto.CommitID(id), err
}

// treeEdits are fast-import commands. Deletions must come first, for a file
// that takes a directory's place.
type treeEdits struct{ deletions, writes []string }

// set takes an object id or a mark as v's id.
func (e *treeEdits) set(c git.Change, v git.Version) {
	if !v.Absent() {
		e.writes = append(e.writes, fmt.Sprintf("M %s %s %s\n", v.Mode, v.ID, git.QuotePath(c.Path)))
	} else if !c.Head.Absent() {
		e.deletions = append(e.deletions, "D "+git.QuotePath(c.Path)+"\n")
	}
}

func (e treeEdits) String() string { return strings.Join(e.deletions, "") + strings.Join(e.writes, "") }

// Marks name the objects of one fast-import stream.
const (
	indexMark = iota + 1
	workMark
	firstBlobMark
)
