package state

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// How much of the other side a model is shown at once.
const (
	hunksShown = 3
	hunkLines  = 20
	hunkBytes  = 1_000
)

// SharedFile is a file that another worktree has changed too, and not landed.
type SharedFile struct {
	Path, Root, Branch string
	Committed, Deleted bool
	// EditedIn is the worktree of the edit, where Root is the other.
	EditedIn string
	// Hunks are its side of the places at which the two would conflict.
	Hunks []proto.Hunk
}

// TellShared words what an agent has not yet been told of the files that it shares.
func (tx *Tx) TellShared(name proto.Name, files []SharedFile) (warnings []string) {
	var mentions []string
	for _, file := range files {
		if tx.shared(Touch{Path: file.Path}) || tx.OwnerOf(file.Root) == name {
			continue
		}
		// Each session is told, as a successor knows nothing of what the last one saw.
		subject := fmt.Sprint("shared ", tx.agents[name].last().ID, " ", file.Path, " ", file.Root)
		first := tx.markTold(name, subject)
		fresh := slices.DeleteFunc(slices.Clone(file.Hunks), func(hunk proto.Hunk) bool {
			return !tx.markTold(name, fmt.Sprintf("%s %08x", subject, crc32.ChecksumIEEE([]byte(hunk.Text))))
		})
		// The radar need not repeat this.
		pair := pairSubject(tx.Writer(file.EditedIn), file.Root)
		if tx.markTold(name, "overlap "+pair); len(fresh) > 0 {
			tx.markTold(name, "conflict "+pair)
			warnings = append(warnings, tx.describeConflict(file, fresh))
		} else if first {
			mentions = append(mentions, fmt.Sprintf("%s is shared: %s has changed other lines of it.", display.OneLine(file.Path, proto.MaxZoneBytes), tx.whose(file)))
		}
	}
	return append(warnings, mentions...)
}

func (v View) whose(file SharedFile) string {
	return cmp.Or(string(v.OwnerOf(file.Root)), "the worktree "+file.Root)
}

func committedWords(file SharedFile) string {
	if file.Committed {
		return "committed on " + cmp.Or(file.Branch, "a detached head")
	}
	return "not yet committed"
}

// mergeAdvice says how to bring the other side in.
func (v View) mergeAdvice(file SharedFile) string {
	merge := "git merge " + display.ShellWord(cmp.Or(file.Branch, "ITS-COMMIT"))
	if file.Committed {
		return merge
	}
	return "once it is committed, " + merge
}

func (v View) describeConflict(file SharedFile, hunks []proto.Hunk) string {
	lines := []string{fmt.Sprintf("Your edit is allowed, but it will conflict in %s with a change by %s (%s).", file.Path, v.whose(file), committedWords(file))}
	for _, hunk := range hunks[:min(len(hunks), hunksShown)] {
		switch rows := strings.Split(strings.TrimSuffix(hunk.Text, "\n"), "\n"); {
		case file.Deleted:
			lines = append(lines, "It has deleted the file.")
		case hunk.Text == "":
			lines = append(lines, fmt.Sprintf("It has deleted or changed what you touch near line %d.", hunk.Line))
		default:
			shown := strings.Join(rows[:min(len(rows), hunkLines)], "\n")
			if shown = strings.ToValidUTF8(shown[:min(len(shown), hunkBytes)], ""); len(shown) < len(hunk.Text)-1 {
				shown += "\n…"
			}
			lines = append(lines, fmt.Sprintf("Its side, near line %d:\n│ %s", hunk.Line, strings.ReplaceAll(note.Mask(shown), "\n", "\n│ ")))
		}
	}
	if more := len(hunks) - hunksShown; more > 0 {
		lines = append(lines, "And "+display.Count(more, "more place")+".")
	}
	advice := fmt.Sprintf("Merge that branch (%s), or put your change elsewhere", v.mergeAdvice(file))
	if owner := v.OwnerOf(file.Root); owner != "" {
		return strings.Join(lines, "\n") + fmt.Sprintf("\n%s, or ask:  baton send %s --request \"...\"", advice, owner)
	}
	return strings.Join(lines, "\n") + "\n" + advice + ", or ask your user."
}

// DescribeStale tells the new holder of a hard claim that another worktree has work there.
func (v View) DescribeStale(work SharedFile, paths []string) string {
	return fmt.Sprintf("%s has changes to %s that you lack (%s). Bring them in before you build on that code: %s",
		v.whose(work), display.List(paths), committedWords(work), v.mergeAdvice(work))
}
