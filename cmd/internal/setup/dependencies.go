package setup

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/worktree/git"
)

// installers are the commands that install what a lock file lists, the more specific first.
func installers() [][2]string {
	return [][2]string{
		{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"}, {"yarn.lock", "yarn install --frozen-lockfile"}, {"bun.lock", "bun install --frozen-lockfile"},
		{"bun.lockb", "bun install --frozen-lockfile"}, {"package-lock.json", "npm ci"}, {"uv.lock", "uv sync --frozen"}, {"poetry.lock", "poetry install"},
		{"Pipfile.lock", "pipenv sync"}, {"Gemfile.lock", "bundle install"}, {"composer.lock", "composer install"}, {"mix.lock", "mix deps.get"},
		{"Cargo.lock", "cargo fetch"}, {"go.sum", "go mod download"},
	}
}

// adviseSetUp says how new worktrees get their dependencies, where nothing does that yet.
func (r *Report) adviseSetUp(s environment) {
	if settings, _ := config.LastGood(s.DataDir()); len(settings.WorktreeSetup) > 0 || s.Root == "" {
		return
	}
	for _, installer := range installers() {
		if git.Exists(filepath.Join(s.Root, installer[0])) {
			r.Next = append(r.Next, fmt.Sprintf(`A new worktree has none of the dependencies in %s. To install them there, put this at the top of %s:  worktree_setup = ["%s"]`,
				installer[0], filepath.Join(s.DataDir(), "config.toml"), strings.ReplaceAll(installer[1], " ", `", "`)))
			return
		}
	}
}
