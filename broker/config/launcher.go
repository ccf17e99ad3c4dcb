package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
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

// Launcher finds a launcher by name, among the settings and the built-in ones.
func (c Config) Launcher(name proto.LauncherName, builtIn []proto.ClientKind) (Launcher, error) {
	launcher, configured := c.Launchers[name]
	if !launcher.BuiltIn() || slices.Contains(builtIn, proto.ClientKind(name)) {
		return launcher, nil
	} else if configured {
		return launcher, proto.Errorf(proto.CodeInvalid, "config.toml: %v", needsCommand(name)).WithHint("Correct the file. Every setting is in:  baton help settings")
	}
	return launcher, proto.Errorf(proto.CodeNotFound, "there is no launcher %q; there are %s", name, display.List(c.LauncherNames(builtIn))).
		WithHint("Name one of those, or add [launcher.NAME] with command = [...] to .git/baton/config.toml")
}

// LauncherNames lists those of the settings, then the built-in ones.
func (c Config) LauncherNames(builtIn []proto.ClientKind) []proto.LauncherName {
	names := slices.Sorted(maps.Keys(c.Launchers))
	for _, kind := range builtIn {
		if name := proto.LauncherName(kind); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// CheckLaunchers fails if one, or a fallback, has no command, and is not among the built-in ones.
func (c Config) CheckLaunchers(builtIn []proto.ClientKind) error {
	for _, name := range append(slices.Sorted(maps.Keys(c.Launchers)), c.Fallback...) {
		if _, err := c.Launcher(name, builtIn); err != nil {
			return err
		}
	}
	return nil
}

// BuiltIn reports whether the command is left to the baton program, which knows the clients.
func (l Launcher) BuiltIn() bool { return len(l.Command) == 0 }

func needsCommand(name proto.LauncherName) error {
	return fmt.Errorf(`launcher.%s needs a command, such as command = ["/path/to/agent.sh", "{brief}"]`, name)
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
	if !l.BuiltIn() && l.Command[0] == "" {
		return needsCommand(name)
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
