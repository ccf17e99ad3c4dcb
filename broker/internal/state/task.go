package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// AddTask files a task. Filing a plan's task again brings it up to date.
func (tx *Tx) AddTask(who Who, request proto.AddTaskRequest) (proto.Task, error) {
	from, err := tx.activeSpeaker(who)
	if err == nil && (request.DoneWhen != "" || request.Plan != "" || len(request.Zones) > 0) {
		err = tx.OperatorOnly(who, "run a plan, or give a task a done_when or zones")
	}
	if err != nil {
		return proto.Task{}, err
	}
	task, err := tx.draftTask(request)
	if err != nil {
		return proto.Task{}, err
	}
	old, exists := tx.taskByID(task.ID)
	switch {
	case exists && (old.Plan == "" || old.Plan != task.Plan):
		return proto.Task{}, proto.Errorf(proto.CodeNameInUse, "there is a task %s already: %s", old.ID, display.OneLine(old.Goal, 80)).
			WithHint("Choose another id.")
	case exists:
		return tx.replan(old, task), nil
	case len(tx.tasks) >= proto.MaxTasks && !slices.ContainsFunc(tx.tasks, finished):
		return proto.Task{}, proto.Errorf(proto.CodeLimit, "the limit of %d unfinished tasks is reached", proto.MaxTasks).
			WithHint("Finish or refuse some:  baton task list")
	}
	task.From = from
	tx.setTask(task)
	return task, nil
}

func (v View) draftTask(request proto.AddTaskRequest) (proto.Task, error) {
	task := proto.Task{
		State: proto.TaskOpen, Goal: strings.TrimSpace(request.Goal), Recommendation: request.Recommendation,
		Plan: request.Plan, Zones: request.Zones, DoneWhen: strings.TrimSpace(request.DoneWhen), Base: request.Base,
	}
	id, err := proto.ParseName(string(cmp.Or(request.ID, v.nextTaskID())))
	task.ID = proto.TaskID(id)
	if err = cmp.Or(err, checkLength("the recommendation", task.Recommendation), checkLength("done_when", task.DoneWhen), checkLength("the base", string(task.Base))); err != nil {
		return task, err
	}
	if task.Goal == "" {
		return task, proto.Errorf(proto.CodeInvalid, "a task needs a goal").WithHint(`For example:  baton task add "Write the release notes"`)
	}
	if len(task.Goal) > proto.MaxGoalBytes {
		return task, proto.Errorf(proto.CodeLimit, "the goal is over the limit of %d KiB", proto.MaxGoalBytes>>10).
			WithHint("Put the long part in a file, and give its path.")
	}
	for _, typed := range request.After {
		before, err := v.findTask(typed)
		if err != nil {
			return task, err
		}
		if !slices.Contains(task.After, before.ID) {
			task.After = append(task.After, before.ID)
		}
	}
	return task, nil
}

func (v View) nextTaskID() proto.TaskID {
	var highest uint64
	for _, task := range v.tasks {
		if digits, ok := strings.CutPrefix(string(task.ID), "t"); ok {
			if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
				highest = max(highest, n)
			}
		}
	}
	return proto.TaskID(fmt.Sprint("t", highest+1))
}

// replan applies a plan's new wording. A new goal is new work, and any other
// change is a new chance for work that has not been merged.
func (tx *Tx) replan(old, planned proto.Task) proto.Task {
	if old.Goal == planned.Goal && old.DoneWhen == planned.DoneWhen && slices.Equal(old.Zones, planned.Zones) && slices.Equal(old.After, planned.After) {
		return old
	}
	task := old
	task.Goal, task.DoneWhen, task.Zones, task.After = planned.Goal, planned.DoneWhen, planned.Zones, planned.After
	if task.State != proto.TaskClaimed && (task.Goal != old.Goal || task.Merged == "") {
		task = reopened(task)
	}
	tx.setTask(task)
	return task
}

