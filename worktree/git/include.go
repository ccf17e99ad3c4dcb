package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
)

const (
	includeFile = ".worktreeinclude"
	// copiedFile lies in a worktree's git directory.
	copiedFile = "baton-copied"
)

// copyIncluded copies what from's .worktreeinclude asks for and records it.
// From is empty for a bare repository, which has nothing to copy.
func copyIncluded(ctx context.Context, from, root string) ([]string, error) {
	if from == "" {
		return nil, nil
	}
	patterns := filepath.Join(from, includeFile)
	_, err := os.ReadFile(patterns)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, proto.Errorf(proto.CodeFailed, "cannot read %s: %v", includeFile, err).
			WithHint("Make it a readable file of gitignore patterns.")
	}
	tree, err := WorktreeAt(root)
	if err != nil {
		return nil, err
	}
	wanted, err := NewCommand(from, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns).Records(ctx)
	if err == nil {
		wanted, err = Ignored(ctx, from, wanted)
	}
	if err != nil {
		return nil, err
	}
	var copied []string
	var record strings.Builder
	for _, rel := range wanted {
		// What the new branch tracks at a path outranks the copy.
		if strings.HasSuffix(rel, "/") || BlockingParent(root, rel) != "" || Exists(filepath.Join(root, rel)) {
			continue
		}
		sum, err := copyFile(from, root, rel)
		if err != nil {
			return nil, proto.Errorf(proto.CodeFailed, "cannot copy %s: %v", Pathspecs([]string{rel}), err).
				WithHint("Make it readable, or take it out of %s.", includeFile)
		}
		copied = append(copied, rel)
		fmt.Fprintf(&record, "%s %s\x00", sum, rel)
	}
	return copied, os.WriteFile(filepath.Join(tree.GitDir, copiedFile), []byte(record.String()), 0o600)
}

// copyFile returns the checksum of the copy.
func copyFile(from, root, rel string) (string, error) {
	source, err := ReadDiskFile(from, rel)
	if err != nil {
		return "", err
	}
	content, err := source.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	files, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer files.Close()
	if err := copyFolders(from, files, path.Dir(rel)); err != nil {
		return "", err
	}
	draft, err := WriteBeside(files, rel, source.Mode, source.Perm, content)
	if err == nil && source.Mode != modeSymlink {
		err = files.Chmod(draft, source.Perm)
	}
	if err == nil {
		err = files.Rename(draft, rel)
	}
	if err != nil {
		return "", err
	}
	return checksum(root, rel)
}

// copyFolders makes the folders down to dir, so that a private one stays private.
func copyFolders(from string, files *os.Root, dir string) error {
	if _, err := files.Lstat(dir); err == nil {
		return nil
	}
	if err := copyFolders(from, files, path.Dir(dir)); err != nil {
		return err
	}
	info, err := os.Stat(filepath.Join(from, dir))
	if err != nil {
		return err
	}
	return files.Mkdir(dir, info.Mode().Perm()|0o700)
}

// checksum stands for a file's kind and bytes.
func checksum(root, rel string) (string, error) {
	file, err := ReadDiskFile(root, rel)
	if err != nil {
		return "", err
	}
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return fmt.Sprintf("%s:%x", file.Mode, sum.Sum(nil)), err
}

// copiedChecksums reads the record that copyIncluded left, by path.
func copiedChecksums(gitDir string) (map[string]string, error) {
	content, err := os.ReadFile(filepath.Join(gitDir, copiedFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sums := map[string]string{}
	for record := range strings.SplitSeq(string(content), "\x00") {
		if sum, rel, ok := strings.Cut(record, " "); ok {
			sums[rel] = sum
		}
	}
	return sums, nil
}
