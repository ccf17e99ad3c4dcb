package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Commands is the tree of commands, from which a release's man pages and completions are made.
func Commands() *cobra.Command { return newRootCommand(&app{}) }

func newRootCommand(a *app) *cobra.Command {
	var version bool
	root := &cobra.Command{
		Use:   "baton",
		Short: "Coordinate coding agents that work on one git repository",
		Long: `Baton coordinates coding agents that work on one git repository at once:
mail, claims on files, one writer for each worktree, and handovers to a successor.

Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 refused,
4 this session is retired, 5 timed out.
Settings are listed by:  baton help settings`,
		Example: `  baton init
  baton run auth --worktree -- claude
  baton status
  baton land auth`,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if version {
				return a.print(struct {
					Version string `json:"version"`
				}{connect.Version()}, "baton "+connect.Version())
			}
			return a.runGroup(cmd, args)
		},
	}
	root.Flags().BoolVar(&version, "version", false, "Print the version")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "Print JSON, also for a failure")
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	cobra.EnableCommandSorting = false
	for _, section := range a.sections() {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for _, command := range section.commands {
			command.GroupID = section.title
			root.AddCommand(command)
		}
	}
	root.SetHelpCommandGroupID(root.Groups()[len(root.Groups())-1].ID)
	root.SetHelpCommand(newHelpCommand(a))
	root.InitDefaultHelpCmd()
	return root
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := newRootCommand(a)
	// What fails before a command runs is cobra's complaint about the usage.
	running := false
	visit(root, func(cmd *cobra.Command) {
		run := cmd.RunE
		if run == nil {
			run, cmd.Args = a.runGroup, cobra.ArbitraryArgs
		}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			running = true
			for i, arg := range args {
				args[i] = strings.TrimPrefix(arg, operandMark)
			}
			return run(cmd, args)
		}
	})
	root.SetArgs(markOperands(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !running {
		a.json = a.json || asksForJSON(args)
		err = usageMistake(cmd, args, err)
	}
	return a.report(err)
}

// operandMark cannot occur in a real argument.
const operandMark = "\x00"

// markOperands keeps a sentence that begins with a dash, such as a list item in
// a message, from being read as flags.
func markOperands(root *cobra.Command, args []string) []string {
	marked := append([]string{}, args...)
	cmd, _, _ := root.Find(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, _ := strings.Cut(args[i], "=")
		if strings.HasPrefix(name, "-") && strings.ContainsAny(name, " \t\n") {
			marked[i] = operandMark + args[i]
		} else if long, ok := strings.CutPrefix(args[i], "--"); ok {
			if flag := cmd.Flags().Lookup(long); flag != nil && flag.NoOptDefVal == "" {
				i++ // its value may be anything
			}
		}
	}
	return marked
}

func visit(cmd *cobra.Command, do func(*cobra.Command)) {
	do(cmd)
	for _, child := range cmd.Commands() {
		visit(child, do)
	}
}

// runGroup is the action of a command that only holds others.
func (a *app) runGroup(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownCommand(cmd, args[0])
	case a.json:
		return usageError(cmd, "%s needs a command", cmd.CommandPath())
	}
	return cmd.Help()
}

func unknownCommand(parent *cobra.Command, word string) error {
	var names []string
	for _, child := range parent.Commands() {
		if !child.Hidden {
			names = append(names, child.Name())
		}
	}
	failure := proto.Errorf(proto.CodeInvalid, "%s has no command %q", parent.CommandPath(), display.OneLine(word, 80))
	if nearest, edits := display.Nearest(word, names); nearest != "" && edits <= 2 {
		return failure.WithHint("The nearest is:  %s %s", parent.CommandPath(), nearest)
	}
	return failure.WithHint("See the commands:  %s --help", parent.CommandPath())
}

func usageMistake(cmd *cobra.Command, args []string, complaint error) error {
	// The flags of a mistyped command are unknown too, but they are not the cause.
	if !cmd.HasParent() && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return unknownCommand(cmd, args[0])
	}
	return usageError(cmd, "%v", complaint)
}

// usageError reports bad usage, with the right one as its hint.
func usageError(cmd *cobra.Command, format string, args ...any) error {
	return proto.Errorf(proto.CodeInvalid, "%s", fmt.Sprintf(format, args...)).
		WithHint("Usage:  %s\nMore:   %s --help", cmd.UseLine(), cmd.CommandPath())
}

// asksForJSON finds the flag in arguments that could not be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
