package runner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArguments(t *testing.T) {
	// Words are separated by spaces, and an underscore is a space inside one.
	words := func(line string) []string {
		fields := strings.Fields(line)
		for i, field := range fields {
			fields[i] = strings.ReplaceAll(field, "_", " ")
		}
		return fields
	}
	for _, c := range []struct{ given, first, successor string }{
		{"copilot --resume abc --model m -i go", "copilot --resume abc --model m -i go", "copilot -i P --model m"},
		{"copilot --allow-all-tools -p go", "copilot --allow-all-tools -p go", "copilot -p P --allow-all-tools"},
		{"opencode -c --auto", "opencode --prompt P -c --auto", "opencode --prompt P --auto"},
		{"opencode run -m a/b go on", "opencode run -m a/b go on", "opencode run P -m a/b"},
		{"pi --session abc -p go --model m", "pi --session abc -p go --model m", "pi P -p --model m"},
		{"claude", "claude P", "claude P"},
		{"/opt/claude fix_it", "/opt/claude fix_it", "/opt/claude P"},
		{"claude --model opus go", "claude --model opus go", "claude P --model opus"},
		{"claude -p go --verbose", "claude -p go --verbose", "claude P -p --verbose"},
		{"claude --allowedTools Bash Edit", "claude P --allowedTools Bash Edit", "claude P --allowedTools Bash Edit"},
		{"claude --add-dir a b -- go", "claude --add-dir a b -- go", "claude P --add-dir a b"},
		{"claude -c go", "claude -c go", "claude P"},
		{"claude --resume", "claude P --resume", "claude P"},
		{"claude --resume abc --fork-session --model=opus", "claude P --resume abc --fork-session --model=opus", "claude P --model=opus"},
		{"claude --session-id=abc -r abc go", "claude --session-id=abc -r abc go", "claude P"},
		{"claude --append-system-prompt be_brief go", "claude --append-system-prompt be_brief go", "claude P --append-system-prompt be_brief"},
		{"claude --new-switch fix_it", "claude --new-switch fix_it", "claude P --new-switch"},
		{"claude --new-option high", "claude P --new-option high", "claude P --new-option high"},
		{"claude -_a_list", "claude -_a_list", "claude P"},
		{"claude --safe-mode go -w x", "claude --safe-mode go -w x", "claude P --safe-mode"},
		{"claude -w x --tmux go", "claude -w x --tmux go", "claude P"},

		{"codex", "codex --no-daemon P", "codex --no-daemon P"},
		{"codex --no-daemon go", "codex --no-daemon go", "codex --no-daemon P"},
		{"codex -c a=b_c -m gpt go", "codex --no-daemon -c a=b_c -m gpt go", "codex --no-daemon -c a=b_c -m gpt P"},
		{"codex resume", "codex --no-daemon resume", "codex --no-daemon P"},
		{"codex resume --last -m gpt", "codex --no-daemon resume --last -m gpt", "codex --no-daemon -m gpt P"},
		{"codex fork abc", "codex --no-daemon fork abc P", "codex --no-daemon P"},
		{"codex exec --json -s workspace-write -", "codex exec --json -s workspace-write -", "codex exec --json -s workspace-write P"},
		{"codex exec resume abc go", "codex exec resume abc go", "codex exec P"},
		{"codex -i a.png b.png", "codex --no-daemon -i a.png b.png -- P", "codex --no-daemon P"},
		{"codex -- resume", "codex --no-daemon -- resume", "codex --no-daemon P"},

		{"gemini -y", "gemini -i P -y", "gemini -i P -y"},
		{"gemini -p fix_it --approval-mode yolo", "gemini -p fix_it --approval-mode yolo", "gemini -p P --approval-mode yolo"},
		{"gemini --prompt-interactive=go -m pro", "gemini --prompt-interactive=go -m pro", "gemini -i P -m pro"},
		{"gemini -w x -y", "gemini -i P -w x -y", "gemini -i P -y"},
		{"gemini --resume latest -s go", "gemini --resume latest -s go", "gemini -i P -s"},

		{"./agent.sh --resume x go", "./agent.sh --resume x go", "./agent.sh --resume x go"},
		{"sh a.sh {brief} {prompt} x{brief}", "sh a.sh B P x{brief}", "sh a.sh B P x{brief}"},
	} {
		assert.Equal(t, words(c.first), arguments(words(c.given), true, "B", "P", "."), "first generation of %s", c.given)
		assert.Equal(t, words(c.successor), arguments(words(c.given), false, "B", "P", "."), "successor of %s", c.given)
	}
}

func TestNoPromptIsAddedWhenThereIsNothingToTell(t *testing.T) {
	assert.Equal(t, []string{"gemini", "-y"}, arguments([]string{"gemini", "-y"}, true, "", "", "."))
}
