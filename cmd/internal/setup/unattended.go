package setup

import (
	"path/filepath"
)

const unattendedAllows = "Unattended work is on. Agents that Baton starts edit files and run commands, tests and commits without asking: " +
	"Claude Code may run any shell command, Codex any inside its workspace-write sandbox, and Gemini CLI any tool. " +
	"Clients that you start yourself are as before."

func (s site) unattendedStep() step {
	set := func(on bool) rewrite {
		return func(content []byte) ([]byte, error) {
			var settings struct{ Unattended bool }
			if err := decodeTOML(content, &settings); err != nil || settings.Unattended == on {
				return content, err
			}
			mark, text, lineEnd := splitText(content)
			rest := withoutKey(string(text), "unattended")
			if on {
				// Further down, the key would belong to a table.
				rest = "unattended = true" + lineEnd + rest
			}
			return []byte(mark + rest), nil
		}
	}
	return fileStep("unattended work", filepath.Join(s.DataDir(), "config.toml"), 0o600, set(true), set(false))
}
