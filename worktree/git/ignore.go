package git

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/baton/baton/proto"
)

// IgnoresCase reports whether the repository's core.ignorecase is set.
func IgnoresCase(ctx context.Context, dir string) bool {
	value, _ := NewCommand(dir, "config", "--type=bool", "core.ignorecase").Line(ctx)
	return value == "true"
}

// Ignored returns those of paths that git ignores, as they were given. They
// need not exist, and may be absolute. A tracked file is never ignored, nor is
// one outside root. A path in a submodule follows the submodule's rules.
func Ignored(ctx context.Context, root string, paths []string) ([]string, error) {
	questions := make([]string, len(paths))
	nested := map[string][]string{}
	for i, given := range paths {
		rel := given
		if filepath.IsAbs(given) {
			rel, _ = filepath.Rel(root, given)
		}
		if rel = path.Clean(rel); rel == "." || !filepath.IsLocal(rel) || strings.ContainsRune(rel, 0) {
			continue
		}
		if link := BlockingParent(root, rel); link != "" {
			rel = link
		} else if inner := enclosingRepository(root, rel); inner != "" {
			nested[inner] = append(nested[inner], filepath.Join(root, rel))
			rel = inner
		} else if strings.HasSuffix(given, "/") && !Exists(filepath.Join(root, rel)) {
			rel += "/"
		}
		questions[i] = rel
	}
	ignored, err := checkIgnore(ctx, root, slices.DeleteFunc(Union(questions), func(q string) bool { return q == "" }))
	if err != nil {
		return nil, err
	}
	ignoredWithin := map[string]bool{}
	for inner, within := range nested {
		found, err := Ignored(ctx, filepath.Join(root, inner), within)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			ignoredWithin[name] = true
		}
	}
	var result []string
	for i, given := range paths {
		if ignored[questions[i]] || ignoredWithin[filepath.Clean(given)] || ignoredWithin[filepath.Join(root, given)] {
			result = append(result, given)
		}
	}
	return result, nil
}

// enclosingRepository returns the outermost parent of rel that is a repository.
func enclosingRepository(root, rel string) string {
	for i := range len(rel) {
		if rel[i] == '/' {
			if dir := filepath.Join(root, rel[:i]); Exists(filepath.Join(dir, ".git")) {
				if _, err := WorktreeAt(dir); err == nil {
					return rel[:i]
				}
			}
		}
	}
	return ""
}

// checkIgnore asks about the rules and the index apart, because git
// check-ignore would take a name such as [id].log for a pattern in the index.
func checkIgnore(ctx context.Context, root string, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The command refuses literal pathspecs; "./" keeps a leading colon plain.
	questions := make([]string, len(paths))
	for i, rel := range paths {
		questions[i] = "./" + rel
	}
	matches, err := NewCommand(root, "check-ignore", "--no-index", "-z", "--stdin").
		withPatterns().WithRecords(questions).Records(ctx)
	if saidNo(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, match := range matches {
		ignored[strings.TrimPrefix(match, "./")] = true
	}
	if len(matches) > maxPathArguments {
		matches = nil
	}
	tracked, err := NewCommand(root, append([]string{"ls-files", "-z", "--"}, matches...)...).Records(ctx)
	for _, rel := range tracked {
		for ; rel != "."; rel = path.Dir(rel) {
			delete(ignored, rel)
		}
	}
	return ignored, err
}

// maxPathArguments keeps a command line within the system's limit.
const maxPathArguments = 200

// Exclude adds a line to the repository's info/exclude, unless it is there.
func Exclude(commonDir, pattern string) error {
	if pattern == "" || strings.ContainsAny(pattern, "\r\n\x00") {
		return proto.Errorf(proto.CodeInvalid, "cannot exclude %q: a pattern is one line", pattern).
			WithHint("Choose a name without a line break.")
	}
	return setExcluded(commonDir, pattern, true)
}

// setExcluded adds or removes one line and keeps every other byte.
func setExcluded(commonDir, pattern string, excluded bool) error {
	if err := os.MkdirAll(filepath.Join(commonDir, "info"), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(commonDir, "info", "exclude"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	others := strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(content))), func(line string) bool {
		return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n") == pattern
	}), "")
	switch present := len(others) < len(content); {
	case excluded && !present:
		if others != "" && !strings.HasSuffix(others, "\n") {
			pattern = "\n" + pattern
		}
		_, err = file.WriteString(pattern + "\n")
	case !excluded && present:
		if _, err = file.WriteAt([]byte(others), 0); err == nil {
			err = file.Truncate(int64(len(others)))
		}
	}
	return err
}
