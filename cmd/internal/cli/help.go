package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/config"
)

func newHelpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND | settings]",
		Short: "Explain a command, or list the settings",
		Example: `  baton help claim
  baton help settings`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			var topics []string
			if parent, _, err := cmd.Root().Find(args); err == nil {
				for _, child := range parent.Commands() {
					if child.IsAvailableCommand() {
						topics = append(topics, child.Name())
					}
				}
			}
			if len(args) == 0 {
				topics = append(topics, "settings")
			}
			return topics, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "settings" {
				return runHelpSettings(a)
			}
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return usageError(cmd, "%v", err)
			}
			if len(rest) > 0 {
				return unknownCommand(topic, rest[0])
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func runHelpSettings(a *app) error {
	type setting struct {
		Name    string `json:"name"`
		Default string `json:"default"`
		Help    string `json:"help"`
	}
	var reply struct {
		Settings []setting `json:"settings"`
	}
	var text strings.Builder
	text.WriteString("Settings are read from these files; a later one overrides an earlier one:\n")
	for _, file := range config.Files(".git/baton") {
		fmt.Fprintf(&text, "  %s\n", file)
	}
	for _, s := range config.Default().Settings() {
		reply.Settings = append(reply.Settings, setting{s.Name, s.Value, s.Help})
		fmt.Fprintf(&text, "\n%s = %s\n    %s", s.Name, s.Value, s.Help)
	}
	return a.print(reply, text.String())
}
