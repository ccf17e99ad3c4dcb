package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
)

func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that completes commands, agents and launchers",
		Example: `  source <(baton completion bash)
  baton completion zsh > "${fpath[1]}/_baton"
  baton completion fish > ~/.config/fish/completions/baton.fish`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var script strings.Builder
			switch args[0] {
			case "bash":
				err = cmd.Root().GenBashCompletionV2(&script, true)
			case "zsh":
				err = cmd.Root().GenZshCompletion(&script)
			case "fish":
				err = cmd.Root().GenFishCompletion(&script, true)
			default:
				err = usageError(cmd, "there is no completion for %q", args[0])
			}
			if err != nil {
				return err
			}
			return a.print(struct {
				Script string `json:"script"`
			}{script.String()}, script.String())
		},
	}
}

// roster asks a broker that already runs. Pressing Tab never starts one.
func roster(ctx context.Context) []proto.AgentStatus {
	status, _ := callIfRunning(ctx, proto.OpStatus, proto.StatusRequest{})
	return status.Agents
}

// completeAnyAgent completes a flag's value.
func completeAnyAgent(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, agent := range roster(cmd.Context()) {
		names = append(names, cobra.CompletionWithDesc(string(agent.Name), string(agent.State)))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeAgent completes the first argument, and leaves later ones to the shell.
func completeAgent(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeAnyAgent(cmd, args, prefix)
}

func completeAddress(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	addresses := []string{string(proto.Everyone), string(proto.Operator)}
	for _, agent := range roster(cmd.Context()) {
		addresses = append(addresses, string(agent.Name))
		if agent.Role != "" {
			addresses = append(addresses, "@"+string(agent.Role))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), cobra.ShellCompDirectiveNoFileComp
}

func completeLauncher(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	names := clientNames()
	if tree, err := locate(); err == nil {
		settings, _ := config.Load(tree.DataDir())
		for name := range maps.Keys(settings.Launchers) {
			names = append(names, string(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeFlag fails only for a flag that does not exist, which any run shows.
func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

func clientNames() (names []string) {
	for _, kind := range clients.Kinds() {
		names = append(names, string(kind))
	}
	return names
}
