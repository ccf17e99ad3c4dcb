package adapter

import (
	"iter"
	"slices"
	"strings"
)

// Grammar is what we must know of a client's command line to find its prompt.
// Each field is a list of words, separated by spaces.
type Grammar struct {
	// Switches take no value, Valued flags take one, and Lists take all that follow.
	// Any other flag takes the next word, unless that is a flag or a sentence.
	Switches, Valued, Lists string
	// Prompts have the prompt as their value. Those in HeadlessPrompts also make the run headless.
	Prompts, HeadlessPrompts string
	// Once belong to one conversation, and are not given to a successor.
	Once string
	// HeadlessCommands and ResumeCommands are subcommands. The latter take a conversation's id.
	HeadlessCommands, ResumeCommands string
}

// CommandLine is the arguments of one generation of baton run.
type CommandLine struct {
	Words    []string
	Headless bool
	// TakesPrompt means that the words have none, and that one would be read as a prompt.
	TakesPrompt bool
	// OpenList means that a list of values could swallow a last word.
	OpenList bool
}

// Parse keeps all words for the first generation, and for a successor those that last.
func (g Grammar) Parse(words []string, first bool) CommandLine {
	var line CommandLine
	var hasPrompt, resuming, wantsID, dashes bool
	for rest := words; len(rest) > 0; {
		word, length := rest[0], 1
		subcommand := !dashes && !hasPrompt && !resuming
		switch {
		case word == "--" && !dashes:
			dashes = true
		case isFlag(word) && !dashes:
			length = g.flagLength(rest)
			name, _, _ := strings.Cut(word, "=")
			if among(g.Prompts, name) {
				hasPrompt, line.Headless = true, among(g.HeadlessPrompts, name)
			} else if !among(g.Once, name) {
				line.Words = append(line.Words, rest[:length]...)
			}
		case subcommand && !line.Headless && among(g.HeadlessCommands, word):
			line.Headless, line.Words = true, append(line.Words, word)
		case subcommand && among(g.ResumeCommands, word):
			resuming, wantsID = true, true
		case wantsID:
			wantsID = false
		default:
			hasPrompt = true
		}
		rest = rest[length:]
	}
	if first {
		line.Words = words
	}
	line.TakesPrompt = !first || !hasPrompt && !wantsID
	line.OpenList = (!first || !dashes) && slices.ContainsFunc(line.Words, func(word string) bool { return among(g.Lists, word) })
	return line
}

// Mode tells a headless run from an interactive one.
func (g Grammar) Mode(words []string) Mode {
	if g.Parse(words, true).Headless {
		return Headless
	}
	return Interactive
}

// RunArguments are those of one generation of baton run. The prompt is added where the words take one.
func (g Grammar) RunArguments(given []string, first bool, prompt string, add func(line CommandLine, prompt string) []string) []string {
	line := g.Parse(given, first)
	if prompt == "" || !line.TakesPrompt {
		return line.Words
	}
	return add(line, prompt)
}

// PromptFirst puts a prompt in front, where no list of values can swallow it.
func PromptFirst(line CommandLine, prompt string) []string {
	return append([]string{prompt}, line.Words...)
}

// PromptByFlag is WithPrompt for a parsed line.
func PromptByFlag(line CommandLine, prompt string) []string {
	return WithPrompt(prompt, line.Headless, line.Words...)
}

// flagLength counts the first word, which is a flag, and its values.
func (g Grammar) flagLength(words []string) int {
	flag := words[0]
	values := slices.IndexFunc(words[1:], isFlag)
	if values < 0 {
		values = len(words) - 1
	}
	attached := strings.Contains(flag, "=") || len(flag) > 2 && flag[1] != '-'
	switch {
	case values == 0 || attached || among(g.Switches, flag):
		return 1
	case among(g.Lists, flag):
		return 1 + values
	case among(g.Valued, flag) || among(g.Prompts, flag) || !strings.ContainsAny(words[1], " \n"):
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

// Options lists a command line's options up to --, each with the word that would be its value.
func Options(arguments []string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, argument := range arguments {
			name, value, attached := strings.Cut(argument, "=")
			if !attached && i+1 < len(arguments) {
				value = arguments[i+1]
			}
			if argument == "--" || strings.HasPrefix(name, "-") && !yield(name, value) {
				return
			}
		}
	}
}

// WithPrompt is the command line of a client that takes its prompt with -p when headless, and else with -i.
func WithPrompt(prompt string, headless bool, arguments ...string) []string {
	if headless {
		return append([]string{"-p", prompt}, arguments...)
	}
	return append([]string{"-i", prompt}, arguments...)
}
