package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/crew"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/worktree/git"
)

func newTaskCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "File, take and finish tasks",
		Example: `  baton task add "Write the release notes"
  baton task take
  baton task done`,
	}
	cmd.AddCommand(newTaskAddCommand(a), newTaskListCommand(a), newTaskTakeCommand(a), newTaskDoneCommand(a),
		newTaskMarkCommand(a, "block", proto.TaskBlocked, "Say that a task cannot go on, and what blocks it", `--why "needs the staging password"`),
		newTaskMarkCommand(a, "refuse", proto.TaskRefused, "Decline a task without starting it", `--why "t1 already covers it"`),
		newTaskMarkCommand(a, "reopen", proto.TaskOpen, "Make a task open again, with all its attempts", "t2"))
	return cmd
}

func newTaskAddCommand(a *app) *cobra.Command {
	var request proto.AddTaskRequest
	var after []string
	cmd := &cobra.Command{
		Use:   "add GOAL",
		Short: "File a task, or an unsettled question with a recommendation",
		Long:  "File a task, or an unsettled question with a recommendation. GOAL may be - for standard input.",
		Example: `  baton task add "Add the refund endpoint" --id api --done-when "go test ./api/..."
  baton task add "Round half up or to even?" --recommend "To even, as the ledger does"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Goal, err = a.readText(args[0], "a goal", proto.MaxGoalBytes); err != nil {
				return err
			}
			request.After = typed[proto.TaskID](after)
			if tree, err := locate(); err == nil && request.DoneWhen != "" {
				request.Base = git.Head(tree)
			}
			return ask(cmd.Context(), a, proto.OpTaskAdd, request, render.TaskState)
		},
	}
	cmd.Flags().StringVar((*string)(&request.ID), "id", "", "Give it this `ID` in place of the next of t1, t2, …")
	cmd.Flags().StringSliceVar(&after, "after", nil, "Keep it from being taken until the task with this `ID` is done")
	cmd.Flags().StringVar(&request.Recommendation, "recommend", "", "What you would decide, as `TEXT`")
	cmd.Flags().StringVar(&request.DoneWhen, "done-when", "", "Shell `COMMAND` that proves it (operator only)")
	return cmd
}

func newTaskListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list [ID]",
		Short:   "List the tasks, or show one with its proof",
		Example: "  baton task list\n  baton task list api",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpTaskList, proto.TaskRequest{ID: proto.TaskID(optional(args))}, render.TasksReply)
		},
	}
}

func newTaskTakeCommand(a *app) *cobra.Command {
	var request proto.TakeTaskRequest
	cmd := &cobra.Command{
		Use:     "take [ID]",
		Short:   "Take a task, by default the oldest that is ready",
		Example: "  baton task take\n  baton task take api --agent auth",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = proto.TaskID(optional(args))
			return ask(cmd.Context(), a, proto.OpTaskTake, request, render.TakeTaskReply)
		},
	}
	cmd.Flags().StringVar((*string)(&request.Agent), "agent", "", "Give it to the agent with this `NAME` (operator only)")
	return cmd
}

func newTaskMarkCommand(a *app, verb string, state proto.TaskState, short, example string) *cobra.Command {
	request := proto.MarkTaskRequest{State: state}
	cmd := &cobra.Command{
		Use:     verb + " [ID]",
		Short:   short,
		Long:    short + ". ID defaults to the one task that you hold.",
		Example: "  baton task " + verb + " " + example,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = proto.TaskID(optional(args))
			return ask(cmd.Context(), a, proto.OpTaskMark, request, render.TaskState)
		},
	}
	cmd.Flags().StringVar(&request.Reason, "why", "", "The reason, as `TEXT`")
	return cmd
}

func newTaskDoneCommand(a *app) *cobra.Command {
	request := proto.MarkTaskRequest{State: proto.TaskDone}
	var limit proto.Duration
	cmd := &cobra.Command{
		Use:   "done [ID]",
		Short: "Finish a task",
		Long: `Finish a task. ID defaults to the one task that you hold.
A task with a done_when is finished by the operator, for whom this runs that command.`,
		Example: "  baton task done\n  baton task done api",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = proto.TaskID(optional(args))
			if err := proveAsOperator(cmd.Context(), request.ID, limit.Duration); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpTaskMark, request, render.TaskState)
		},
	}
	cmd.Flags().StringVar(&request.Reason, "why", "", "The outcome or the answer, as `TEXT`")
	proofLimitFlag(cmd, &limit)
	return cmd
}

func proofLimitFlag(cmd *cobra.Command, limit *proto.Duration) {
	limit.Duration = 10 * time.Minute
	durationFlag(cmd, limit, "proof-limit", "Fail a done_when that runs for longer")
}

// proveAsOperator runs the task's done_when, if it has one and the caller is the operator.
func proveAsOperator(ctx context.Context, id proto.TaskID, limit time.Duration) error {
	if connect.Remote() || id == "" {
		return nil
	}
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	// An empty record changes nothing, and is forbidden to all but the operator.
	task, err := client.Call(ctx, c, proto.OpTaskRecord, proto.RecordTaskRequest{ID: id})
	if proto.HasCode(err, proto.CodeForbidden) {
		return nil
	}
	if err != nil || task.DoneWhen == "" || task.State == proto.TaskDone {
		return err
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	return crew.Prove(ctx, c, task, tree.Root, clients.Environ(), limit)
}
