package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
)

// shutdownResult is the JSON of shutdown.
type shutdownResult struct {
	// Stopped is false if no broker was running.
	Stopped bool         `json:"stopped"`
	PID     int          `json:"pid,omitempty"`
	Agents  []proto.Name `json:"stopped_agents"`
}

func newShutdownCommand(a *app) *cobra.Command {
	var stopAgents bool
	cmd := &cobra.Command{
		Use:   "shutdown",
		Short: "Stop the broker, and wait until it is gone",
		Long: `Stop the broker, and wait until it is gone. Nothing is lost: agents keep running, and the
next command starts a broker again.`,
		Example: `  baton shutdown
  baton shutdown --stop-agents`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runShutdown(cmd.Context(), a, stopAgents) },
	}
	cmd.Flags().BoolVar(&stopAgents, "stop-agents", false, "First stop every agent that is at work on this machine")
	return cmd
}

func runShutdown(ctx context.Context, a *app, stopAgents bool) error {
	if err := needLocal("shutdown"); err != nil {
		return err
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	var result shutdownResult
	if !connect.Runs(ctx, tree) {
		if stopAgents {
			return a.print(result, "No broker is running, so no agent was stopped. See whether any is at work:  baton status")
		}
		return a.print(result, "No broker is running.")
	}
	c, err := connect.Existing(ctx, ".")
	if err != nil {
		return err
	}
	defer c.Close()
	var words string
	if stopAgents {
		if result.Agents, err = stopWorking(ctx, c); err != nil {
			return err
		}
		if len(result.Agents) > 0 {
			words = fmt.Sprintf("Stopped %s.\n", display.List(result.Agents))
		}
	}
	process, err := connect.Shutdown(ctx, c, tree)
	if err != nil {
		return err
	}
	result.Stopped, result.PID = true, process.PID
	return a.print(result, words+fmt.Sprintf("The broker (pid %d) has stopped.", process.PID))
}

func stopWorking(ctx context.Context, c *client.Client) ([]proto.Name, error) {
	// A session could stop itself before it learns that the rest is forbidden.
	if self, err := client.Call(ctx, c, proto.OpSelf, proto.None{}); err == nil {
		return nil, proto.Errorf(proto.CodeForbidden, "only the operator may stop the broker, and this is a session of %s", self.Session.Agent).
			WithHint("Run it in a terminal without %s.", proto.EnvSession)
	}
	status, err := client.Call(ctx, c, proto.OpStatus, proto.StatusRequest{})
	if err != nil {
		return nil, err
	}
	var names []proto.Name
	for _, agent := range status.Agents {
		if agent.State.Working() && (agent.Host == "" || agent.Host == status.Broker.Host) {
			names = append(names, agent.Name)
		}
	}
	// All at once, since each may take the whole grace time.
	failures := make([]error, len(names))
	var stopping sync.WaitGroup
	for i, name := range names {
		stopping.Go(func() { _, failures[i] = client.Call(ctx, c, proto.OpStop, proto.AgentRequest{Agent: name}) })
	}
	stopping.Wait()
	if failure := errors.Join(failures...); failure != nil {
		// One that ended by itself in the meantime is no failure.
		now, err := client.Call(ctx, c, proto.OpStatus, proto.StatusRequest{})
		if err != nil || slices.ContainsFunc(now.Agents, func(agent proto.AgentStatus) bool {
			return agent.State.Working() && slices.Contains(names, agent.Name)
		}) {
			return nil, failure
		}
	}
	return names, nil
}
