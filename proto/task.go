package proto

import (
	"fmt"
	"time"
)

// TaskID names a task. It is spelled like a Name.
type TaskID string

// Task returns the id under which the plan of this name files one of its tasks.
func (n Name) Task(id string) TaskID { return TaskID(string(n) + "-" + id) }

// PlanBranch is where the finished tasks of the plan of this name are merged.
func (n Name) PlanBranch() string { return "baton/" + string(n) }

// The limits on tasks. Past MaxTasks, the oldest finished task is forgotten.
const (
	MaxGoalBytes = 16 << 10
	MaxTasks     = 1_000
)

// TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	TaskOpen    TaskState = "open"
	TaskClaimed TaskState = "claimed"
	TaskBlocked TaskState = "blocked"
	TaskRefused TaskState = "refused"
	TaskDone    TaskState = "done"
)

// Task is a piece of work, or an unsettled question with a recommendation.
type Task struct {
	ID             TaskID    `json:"id"`
	Goal           string    `json:"goal"`
	State          TaskState `json:"state"`
	Agent          Name      `json:"agent,omitempty"`
	Recommendation string    `json:"recommendation,omitempty"`
	// From filed it.
	From Name `json:"from,omitempty"`
	// Reason names the blocker, says why it was refused, or tells the outcome.
	Reason string `json:"reason,omitempty"`
	// After lists the tasks that must be done before it can be taken.
	After []TaskID `json:"after,omitempty"`
	// Plan is set if a crew hands it out. Its id is then PLAN-ID.
	Plan  Name   `json:"plan,omitempty"`
	Zones []Zone `json:"zones,omitempty"`
	// DoneWhen is the shell command that proves it. Only the operator can set it.
	DoneWhen string `json:"done_when,omitempty"`
	// Base is the commit that a task outside a plan must differ from to be done.
	Base CommitID `json:"base,omitempty"`
	// Proof is the latest run of DoneWhen, passed or not.
	Proof *Proof `json:"proof,omitempty"`
	// Failures counts the times that its agent ended and the work was not done.
	Failures int `json:"failures,omitempty"`
	// BlockedAt is when it was last blocked.
	BlockedAt time.Time `json:"blocked_at,omitzero"`
	// Merged is the commit that brings its work onto the plan's branch.
	Merged CommitID `json:"merged,omitempty"`
}

// Proof is one run of a task's DoneWhen on a clean checkout of a commit.
type Proof struct {
	Commit  CommitID `json:"commit"`
	Command string   `json:"command"`
	// Status is the exit status, and Output the end of what it printed.
	Status   int    `json:"status"`
	Output   string `json:"output,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
}

// Passed reports whether the command exited 0 in time.
func (p Proof) Passed() bool { return p.Status == 0 && !p.TimedOut }

// Verdict says how the command ended.
func (p Proof) Verdict() string {
	if p.TimedOut {
		return "done_when ran out of time"
	}
	return fmt.Sprintf("done_when exited %d", p.Status)
}

// Proven reports whether the latest proof is of the present DoneWhen, and passed.
func (t Task) Proven() bool {
	return t.Proof != nil && t.Proof.Passed() && t.Proof.Command == t.DoneWhen
}

// The operations on tasks. The broker records proofs, and never runs one.
const (
	OpTaskAdd    Op[AddTaskRequest, Task]           = "task.add"
	OpTaskList   Op[TaskRequest, TasksReply]        = "task.list"
	OpTaskTake   Op[TakeTaskRequest, TakeTaskReply] = "task.take"
	OpTaskMark   Op[MarkTaskRequest, Task]          = "task.mark"
	OpTaskRecord Op[RecordTaskRequest, Task]        = "task.record"
)

// AddTaskRequest files a task, or brings a plan's task up to date. The fields
// from Plan on are for the operator.
type AddTaskRequest struct {
	// ID defaults to the next free one of t1, t2 and so on.
	ID             TaskID   `json:"id,omitempty"`
	Goal           string   `json:"goal"`
	Recommendation string   `json:"recommendation,omitempty"`
	After          []TaskID `json:"after,omitempty"`
	Plan           Name     `json:"plan,omitempty"`
	Zones          []Zone   `json:"zones,omitempty"`
	DoneWhen       string   `json:"done_when,omitempty"`
	Base           CommitID `json:"base,omitempty"`
}

// TaskRequest names one task, or with no ID all of them.
type TaskRequest struct {
	ID TaskID `json:"id,omitempty"`
}

// TasksReply lists tasks in the order in which they were filed. Here and in a
// Status, a list with over 512 KiB of text has only the gist of each.
type TasksReply struct {
	Tasks []Task `json:"tasks"`
}

// TakeTaskRequest takes the named task, or else the oldest that is ready.
type TakeTaskRequest struct {
	ID TaskID `json:"id,omitempty"`
	// Agent lets the operator give the task to an agent.
	Agent Name `json:"agent,omitempty"`
}

// TakeTaskReply has no task when nothing is open.
type TakeTaskReply struct {
	Task *Task `json:"task"`
}

// MarkTaskRequest makes a task done, blocked, refused or open again.
type MarkTaskRequest struct {
	// ID defaults to the one task that the caller holds.
	ID     TaskID    `json:"id,omitempty"`
	State  TaskState `json:"state"`
	Reason string    `json:"reason,omitempty"`
}

// RecordTaskRequest is the operator's account of checking a task's work.
type RecordTaskRequest struct {
	ID    TaskID `json:"id"`
	Proof *Proof `json:"proof,omitempty"`
	// Failure says why an attempt fell short, and counts it.
	Failure string   `json:"failure,omitempty"`
	Merged  CommitID `json:"merged,omitempty"`
}

// OpProgress tells whether an agent is still at work. It is for a crew.
const OpProgress Op[ProgressRequest, Progress] = "task.progress"

// ProgressRequest may wait until the agent rests, or a generation later than After works.
type ProgressRequest struct {
	Agent Name `json:"agent"`
	After int  `json:"after,omitempty"`
	// Waiting is the reason for waiting that the caller has been given.
	Waiting string   `json:"waiting,omitempty"`
	Wait    Duration `json:"wait,omitzero"`
}

// Progress is how far an agent has come.
type Progress struct {
	// Started means that it has had a session.
	Started bool `json:"started,omitempty"`
	// Busy means that it has a session, a process or a start on its way.
	Busy bool `json:"busy,omitempty"`
	// Working is the generation whose process is at work, or zero.
	Working int `json:"working,omitempty"`
	// Waiting says why it is busy with no session, if that is a usage limit.
	Waiting string `json:"waiting,omitempty"`
	// Silent is how long it has given no sign of life, once that counts as stalled.
	Silent Duration `json:"silent,omitzero"`
	// GivenUp means that it has been silent for so long that a crew stops it.
	GivenUp bool `json:"given_up,omitempty"`
	// OverBudget says so if the token budget has parked it.
	OverBudget string `json:"over_budget,omitempty"`
	// Halted says why it rests before it had finished, if it does.
	Halted string `json:"halted,omitempty"`
}
