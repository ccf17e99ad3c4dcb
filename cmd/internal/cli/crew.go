package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/crew"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const maxPlanBytes = 16 << 20

func newCrewCommand(a *app) *cobra.Command {
	var options crew.Options
	var timeLimit, proofLimit proto.Duration
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "crew PLAN",
		Short: "Take a plan of tasks to a merged and proven branch",
		Long: `Give each task of a plan an agent and a worktree, and merge it onto the branch
baton/PLAN once its done_when passes. Your own branch and checkout are not touched.
Ctrl-C stops the agents and keeps their work; the same command goes on from there.

  [[task]]
  id = "api"
  goal = "Add the refund endpoint"
  after = ["schema"]
  zones = ["api/"]
  done_when = "go test ./api/..."`,
		Example: `  baton crew plan.toml --dry-run
  baton crew plan.toml --launcher claude --jobs 3`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.TimeLimit, options.ProofLimit, options.Env = timeLimit.Duration, proofLimit.Duration, clients.Environ()
			if options.Jobs < 1 || options.Attempts < 1 || options.ProofLimit == 0 {
				return usageError(cmd, "--jobs, --attempts and --proof-limit must be more than 0")
			}
			raw, err := a.readFile(args[0], "a plan", maxPlanBytes)
			if err != nil {
				return err
			}
			plan, err := crew.Read(args[0], raw)
			if err != nil {
				return err
			}
			if options.Tree, err = locate(); err != nil {
				return err
			}
			if options.Tree.Root == "" || connect.Remote() {
				return proto.Errorf(proto.CodeInvalid, "a crew runs from a checkout on the broker's machine").
					WithHint("Change to one of the repository's worktrees, with %s unset.", connect.EnvURL)
			}
			settings, err := config.Load(options.Tree.DataDir())
			if err != nil {
				return err
			}
			launcher := cmp.Or(proto.LauncherName(strings.ToLower(string(options.Launcher))), settings.DefaultLauncher)
			if options.Launcher != "" {
				if _, err := settings.Launcher(launcher, clients.Kinds()); err != nil {
					return err
				}
			}
			for _, name := range append([]proto.LauncherName{launcher}, settings.Fallback...) {
				for _, warning := range setup.UnattendedWarnings(cmd.Context(), options.Tree.Root, settings, name) {
					a.printToStderr("Warning: " + warning)
				}
			}
			if dryRun {
				return a.printOrder(plan, plan.Order(cmd.Context(), options.Tree.Root, options.Jobs))
			}
			return runCrew(cmd.Context(), a, plan, options)
		},
	}
	cmd.Flags().StringVar((*string)(&options.Launcher), "launcher", "", "Start the agents with the launcher of this `NAME`")
	cmd.Flags().IntVar(&options.Jobs, "jobs", 3, "Work on at most `N` tasks at once")
	cmd.Flags().IntVar(&options.Attempts, "attempts", 3, "Block a task when it has fallen short `N` times")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Check the plan and print its order, starting nothing")
	durationFlag(cmd, &timeLimit, "time-limit", "Stop the whole run after this long")
	proofLimitFlag(cmd, &proofLimit)
	return cmd
}

func (a *app) printOrder(plan crew.Plan, order [][]proto.TaskID) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, to be merged onto %s:", display.Count(len(plan.Tasks), "task"), plan.Branch())
	for i, round := range order {
		fmt.Fprintf(&text, "\n%3d.", i+1)
		for _, id := range round {
			fmt.Fprintf(&text, " %s", id)
		}
	}
	return a.print(struct {
		crew.Plan
		Branch string           `json:"branch"`
		Order  [][]proto.TaskID `json:"order"`
	}{plan, plan.Branch(), order}, text.String())
}

func runCrew(ctx context.Context, a *app, plan crew.Plan, options crew.Options) error {
	// A plan's zones are relative to the root, wherever the command is given.
	broker, err := connect.Command(ctx, options.Tree.Root)
	if err != nil {
		return err
	}
	defer broker.Close()
	ctx, stop := interruptible(ctx)
	defer stop()
	display := a.crewDisplay(ctx, plan)
	options.Report = func(step crew.Step) { display.Show(step, time.Now()) }
	outcome, err := crew.Run(ctx, broker, plan, options)
	display.Close()
	if outcome == nil {
		return err
	}
	return a.printWithFailure(func(f failure) any {
		return struct {
			*crew.Outcome
			failure
		}{outcome, f}
	}, crewSummary(outcome), err)
}

// crewDisplay shows progress, which with --json must keep off standard output.
func (a *app) crewDisplay(ctx context.Context, plan crew.Plan) *crew.Display {
	out := a.out
	if a.json {
		out = a.errOut
	}
	terminal, ok := out.(*os.File)
	if !ok || !isTerminal(terminal) || os.Getenv("TERM") == "dumb" {
		return crew.NewDisplay(out, plan, nil)
	}
	display := crew.NewDisplay(out, plan, func() int {
		if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	})
	go func() {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; {
			display.Tick(<-ticks)
		}
	}()
	return display
}

func crewSummary(outcome *crew.Outcome) string {
	done := map[proto.TaskID]bool{}
	var rows [][]string
	for _, task := range outcome.Tasks {
		remark := crew.Describe(task)
		var awaited []proto.TaskID
		for _, id := range task.After {
			if !done[id] {
				awaited = append(awaited, id)
			}
		}
		if task.State == proto.TaskOpen && len(awaited) > 0 {
			remark = "waits for " + display.List(awaited)
		}
		done[task.ID] = task.State == proto.TaskDone
		rows = append(rows, []string{string(task.ID), string(task.State), remark})
	}
	closing := fmt.Sprintf("What is merged so far is on %s.", outcome.Branch)
	if outcome.Done {
		closing = fmt.Sprintf("Every proof passes on %s (%.10s). Review it:  baton diff %[3]s\nThen land it:  baton land %[3]s", outcome.Branch, outcome.Commit, outcome.Plan)
	}
	return "\n" + render.Table([]string{"TASK", "STATE", "REMARK"}, rows) + "\n\n" + closing
}
