package setup

import (
	"path/filepath"
	"strings"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
)

func unattendedAllows() string {
	var allowed []string
	for _, client := range clients.All() {
		allowed = append(allowed, client.Facts().Unattended)
	}
	return "Unattended work is on. Agents that Baton starts edit files and run commands, tests and commits without asking: " +
		strings.Join(allowed, "; ") + ". Clients that you start yourself are as before."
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
