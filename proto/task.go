package proto

// TaskID names a task. It is spelled like a Name.
type TaskID string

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
}
