package setup

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// site is a project together with the environment in which its clients run.
type site struct {
	project.Tree
	dir string
	env []string
	// main is the main checkout, which a bare repository lacks.
	main string
}

func openSite(ctx context.Context, dir string, env []string) (site, error) {
	dir, err := project.Resolve(dir)
	if err != nil {
		return site{}, err
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return site{}, err
	}
	s := site{Tree: tree, dir: dir, env: env}
	worktrees, err := git.List(ctx, dir)
	if len(worktrees) > 0 && worktrees[0].Main {
		s.main = worktrees[0].Root
	}
	return s, err
}

func (s site) getenv(name string) string {
	for _, variable := range slices.Backward(s.env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// folder is the value of a variable, or else a folder in the user's home.
func (s site) folder(variable string, inHome ...string) string {
	if value := s.getenv(variable); filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(s.getenv("HOME"), filepath.Join(inHome...))
}

func (s site) requireHome() error {
	if filepath.IsAbs(s.getenv("HOME")) {
		return nil
	}
	return proto.Errorf(proto.CodeInvalid, "HOME is not set, so the clients' settings cannot be found").
		WithHint("Set HOME to your home folder.")
}

// userFolder holds what all of a user's projects share.
func (s site) userFolder() string {
	return filepath.Join(s.folder("XDG_DATA_HOME", ".local", "share"), "baton")
}

func (s site) tracks(ctx context.Context, path string) bool {
	listed, _ := git.Run(ctx, s.main, "ls-files", "--", path)
	return listed != ""
}

// linksToTracked reports whether writing to file would change a tracked one under another name.
func (s site) linksToTracked(ctx context.Context, file string) bool {
	target, err := filepath.EvalSymlinks(file)
	return err == nil && target != file && s.tracks(ctx, target)
}
