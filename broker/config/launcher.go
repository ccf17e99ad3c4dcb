package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Launcher is a named command that starts a session. No shell is involved.
type Launcher struct {
	Command []string `toml:"command" help:"The program and its arguments. {brief}, {prompt}, {git_dir} and {git_common_dir} each replace a whole argument."`
	Tmux    bool     `toml:"tmux" help:"Run it in a new window of the tmux server, in place of writing to a log."`
}

// The placeholders of a launcher's command.
const (
	briefPlaceholder     = "{brief}"
	promptPlaceholder    = "{prompt}"
	gitDirPlaceholder    = "{git_dir}"
	commonDirPlaceholder = "{git_common_dir}"
)

// Launcher finds a launcher by name. A built-in one gives its interactive
// command when the session will have a terminal.
func (c Config) Launcher(name proto.LauncherName, terminal bool) (Launcher, error) {
	launcher, configured := c.Launchers[name]
	if len(launcher.Command) == 0 {
		launcher.Command = c.builtIn(proto.ClientKind(name), terminal || launcher.Tmux)
	}
	if configured || len(launcher.Command) > 0 {
		return launcher, nil
	}
	known := append(slices.Sorted(maps.Keys(c.Launchers)), "claude", "codex", "gemini")
	return launcher, proto.Errorf(proto.CodeNotFound, "there is no launcher %q; there are %s", name, proto.List(known)).
		WithHint("Name one of those, or add [launcher.NAME] with command = [...] to .git/baton/config.toml")
}

// Expand returns the command with its placeholders filled in, for a session in a worktree.
func (l Launcher) Expand(brief, prompt, worktree string) []string {
	// If the worktree is gone, starting the command there says so.
	tree, _ := project.Locate(worktree)
	command := slices.Clone(l.Command)
	for i, argument := range command {
		switch argument {
		case briefPlaceholder:
			command[i] = brief
		case promptPlaceholder:
			command[i] = prompt
		case gitDirPlaceholder:
			command[i] = tree.GitDir
		case commonDirPlaceholder:
			command[i] = tree.CommonDir
		}
	}
	return command
}

func (l Launcher) validate(name proto.LauncherName) error {
	if len(l.Command) == 0 && (Config{}).builtIn(proto.ClientKind(name), false) == nil || len(l.Command) > 0 && l.Command[0] == "" {
		return fmt.Errorf(`launcher.%s needs a command, such as command = ["/path/to/agent.sh", "{brief}"]`, name)
	}
	for _, argument := range l.Command {
		for _, placeholder := range []string{briefPlaceholder, promptPlaceholder, gitDirPlaceholder, commonDirPlaceholder} {
			if strings.HasPrefix(argument, "-") && strings.HasSuffix(argument, "="+placeholder) {
				return fmt.Errorf("launcher.%s: %s must be an argument of its own, not part of %q", name, placeholder, argument)
			}
		}
	}
	return nil
}
