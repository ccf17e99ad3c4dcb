package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/batontest"
)

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace(text)
}

func TestTheReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	root := newRootCommand(&app{})
	page.WriteString("# Reference\n\n<!-- Generated from the code: see contributing.md. -->\n\n" +
		"Every command takes `--json`, and then prints one object (followers: one a line). `-` stands for standard input.\n" +
		"Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 refused, 4 this session is retired, 5 timed out.\n\n## Commands\n")
	visit(root, func(cmd *cobra.Command) {
		if cmd.Hidden || cmd == root || cmd.HasSubCommands() {
			return
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s.\n\n    %s\n", cmd.CommandPath(), cmd.Short, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		if cmd.Long != "" {
			fmt.Fprintf(&page, "\n%s\n", cmd.Long)
		}
		if cmd.HasAvailableLocalFlags() {
			page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if value, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
				fmt.Fprintf(&page, "| `%s` | %s |\n", strings.TrimSpace("--"+flag.Name+" "+value), cell(usage))
			}
		})
	})
	page.WriteString("\n## Settings\n\nSettings are read from `~/.config/baton/config.toml` (or under `$XDG_CONFIG_HOME`), and then from\n" +
		"`.git/baton/config.toml`, which overrides it. A change applies at once; one under `cluster` or `listen` needs `baton shutdown`.\n\n" +
		"| Setting | Default | Meaning |\n|---|---|---|\n")
	for _, setting := range config.Default().Settings() {
		fmt.Fprintf(&page, "| `%s` | `%s` | %s |\n", setting.Name, setting.Value, cell(setting.Help))
	}
	batontest.Golden(t, "../../../docs/reference.md", page.String())
}

// Hidden commands count too: installed hooks and running brokers of older versions call them.
func TestTheCommandLineIsKept(t *testing.T) {
	var lines strings.Builder
	visit(newRootCommand(&app{}), func(cmd *cobra.Command) {
		fmt.Fprintln(&lines, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			fmt.Fprintln(&lines, cmd.CommandPath(), strings.TrimSuffix("--"+flag.Name+" -"+flag.Shorthand, " -"), flag.Value.Type(), cmp.Or(flag.DefValue, `""`))
		})
	})
	for _, setting := range config.Default().Settings() {
		fmt.Fprintln(&lines, "setting", setting.Name)
	}
	batontest.Golden(t, "testdata/commandline.golden", lines.String())
}

var shownCommand = regexp.MustCompile("(?s)`(baton [^`\n]+)`|```sh\n(.*?)```")

// The docs' shell blocks are run in cmd/internal/acceptance. This also covers the help, and passing mentions.
func TestEveryCommandThatIsMentionedExists(t *testing.T) {
	root, mentions := newRootCommand(&app{}), 0
	check := func(where, line string) {
		file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
		if !assert.NoError(t, err, where) {
			return
		}
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "baton" {
				mentions++
				assert.NoError(t, unknownIn(root, call.Args[1:]), "%s: %s", where, line)
			}
		}
	}
	visit(root, func(cmd *cobra.Command) { check(cmd.CommandPath(), cmd.Example) })
	require.NoError(t, filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".md") || strings.Contains(path, "/testdata/") {
			return err
		}
		content, err := os.ReadFile(path)
		for _, match := range shownCommand.FindAllStringSubmatch(string(content), -1) {
			check(path, match[1]+match[2])
		}
		return err
	}))
	require.Greater(t, mentions, 100)
}

func unknownIn(root *cobra.Command, words []*syntax.Word) error {
	var args []string
	for _, word := range words {
		args = append(args, word.Lit())
	}
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return unknownCommand(cmd, rest[0])
	}
	for _, arg := range rest {
		name, isFlag := strings.CutPrefix(arg, "--")
		if arg == "--" || cmd.DisableFlagParsing {
			break
		}
		if name, _, _ = strings.Cut(name, "="); isFlag && name != "help" && cmd.Flag(name) == nil {
			return fmt.Errorf("%s has no flag --%s", cmd.CommandPath(), name)
		}
	}
	return nil
}
