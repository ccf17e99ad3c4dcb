package render

import (
	"cmp"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// TasksReply lists tasks, or tells all about the only one.
func TasksReply(reply proto.TasksReply) string {
	if len(reply.Tasks) == 1 {
		return Task(reply.Tasks[0])
	}
	return cmp.Or(taskTable(reply.Tasks), "There are no tasks.")
}

// TakeTaskReply describes the task that was taken, if there was one.
func TakeTaskReply(reply proto.TakeTaskReply) string {
	if reply.Task == nil {
		return "Nothing is open."
	}
	return Task(*reply.Task)
}

// TaskState says in one line where a task stands.
func TaskState(task proto.Task) string {
	words := "Task " + string(task.ID) + " is " + string(task.State)
	if task.State == proto.TaskClaimed {
		words += " by " + string(task.Agent)
	}
	if task.Reason != "" {
		return words + ": " + summary(task.Reason)
	}
	return words + "."
}

// Task tells all about one task.
func Task(task proto.Task) string {
	var out text
	out.add(TaskState(task))
	out.quote(task.Goal)
	if task.Recommendation != "" {
		out.add("Recommended:")
		out.quote(task.Recommendation)
	}
	if len(task.After) > 0 {
		out.addf("After: %s", display.List(task.After))
	}
	if len(task.Zones) > 0 {
		out.addf("Zones: %s", display.List(task.Zones))
	}
	if task.DoneWhen != "" {
		out.add("Done when this exits 0:")
		out.quote(task.DoneWhen)
	}
	if proof := task.Proof; proof != nil {
		out.addf("On %.10s, %s.", proof.Commit, proof.Verdict())
		out.quote(proof.Output)
	}
	return out.String()
}

func taskTable(tasks []proto.Task) string {
	var rows [][]string
	for _, task := range tasks {
		remark := task.Reason
		if remark == "" && task.Recommendation != "" {
			remark = "recommended: " + task.Recommendation
		}
		rows = append(rows, []string{string(task.ID), string(task.State), string(task.Agent), display.OneLine(task.Goal, 60), display.OneLine(remark, 80)})
	}
	return Table([]string{"TASK", "STATE", "AGENT", "GOAL", "REMARK"}, rows)
}
