package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
)

// Mode is the kind of a tree entry, as git spells it.
type Mode string

const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	modeSymlink    Mode = "120000"
	ModeRepository Mode = "160000"
)

// Version is a file's kind and content. The zero version is no file.
type Version struct {
	Mode Mode
	ID   string
}

// VersionOf reads a mode and an id as git prints them.
func VersionOf(bits, id string) Version {
	if bits == "000000" {
		return Version{}
	}
	return Version{Mode(bits), id}
}

// Absent reports whether there is no file.
func (v Version) Absent() bool { return v == Version{} }

// IndexRecord is the input that makes git update-index --index-info put v at
// path. Any id of the repository serves as sample.
func (v Version) IndexRecord(path, sample string) string {
	if v.Absent() {
		return "0 " + strings.Repeat("0", len(sample)) + "\t" + path
	}
	return string(v.Mode) + " " + v.ID + "\t" + path
}

// Difference is a path that two trees hold in different versions.
type Difference struct {
	Path     string
	From, To Version
}

// DiffTrees compares two trees or commits, of which from may be "" for none. A
// rename is a deletion and an addition.
func DiffTrees[ID ~string](ctx context.Context, dir string, from, to ID) ([]Difference, error) {
	if from == to {
		return nil, nil
	}
	records, err := NewCommand(dir, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none",
		OrEmptyTree(string(from), string(to)), OrEmptyTree(string(to), string(from)), "--").Records(ctx)
	var differences []Difference
	for ; len(records) >= 2; records = records[2:] {
		differences = appendDifference(differences, records[0], records[1])
	}
	return differences, err
}

func appendDifference(differences []Difference, about, path string) []Difference {
	if f := strings.Fields(strings.TrimPrefix(about, ":")); len(f) == 5 && !isNoteCopy(path) {
		return append(differences, Difference{path, VersionOf(f[0], f[2]), VersionOf(f[1], f[3])})
	}
	return differences
}

// TreePair is two trees or commits to compare.
type TreePair struct{ From, To string }

// DiffPairs is DiffTrees for many pairs in one process.
func DiffPairs(ctx context.Context, dir string, pairs []TreePair) (map[TreePair][]Difference, error) {
	var lines []string
	for _, pair := range pairs {
		lines = append(lines, pair.From+" "+pair.To)
	}
	records, err := NewCommand(dir, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--stdin").WithLines(Union(lines)).Records(ctx)
	differences := map[TreePair][]Difference{}
	var pair TreePair
	for ; len(records) >= 2; records = records[2:] {
		// Git repeats each pair on a line before its first record.
		lines := strings.Split(records[0], "\n")
		if len(lines) > 1 {
			pair.From, pair.To, _ = strings.Cut(lines[len(lines)-2], " ")
		}
		differences[pair] = appendDifference(differences[pair], lines[len(lines)-1], records[1])
	}
	return differences, err
}

// PathsOf lists the files that differ.
func PathsOf(differences []Difference) []string {
	var paths []string
	for _, d := range differences {
		paths = append(paths, d.Path)
	}
	return paths
}

// OrEmptyTree gives the empty tree for no id, in the hash that sample has.
func OrEmptyTree(id, sample string) string {
	if id != "" {
		return id
	}
	return hex.EncodeToString(objectHash(sample, "tree", 0).Sum(nil))
}

// objectHash starts the hash of an object, with the algorithm that made sample.
func objectHash(sample, kind string, size int64) hash.Hash {
	sum := sha1.New()
	if len(sample) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// Union returns the sorted paths that are in any of the lists.
func Union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Pathspecs lists paths for a message, on one line.
func Pathspecs(paths []string) string {
	const most = 20
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		if quoted := fmt.Sprintf("%q", path); quoted != `"`+path+`"` {
			path = quoted
		}
		names = append(names, path)
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-most)
	}
	return strings.Join(names, ", ")
}

// BlobID names content as the repository that sample comes from would.
func BlobID(sample string, content []byte) string {
	sum := objectHash(sample, "blob", int64(len(content)))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// QuotePath spells any path in the C style that git reads.
func QuotePath(path string) string {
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
