package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Project finds the project for which a hook that runs in dir would act.
func Project(dir string) (tree project.Tree, found bool) {
	tree, _, found = enabledProject(dir)
	return tree, found
}

// enabledProject finds the first of dirs that lies in a project which uses Baton.
func enabledProject(dirs ...string) (tree project.Tree, dir string, found bool) {
	for _, dir := range dirs {
		for {
			tree, err := project.Locate(dir)
			if err != nil {
				break
			}
			if isEnabled(tree) {
				return tree, dir, true
			}
			// A submodule's files belong to the project around it.
			if tree.Root == "" || !strings.Contains(tree.GitDir, "/modules/") || strings.HasPrefix(tree.GitDir, tree.Root+"/") || tree.Root == "/" {
				break
			}
			dir = filepath.Dir(tree.Root)
		}
	}
	return project.Tree{}, "", false
}

func isEnabled(tree project.Tree) bool {
	_, err := os.Stat(tree.EnabledFile())
	return err == nil
}

// projectLink leads from a conversation to its repository. Only a worktree outside the
// main checkout needs one, for when its own link is damaged.
func projectLink(kind proto.ClientKind, conversation proto.ConversationID) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "baton", fmt.Sprintf("%s-%.12x", kind, sha256.Sum256([]byte(conversation))))
}

func (h *invocation) rememberProject(home string) {
	link := projectLink(h.kind, h.event.Conversation)
	if link == "" || home == "" || strings.HasPrefix(home+"/", filepath.Dir(h.tree.CommonDir)+"/") && filepath.Base(h.tree.CommonDir) == ".git" {
		return
	}
	markerFiles(link).removeOld()
	_ = os.MkdirAll(filepath.Dir(link), 0o700)
	_ = os.Symlink(h.tree.CommonDir, link)
}

func lastProject(kind proto.ClientKind, conversation proto.ConversationID) []string {
	if dir, err := os.Readlink(projectLink(kind, conversation)); err == nil {
		return []string{dir}
	}
	return nil
}