// TakeTask claims the named task, or else the oldest that is ready. A question
// and a plan's task are never handed out unasked.
func (tx *Tx) TakeTask(who Who, request proto.TakeTaskRequest) (proto.TakeTaskReply, error) {
	taker, err := tx.taker(who, request)
	if err != nil {
		return proto.TakeTaskReply{}, err
	}
	if request.ID == "" {
		next := slices.IndexFunc(tx.tasks, func(task proto.Task) bool {
			return task.State == proto.TaskOpen && task.Plan == "" && task.Recommendation == "" && tx.ready(task) == nil
		})
		if next < 0 {
			return proto.TakeTaskReply{}, nil
		}
		request.ID = tx.tasks[next].ID
	}
	task, err := tx.findTask(request.ID)
	switch {
	case err != nil:
		return proto.TakeTaskReply{}, err
	case task.State == proto.TaskClaimed && task.Agent == taker:
		return proto.TakeTaskReply{Task: &task}, nil
	case task.Plan != "" && !who.Operator:
		return proto.TakeTaskReply{}, plannedTask(task)
	case finished(task) || task.State == proto.TaskClaimed && !who.Operator:
		return proto.TakeTaskReply{}, unavailable(task)
	}
	if err := tx.ready(task); err != nil {
		return proto.TakeTaskReply{}, err
	}
	if task.State == proto.TaskBlocked {
		task.Reason = ""
	}
	task.State, task.Agent = proto.TaskClaimed, taker
	tx.setTask(task)
	if who.Operator && task.Plan == "" {
		tx.notice(taker, "The operator gave you task %s. Read it:  baton task list %[1]s", task.ID)
	}
	return proto.TakeTaskReply{Task: &task}, nil
}

func (tx *Tx) taker(who Who, request proto.TakeTaskRequest) (proto.Name, error) {
	if request.Agent == "" {
		a, err := tx.working(who)
		if err != nil {
			return "", err
		}
		return a.Name, nil
	}
	if err := tx.OperatorOnly(who, "give a task to an agent"); err != nil {
		return "", err
	}
	// A crew assigns a task before it spawns the agent of that name.
	if task, _ := tx.taskByID(request.ID); task.Plan != "" && proto.TaskID(request.Agent) == task.ID {
		return request.Agent, nil
	}
	a, err := tx.find(request.Agent)
	if err != nil {
		return "", err
	}
	return tx.forwardedTo(a).Name, nil
}

// MarkTask makes a task done, blocked, refused or open again.
func (tx *Tx) MarkTask(who Who, request proto.MarkTaskRequest) (proto.Task, error) {
	marker := proto.Operator
	if !who.Operator {
		a, err := tx.working(who)
		if err != nil {
			return proto.Task{}, err
		}
		marker = a.Name
	}
	task, err := tx.resolveTask(marker, request.ID)
	if err != nil {
		return proto.Task{}, err
	}
	reason := strings.TrimSpace(request.Reason)
	if err := cmp.Or(wellMarked(request.State, reason), tx.mayMark(marker, task, request.State)); err != nil {
		return proto.Task{}, err
	}
	if task.State == request.State && task.State != proto.TaskOpen && (reason == task.Reason || reason == "") {
		return task, nil
	}
	switch old := task; {
	case request.State == proto.TaskOpen:
		task = reopened(task)
		// Work that was merged may only need its proof again, which its crew finds out.
		if old.State == proto.TaskBlocked {
			task.Merged = old.Merged
		}
	case !who.Operator:
		task.Agent = marker
	}
	if task.State, task.Reason = request.State, reason; task.State == proto.TaskBlocked {
		task.BlockedAt = tx.Now
	}
	tx.setTask(task)
	if task.From != marker && task.State != proto.TaskOpen {
		if task.From == proto.Operator && task.State == proto.TaskBlocked {
			tx.markTold(proto.Operator, blockedID(task))
		}
		tx.notice(task.From, "%s", strings.TrimSpace(fmt.Sprintf("%s marked task %s as %s. %s", marker, task.ID, task.State, display.OneLine(reason, 1000))))
	}
	return task, nil
}

func wellMarked(state proto.TaskState, reason string) error {
	switch state {
	case proto.TaskOpen, proto.TaskDone:
	case proto.TaskBlocked, proto.TaskRefused:
		if reason == "" {
			return proto.Errorf(proto.CodeInvalid, "a task is not %s without a reason", state).WithHint(`Add one:  --why "..."`)
		}
	default:
		return proto.Errorf(proto.CodeInvalid, "a task cannot be marked %q", display.OneLine(string(state), 40)).WithHint("Use done, blocked, refused or open.")
	}
	return checkLength("the reason", reason)
}

