package proto

import (
	"slices"
	"time"
)

// Record is what Baton keeps of an agent's sessions with no help from the model.
// It is private to the machine, and never in the journal.
type Record struct {
	// Messages are the user's words, oldest first.
	Messages []UserMessage `json:"messages,omitempty"`
	// Omitted counts the messages that were dropped to keep within the bound.
	Omitted int `json:"omitted,omitempty"`
	WorkState
}

// Goal is the newest goal that the agent was started with, if any.
func (r Record) Goal() UserMessage {
	for _, message := range slices.Backward(r.Messages) {
		if message.Source == FromGoal {
			return message
		}
	}
	return UserMessage{}
}

// MessageSource is how the user's words reached an agent.
type MessageSource string

// The sources of the user's words.
const (
	FromPrompt MessageSource = "prompt"
	FromAnswer MessageSource = "answer"
	FromPlan   MessageSource = "plan"
	FromMail   MessageSource = "mail"
	FromGoal   MessageSource = "goal"
)

// UserMessage is one thing that the user told an agent.
type UserMessage struct {
	ID     CarriedID     `json:"id,omitempty"`
	Source MessageSource `json:"source"`
	// Question is the agent's own, for an answer.
	Question string    `json:"question,omitempty"`
	Text     string    `json:"text"`
	At       time.Time `json:"at"`
}

// WorkState is where an agent's work stood.
type WorkState struct {
	Todos       []Todo    `json:"todos,omitempty"`
	Commands    []Command `json:"commands,omitempty"`
	LastMessage string    `json:"last_message,omitempty"`
}

// TodoState is how far an entry of a to-do list has come.
type TodoState string

// The states of an entry, as the clients spell them.
const (
	TodoPending   TodoState = "pending"
	TodoBegun     TodoState = "in_progress"
	TodoDone      TodoState = "completed"
	TodoCancelled TodoState = "cancelled"
	TodoDeleted   TodoState = "deleted"
)

// Todo is an entry of an agent's own to-do list.
type Todo struct {
	// ID is set by a client that reports changes in place of the whole list.
	ID    string    `json:"id,omitempty"`
	Text  string    `json:"text,omitempty"`
	State TodoState `json:"state,omitempty"`
}

// Command is a shell command that an agent ran.
type Command struct {
	Line string `json:"line"`
	// Status is nil if the client did not say, as for a command in the background.
	Status *int `json:"status,omitempty"`
	// Output is the end of what it printed, and is kept only if it failed.
	Output string `json:"output,omitempty"`
}

// Failed reports whether it is known to have failed.
func (c Command) Failed() bool { return c.Status != nil && *c.Status != 0 }

// Observation is what one event of a hook adds to the record.
type Observation struct {
	Messages []UserMessage `json:"messages,omitempty"`
	// Todos replaces the list unless it is nil. TodoChange adds or changes one entry.
	Todos       []Todo   `json:"todos,omitzero"`
	TodoChange  *Todo    `json:"todo_change,omitempty"`
	Command     *Command `json:"command,omitempty"`
	LastMessage string   `json:"last_message,omitempty"`
}

// Undelivered holds the user's words from a hook that reached no broker.
type Undelivered struct {
	Client       ClientKind     `json:"client"`
	Conversation ConversationID `json:"conversation"`
	Messages     []UserMessage  `json:"messages"`
}

// Sign is what one line of a client's transcript, or its exit, says of its session.
type Sign struct {
	At time.Time `json:"at,omitzero"`
	// Tokens are those of one reply of the model. A later line with the same Reply replaces the count.
	Reply  string `json:"reply,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
	// Limited marks a usage limit. Resets may come on an earlier line.
	Limited bool      `json:"limited,omitempty"`
	Resets  time.Time `json:"resets,omitzero"`
	// SelfResumes means that the client, if interactive, goes on by itself at the reset.
	SelfResumes bool `json:"self_resumes,omitempty"`
	// Stopped marks the end of a turn, which may have had no hook.
	Stopped bool `json:"stopped,omitempty"`
	// Automatic is a prompt that reached the hook as if a person had typed it.
	Automatic string `json:"automatic,omitempty"`
	// Compaction names a compaction that no hook reported.
	Compaction string `json:"compaction,omitempty"`
}
