package setup

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto/project"
)

func (s environment) guardLink() string { return filepath.Join(s.DataDir(), "bin", "baton") }

// stablePath prefers the PATH's name for the running binary, since a package
// manager keeps that name and changes the folder behind it.
func (s environment) stablePath(executable string) string {
	onPath, err := launch.LookPath("baton", s.Dir, s.Env)
	if err == nil && project.SameFile(onPath, executable) && onPath != s.ClientLink() && onPath != s.guardLink() {
		return onPath
	}
	return executable
}

func sameContent(a, b string) bool {
	if project.SameFile(a, b) {
		return true
	}
	first, errFirst := os.ReadFile(a)
	second, errSecond := os.ReadFile(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}

// fromGoRun knows the go command's temporary folders, and the entries of its cache.
func fromGoRun(executable string) bool {
	const cacheEntryLength = 64 + len("-d")
	return slices.ContainsFunc(strings.Split(filepath.Dir(executable), "/"), func(name string) bool {
		return strings.HasPrefix(name, "go-build") || len(name) == cacheEntryLength && strings.HasSuffix(name, "-d")
	})
}

// linkStep points link at the binary, or makes it a copy of one that will not last.
func linkStep(what, link, executable string) install.Step {
	put := func(dry bool) (bool, error) {
		target, _ := os.Readlink(link)
		if fromGoRun(executable) {
			if target == "" && sameContent(link, executable) {
				return false, nil
			}
			content, err := os.ReadFile(executable)
			if err != nil || dry {
				return true, err
			}
			return true, install.WriteWhole(link, content, 0o755)
		}
		if target == executable || target == "" && project.SameFile(link, executable) {
			return false, nil
		}
		if dry {
			return true, nil
		}
		return true, replaceLink(link, executable)
	}
	take := func(dry bool) (bool, error) {
		if _, err := os.Lstat(link); err != nil || dry {
			return err == nil, nil
		}
		return true, os.Remove(link)
	}
	return install.Step{What: what, File: link, Put: put, Take: take}.RemovingEmptyFolder()
}

func replaceLink(link, target string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(target, link)
}

// reachedBinary is the binary that an invocation through link would run, if any.
func (s environment) reachedBinary(link string) (string, bool) {
	for _, name := range []string{link, "baton"} {
		if path, err := launch.LookPath(name, s.Dir, s.Env); err == nil {
			return path, true
		}
	}
	return "", false
}
