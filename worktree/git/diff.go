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

// mode is the kind of a tree entry, as git spells it.
type mode string

const (
	modeFile       mode = "100644"
	modeExecutable mode = "100755"
	modeSymlink    mode = "120000"
	modeRepository mode = "160000"
)

// version is a file's kind and content. The zero version is no file.
type version struct {
	mode mode
	id   string
}

func versionOf(bits, id string) version {
	if bits == "000000" {
		return version{}
	}
	return version{mode(bits), id}
}

func (v version) absent() bool { return v == version{} }

// indexRecord is the input that makes git update-index --index-info put v at
// path. Any id of the repository serves as sample.
func (v version) indexRecord(path, sample string) string {
	if v.absent() {
		return "0 " + strings.Repeat("0", len(sample)) + "\t" + path
	}
	return string(v.mode) + " " + v.id + "\t" + path
}

// difference is a path that two trees hold in different versions.
type difference struct {
	path     string
	from, to version
}

// diffTrees compares two trees or commits, of which from may be "" for none. A
// rename is a deletion and an addition.
func diffTrees[ID ~string](ctx context.Context, dir string, from, to ID) ([]difference, error) {
	if from == to {
		return nil, nil
	}
	records, err := newCommand(dir, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none",
		orEmptyTree(string(from), string(to)), orEmptyTree(string(to), string(from)), "--").records(ctx)
	var differences []difference
	for ; len(records) >= 2; records = records[2:] {
		differences = appendDifference(differences, records[0], records[1])
	}
	return differences, err
}

func appendDifference(differences []difference, about, path string) []difference {
	if f := strings.Fields(strings.TrimPrefix(about, ":")); len(f) == 5 && !isNoteCopy(path) {
		return append(differences, difference{path, versionOf(f[0], f[2]), versionOf(f[1], f[3])})
	}
	return differences
}

type treePair struct{ from, to string }

// diffPairs is diffTrees for many pairs in one process.
func diffPairs(ctx context.Context, dir string, pairs []treePair) (map[treePair][]difference, error) {
	var lines []string
	for _, pair := range pairs {
		lines = append(lines, pair.from+" "+pair.to)
	}
	records, err := newCommand(dir, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--stdin").withLines(union(lines)).records(ctx)
	differences := map[treePair][]difference{}
	var pair treePair
	for ; len(records) >= 2; records = records[2:] {
		// Git repeats each pair on a line before its first record.
		lines := strings.Split(records[0], "\n")
		if len(lines) > 1 {
			pair.from, pair.to, _ = strings.Cut(lines[len(lines)-2], " ")
		}
		differences[pair] = appendDifference(differences[pair], lines[len(lines)-1], records[1])
	}
	return differences, err
}

func pathsOf(differences []difference) []string {
	var paths []string
	for _, d := range differences {
		paths = append(paths, d.path)
	}
	return paths
}

func orEmptyTree(id, sample string) string {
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

// union returns the sorted paths that are in any of the lists.
func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// pathspecs lists paths for a message, on one line.
func pathspecs(paths []string) string {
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

// blobID names content as the repository that sample comes from would.
func blobID(sample string, content []byte) string {
	sum := objectHash(sample, "blob", int64(len(content)))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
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
