package setup

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func unattendedAllows(kinds []proto.ClientKind) string {
	var allowed []string
	for _, kind := range kinds {
		allowed = append(allowed, clients.Find(kind).Facts().Unattended)
	}
	return "Unattended work is on. Agents that Baton starts edit files and run commands, tests and commits without asking. " +
		strings.Join(append(allowed, ""), ". ") + "Clients that you start yourself are as before."
}

func (s environment) unattendedStep() install.Step {
	set := func(on bool) install.Rewrite {
		return func(content []byte) ([]byte, error) {
			var settings struct{ Unattended bool }
			if err := install.DecodeTOML(content, &settings); err != nil || settings.Unattended == on {
				return content, err
			}
			mark, text, lineEnd := install.SplitText(content)
			rest := install.WithoutKey(string(text), "unattended")
			if on {
				// Further down, the key would belong to a table.
				rest = "unattended = true" + lineEnd + rest
			}
			return []byte(mark + rest), nil
		}
	}
	return install.FileStep("unattended work", filepath.Join(s.DataDir(), "config.toml"), 0o600, set(true), set(false))
}

// UnattendedWarnings say why the agents of a built-in launcher could not edit or commit with nobody to ask.
func UnattendedWarnings(ctx context.Context, dir string, settings config.Config, name proto.LauncherName) (warnings []string) {
	if launcher := settings.Launchers[name]; !launcher.BuiltIn() || clients.Find(proto.ClientKind(name)) == nil {
		return nil
	} else if !settings.Unattended && !launcher.Tmux {
		warnings = append(warnings, fmt.Sprintf("%s's agents cannot edit or commit, unless your own settings for it allow that. Give them leave:  baton init --unattended", name))
	}
	scope := []string{"config"}
	if clients.Find(proto.ClientKind(name)).Facts().HidesGitIdentity {
		scope = append(scope, "--local")
	}
	if email, _ := git.Run(ctx, dir, append(scope, "user.email")...); email == "" && (len(scope) > 1 || os.Getenv("GIT_AUTHOR_EMAIL") == "") {
		warnings = append(warnings, fmt.Sprintf("%s's agents cannot commit, as git has no identity in their shell. Set one:  git config user.name NAME; git config user.email EMAIL", name))
	}
	return warnings
}
