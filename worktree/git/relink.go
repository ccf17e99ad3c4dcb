package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto/project"
)

// Relink repairs the links between a repository and the worktrees that lay in its
// main checkout, once that was moved or copied from another place. In a copy, git
// worktree repair would take the original's worktrees away from it.
func Relink(commonDir, from, to string) error {
	records, _ := os.ReadDir(filepath.Join(commonDir, "worktrees"))
	var failures []error
	for _, record := range records {
		gitDir := filepath.Join(commonDir, "worktrees", record.Name())
		inside, ok := strings.CutPrefix(project.LinkedRoot(gitDir), from+"/")
		root := filepath.Join(to, inside)
		if tree, err := project.Locate(root); !ok || err != nil || tree.Root != root || tree.GitDir != gitDir {
			continue
		}
		failures = append(failures, LinkedTree{Root: root, GitDir: gitDir}.link())
	}
	return errors.Join(failures...)
}