func (v View) mayMark(marker proto.Name, task proto.Task, state proto.TaskState) error {
	needsProof := state == proto.TaskDone && task.DoneWhen != ""
	switch {
	case marker == proto.Operator && needsProof && !task.Proven():
		return proto.Errorf(proto.CodeRefused, "task %s has no passing proof", task.ID).WithHint("Run its done_when:  baton task done %s", task.ID)
	case marker == proto.Operator:
		return nil
	case task.State == proto.TaskClaimed && task.Agent != marker, finished(task) && (task.Agent != marker || state != task.State):
		return unavailable(task)
	case task.Plan != "" && (task.Agent != marker || state == proto.TaskOpen):
		return plannedTask(task)
	case needsProof:
		hint := fmt.Sprintf(`Commit your work, then ask for the proof:  baton send operator --request "please run: baton task done %s"`, task.ID)
		if task.Plan != "" {
			hint = "Commit your work and leave; the crew then runs it:  baton leave"
		}
		return proto.Errorf(proto.CodeForbidden, "task %s is done only when its done_when has passed, and an agent cannot have that run", task.ID).WithHint("%s", hint)
	case state == proto.TaskRefused && task.Failures > 0:
		return proto.Errorf(proto.CodeRefused, "work on task %s has begun, so it is too late to refuse it", task.ID).
			WithHint(`Say what is in the way:  baton task block %s --why "..."`, task.ID)
	case state == proto.TaskDone:
		return v.ready(task)
	}
	return nil
}

// RecordTask journals what the operator found on checking a task's work.
func (tx *Tx) RecordTask(who Who, request proto.RecordTaskRequest) (proto.Task, error) {
	if err := tx.OperatorOnly(who, "record a proof"); err != nil {
		return proto.Task{}, err
	}
	task, err := tx.findTask(request.ID)
	if err != nil || request == (proto.RecordTaskRequest{ID: request.ID}) {
		return task, err
	}
	var found []string
	if proof := request.Proof; proof != nil {
		task.Proof, found = proof, append(found, fmt.Sprintf("%s on %.10s", proof.Verdict(), proof.Commit))
	}
	if request.Failure != "" {
		task.Failures++
		task.Reason = display.OneLine(request.Failure, 1000)
		found = []string{task.Reason}
	}
	if request.Merged != "" {
		task.Merged, found = request.Merged, append(found, fmt.Sprintf("merging as %.10s", request.Merged))
	}
	tx.emit(proto.Event{Kind: task.State.Event(), Agent: task.Agent, Task: &task, Detail: strings.Join(found, "; ")})
	return maskedTask(task), nil
}

// reopenTasks frees the tasks of an agent that nobody continues. A plan's task
// stays, because the end of its agent is what its crew is waiting for.
func (tx *Tx) reopenTasks(name proto.Name) {
	for _, task := range tx.tasks {
		if task.Agent == name && task.State == proto.TaskClaimed && task.Plan == "" {
			tx.setTask(reopened(task))
		}
	}
}

func (tx *Tx) setTask(task proto.Task) {
	event := proto.Event{Kind: task.State.Event(), Agent: task.Agent, Task: &task}
	if task.State != proto.TaskClaimed {
		event.Detail = task.Reason
	}
	tx.emit(event)
}

func reopened(task proto.Task) proto.Task {
	task.State, task.Agent, task.Reason, task.Failures, task.Merged = proto.TaskOpen, "", "", 0, ""
	return task
}

func finished(task proto.Task) bool {
	return task.State == proto.TaskDone || task.State == proto.TaskRefused
}

func plannedTask(task proto.Task) error {
	return proto.Errorf(proto.CodeRefused, "task %s belongs to the plan %s, whose crew hands it out", task.ID, task.Plan).
		WithHint("Take another:  baton task take")
}

func unavailable(task proto.Task) error {
	if task.State == proto.TaskClaimed {
		return proto.Errorf(proto.CodeClaimed, "task %s is claimed by %s", task.ID, task.Agent).WithHint("Take another:  baton task take")
	}
	return proto.Errorf(proto.CodeRefused, "task %s is %s already", task.ID, task.State).
		WithHint("The operator can reopen it:  baton task reopen %s", task.ID)
}
