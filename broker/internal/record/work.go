package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// The bounds of the state of the work.
const (
	mostTodos    = 100
	mostCommands = 6
	todoBytes    = 300
	commandBytes = 400
	outputBytes  = 1_000
	messageBytes = 4 << 10
)

func changesWork(seen proto.Observation) bool {
	return seen.Todos != nil || seen.TodoChange != nil || seen.Command != nil || seen.LastMessage != ""
}

func isEmpty(work proto.WorkState) bool {
	return len(work.Todos)+len(work.Commands) == 0 && work.LastMessage == ""
}

func masked(seen proto.Observation) proto.Observation {
	bounded := func(todo proto.Todo) proto.Todo {
		return proto.Todo{ID: note.Bounded(todo.ID, todoBytes), Text: note.Bounded(todo.Text, todoBytes), State: todo.State[:min(len(todo.State), 20)]}
	}
	seen.Todos = slices.Clone(seen.Todos[:min(len(seen.Todos), mostTodos)])
	for i, todo := range seen.Todos {
		seen.Todos[i] = bounded(todo)
	}
	if seen.TodoChange != nil {
		seen.TodoChange = new(bounded(*seen.TodoChange))
	}
	if ran := seen.Command; ran != nil {
		seen.Command = &proto.Command{Line: note.Bounded(ran.Line, commandBytes), Status: ran.Status}
		if ran.Failed() {
			output := note.Bounded(ran.Output, 4*outputBytes)
			seen.Command.Output = strings.ToValidUTF8(output[max(len(output)-outputBytes, 0):], "")
		}
	}
	seen.LastMessage = note.Bounded(seen.LastMessage, messageBytes)
	return seen
}

func apply(work proto.WorkState, seen proto.Observation) proto.WorkState {
	work.LastMessage = cmp.Or(seen.LastMessage, work.LastMessage)
	if seen.Todos != nil {
		work.Todos = seen.Todos
	}
	if seen.TodoChange != nil {
		work.Todos = changeTodo(work.Todos, *seen.TodoChange)
	}
	if seen.Command != nil {
		work.Commands = addCommand(work.Commands, *seen.Command)
	}
	return work
}

func changeTodo(todos []proto.Todo, change proto.Todo) []proto.Todo {
	switch at := slices.IndexFunc(todos, func(todo proto.Todo) bool { return todo.ID == change.ID }); {
	case at < 0 && change.Text != "":
		todos = append(todos, change)
	case at < 0:
	case change.State == proto.TodoDeleted:
		todos = slices.Delete(todos, at, at+1)
	default:
		todos[at].Text, todos[at].State = cmp.Or(change.Text, todos[at].Text), cmp.Or(change.State, todos[at].State)
	}
	if len(todos) > mostTodos {
		at := max(slices.IndexFunc(todos, func(todo proto.Todo) bool { return todo.State == proto.TodoDone }), 0)
		todos = slices.Delete(todos, at, at+1)
	}
	return todos
}

// addCommand keeps each command's last run, and the newest failure however much has been run since.
func addCommand(commands []proto.Command, ran proto.Command) []proto.Command {
	commands = append(slices.DeleteFunc(commands, func(earlier proto.Command) bool { return earlier.Line == ran.Line }), ran)
	if len(commands) <= mostCommands {
		return commands
	}
	if commands[0].Failed() && !slices.ContainsFunc(commands[1:], func(c proto.Command) bool { return c.Output != "" }) {
		return slices.Delete(commands, 1, 2)
	}
	return commands[1:]
}

// subjectOf is the start of the last order that says more than "yes" or "go on".
func subjectOf(messages []proto.UserMessage) (subject string) {
	const telling = 16
	for _, message := range messages {
		if ordered := message.Source == proto.FromPrompt || message.Source == proto.FromGoal; subject == "" || ordered && len(message.Text) >= telling {
			subject = display.OneLine(message.Text, todoBytes)
		}
	}
	return subject
}
