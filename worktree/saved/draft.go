package saved

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// An automatic save is replaced again and again, and git keeps what it has
// replaced for weeks. So only this much of one goes into git.
const (
	maxAutomaticFileBytes = 128 << 10
	maxAutomaticBytes     = 2 << 20
)

// draft is a worktree's uncommitted work, read for one save.
type draft struct {
	tree project.Tree
	git.Status
	automatic bool
	files     []draftFile
	skipped   []proto.Skipped
	// digest stands for all that the save's commit holds, less its time.
	digest string
}

type draftFile struct {
	git.ChangedFile
	content []byte
	// filter names the driver that git would pass it through, and filteredID the result.
	filter, filteredID string
	// committedID is the blob that a commit would hold, where line ends make that another.
	committedID string
	// copied means that the content is kept in the save's copyFolder.
	copied bool
}

func (f draftFile) regular() bool {
	return f.LeftOut == "" && (f.Mode == git.ModeFile || f.Mode == git.ModeExecutable)
}

func readDraft(ctx context.Context, tree project.Tree, s git.Status, automatic bool) (*draft, error) {
	d := &draft{tree: tree, Status: s, automatic: automatic}
	digest, inGit := sha256.New(), 0
	fmt.Fprintln(digest, s.Head, s.Branch)
	for _, changed := range git.WithinBudget(tree.Root, s.Changes, git.RoomForSaving(tree)) {
		file := readForSaving(changed)
		if file.LeftOut != "" {
			d.skipped = append(d.skipped, proto.Skipped{Path: file.Path, Reason: file.LeftOut})
			if file.Head.Absent() && file.Index.Absent() {
				continue
			}
		}
		file.copied = automatic && file.regular() && (len(file.content) > maxAutomaticFileBytes || inGit+len(file.content) > maxAutomaticBytes)
		fmt.Fprintf(digest, "%q %v %t %q %q %t\n", file.Path, file.Index, file.Conflicted, file.Mode, file.LeftOut, file.copied)
		if !file.copied {
			inGit += len(file.content)
			fmt.Fprintf(digest, "%d\n%s", len(file.content), file.content)
		}
		d.files = append(d.files, file)
	}
	d.digest = hex.EncodeToString(digest.Sum(nil))
	return d, d.findFilters(ctx)
}

// readForSaving reads a file whole, so that one that is being written cannot break the save.
func readForSaving(changed git.ChangedFile) draftFile {
	file := draftFile{ChangedFile: changed}
	switch {
	case file.LeftOut != "":
	case file.Index.Mode == git.ModeRepository && !file.Unstaged && !file.Conflicted:
		file.Mode = git.ModeRepository
	case file.Mode == git.ModeRepository:
		file.LeftOut = "a nested repository"
	case file.Mode != "":
		source, err := file.Open()
		if err == nil {
			defer source.Close()
			file.content, err = io.ReadAll(io.LimitReader(source, git.MaxFileBytes+1))
		}
		if err != nil {
			file.LeftOut = err.Error()
		} else if len(file.content) > git.MaxFileBytes {
			file.LeftOut = "larger than 50 MiB"
		}
	}
	return file
}

// pick lists the regular files that fit.
func (d *draft) pick(fits func(draftFile) bool) (files []*draftFile) {
	for i, file := range d.files {
		if file.regular() && fits(file) {
			files = append(files, &d.files[i])
		}
	}
	return files
}

func (d *draft) findFilters(ctx context.Context) error {
	files := d.pick(func(file draftFile) bool { return !file.copied })
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	records, err := git.NewCommand(d.tree.Root, "check-attr", "-z", "--stdin", "filter").WithRecords(paths).Records(ctx)
	for i := range len(records) / 3 {
		if driver := records[3*i+2]; !slices.Contains([]string{"unspecified", "unset", "set"}, driver) {
			files[i].filter = driver
		}
	}
	return err
}

// hashFiles returns the ids that git add would give the files, or nil if it fails.
func hashFiles(ctx context.Context, hash git.Command, files []*draftFile) []string {
	if len(files) == 0 {
		return nil
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, git.QuotePath(file.Path))
	}
	out, err := hash.WithLines(paths).Line(ctx)
	if ids := strings.Fields(out); err == nil && len(ids) == len(files) {
		return ids
	}
	return nil
}

// applyFilters keeps out of git what a clean filter hides, since a ref may be
// pushed. The bytes are also copied, unless the smudge filter is seen to give them back.
func (d *draft) applyFilters(ctx context.Context) {
	const mostChecked = 50
	files := d.pick(func(file draftFile) bool { return file.filter != "" })
	hash := git.NewCommand(d.tree.Root, "hash-object", "-w", "--stdin-paths").WithSettings("core.fsync=objects")
	for _, file := range files {
		file.copied = true
		// Otherwise a filter that fails would let the plain text through.
		if required := "filter." + file.filter + ".required=true"; !slices.Contains(hash.Settings, required) {
			hash = hash.WithSettings(required)
		}
	}
	// Attributes that are not committed are not there yet when the files are restored.
	settled := !slices.ContainsFunc(d.Changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" })
	for i, id := range hashFiles(ctx, hash, files) {
		files[i].filteredID = id
		if settled && i < mostChecked {
			back, err := smudge(ctx, d.tree.Root, id, files[i].Path)
			files[i].copied = err != nil || !bytes.Equal(back, files[i].content)
		}
	}
}

func smudge(ctx context.Context, root, id, rel string) ([]byte, error) {
	return git.NewCommand(root, "cat-file", "--filters", "--path="+rel, id).Output(ctx)
}

// noteLineEnds lets a file with CRLF count as committed when git has converted it.
func (d *draft) noteLineEnds(ctx context.Context) {
	files := d.pick(func(file draftFile) bool {
		return file.filter == "" && !file.copied && bytes.Contains(file.content, []byte("\r\n")) && !bytes.Contains(file.content, []byte{0})
	})
	for i, id := range hashFiles(ctx, git.NewCommand(d.tree.Root, "hash-object", "--stdin-paths"), files) {
		if id != git.BlobID(id, files[i].content) {
			files[i].committedID = id
		}
	}
}

// message is what parseSave reads.
func (d *draft) message(copies string) string {
	var text strings.Builder
	place, _ := filepath.Rel(git.CheckoutOf(d.tree.CommonDir), d.tree.Root)
	fmt.Fprintf(&text, "%s\n\nHead: %s\nDigest: %s\nWorktree: %q\nBranch: %q\nCopies: %s\n", saveSubject, cmp.Or(d.Head, "none"), d.digest, place, d.Branch, copies)
	for _, file := range d.files {
		line := func(wanted bool, key string) {
			if wanted {
				fmt.Fprintf(&text, "%s: %q\n", key, file.Path)
			}
		}
		line(file.Conflicted, "Conflicted")
		line(file.LeftOut != "", "Skipped")
		line(file.filteredID != "", "Filtered")
		line(file.copied, "Copied "+string(file.Mode))
		line(file.committedID != "", "Committed "+file.committedID)
	}
	return text.String()
}
