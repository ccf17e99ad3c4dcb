package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/proto"
)

// grammar is what we must know of a client's command line to find its prompt.
// Each field is a list of flags, separated by spaces.
type grammar struct {
	client proto.ClientKind
	// switches take no value, valued flags take one, and lists take all that follow.
	// Any other flag takes the next word, unless that is a flag or a sentence.
	switches, valued, lists string
	// prompts have the prompt as their value.
	prompts string
	// once belong to one conversation, and are not given to a successor.
	once string
}

func grammarOf(command []string) *grammar {
	if len(command) == 0 {
		return nil
	}
	switch kind := proto.ClientKind(filepath.Base(command[0])); kind {
	case proto.Claude:
		return &grammar{
			client: kind,
			switches: "-p --print -c --continue --fork-session --verbose --bare --ide --chrome --no-chrome --strict-mcp-config " +
				"--dangerously-skip-permissions --allow-dangerously-skip-permissions --disable-slash-commands " +
				"--include-partial-messages --include-hook-events --replay-user-messages --no-session-persistence " +
				"--tmux --ax-screen-reader --brief --restricted --safe-mode --forward-subagent-text --exclude-dynamic-system-prompt-sections",
			valued: "--system-prompt --append-system-prompt --settings --agents --json-schema -n --name -r --resume " +
				"--system-prompt-file --append-system-prompt-file --debug-file --plugin-dir",
			lists: "--allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --add-dir --mcp-config --betas --file",
			once:  "-c --continue -r --resume --fork-session --session-id --from-pr --teleport -w --worktree --tmux",
		}
	case proto.Codex:
		return &grammar{
			client: kind,
			switches: "--no-daemon --last --all --json --oss --search --full-auto --trust --yolo --no-alt-screen --ephemeral " +
				"--skip-git-repo-check --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust " +
				"--include-non-interactive --strict-config --approve-for-me --worktree --ignore-user-config --ignore-rules",
			valued: "-c --config -C --cd --add-dir -o --output-last-message --output-schema",
			lists:  "-i --image",
			once:   "--last --all --include-non-interactive -i --image --worktree",
		}
	case proto.Gemini:
		return &grammar{
			client:   kind,
			switches: "-y --yolo -s --sandbox -d --debug --skip-trust --screen-reader --raw-output --accept-raw-output-risk",
			valued:   "--include-directories --allowed-tools --policy --admin-policy --session-file",
			prompts:  "-p --prompt -i --prompt-interactive",
			once:     "-r --resume --session-id --session-file -w --worktree",
		}
	}
	return nil
}

// commandLine is a client's command line, taken apart.
type commandLine struct {
	// lasting are the words that a successor gets too.
	lasting []string
	// headless marks codex exec and gemini -p.
	headless  bool
	hasPrompt bool
	// wantsID means that codex would take a prompt for the conversation to resume.
	wantsID bool
	// dashes means that -- was given, so that all further words are operands.
	dashes bool
}

// arguments is the command of one generation of baton run.
func arguments(command []string, first bool, brief, prompt, worktree string) []string {
	expanded := config.Launcher{Command: command}.Expand(brief, prompt, worktree)
	g := grammarOf(command)
	if g == nil {
		return expanded
	}
	line := g.parse(expanded[1:])
	words := expanded[1:]
	if !first {
		words, line = line.lasting, commandLine{headless: line.headless}
	}
	if prompt != "" && !line.hasPrompt && !line.wantsID {
		words = g.withPrompt(words, line, prompt)
	}
	// In the shared daemon, a session would get the environment of another.
	if g.client == proto.Codex && !line.headless && !slices.Contains(words, "--no-daemon") {
		words = slices.Concat([]string{"--no-daemon"}, words)
	}
	return slices.Concat(command[:1], words)
}

// withPrompt puts the prompt where no list of values can swallow it.
func (g *grammar) withPrompt(words []string, line commandLine, prompt string) []string {
	switch {
	case g.client == proto.Claude:
		return slices.Concat([]string{prompt}, words)
	case g.client == proto.Gemini && line.headless:
		return slices.Concat([]string{"-p", prompt}, words)
	case g.client == proto.Gemini:
		return slices.Concat([]string{"-i", prompt}, words)
	case !line.dashes && slices.ContainsFunc(words, func(word string) bool { return among(g.lists, word) }):
		return slices.Concat(words, []string{"--", prompt})
	}
	return slices.Concat(words, []string{prompt})
}

func (g *grammar) parse(words []string) commandLine {
	var line commandLine
	resuming := false
	for len(words) > 0 {
		word, length := words[0], 1
		subcommand := g.client == proto.Codex && !line.dashes && !line.hasPrompt && !resuming
		switch {
		case word == "--" && !line.dashes:
			line.dashes = true
		case isFlag(word) && !line.dashes:
			length = g.flagLength(words)
			name, _, _ := strings.Cut(word, "=")
			if among(g.prompts, name) {
				line.hasPrompt, line.headless = true, among("-p --prompt", name)
			} else if !among(g.once, name) {
				line.lasting = append(line.lasting, words[:length]...)
			}
		case subcommand && !line.headless && among("exec e", word):
			line.headless, line.lasting = true, append(line.lasting, word)
		case subcommand && among("resume fork", word):
			resuming, line.wantsID = true, true
		case line.wantsID:
			line.wantsID = false
		default:
			line.hasPrompt = true
		}
		words = words[length:]
	}
	return line
}

// flagLength counts the first word, which is a flag, and its values.
func (g *grammar) flagLength(words []string) int {
	flag := words[0]
	values := slices.IndexFunc(words[1:], isFlag)
	if values < 0 {
		values = len(words) - 1
	}
	attached := strings.Contains(flag, "=") || len(flag) > 2 && flag[1] != '-'
	switch {
	case values == 0 || attached || among(g.switches, flag):
		return 1
	case among(g.lists, flag):
		return 1 + values
	case among(g.valued, flag) || among(g.prompts, flag) || !strings.ContainsAny(words[1], " \n"):
		return 2
	}
	return 1
}

// isFlag is false for a lone dash, and for a sentence that begins with one.
func isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return len(name) > 1 && name[0] == '-' && !strings.ContainsAny(name, " \n")
}

func among(flags, flag string) bool { return slices.Contains(strings.Fields(flags), flag) }
