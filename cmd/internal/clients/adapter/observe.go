package adapter

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Decode reads a tool's input or response, which may be JSON inside a string. It keeps what it can read.
func Decode[T any](raw json.RawMessage) (value T) {
	var inner string
	if json.Unmarshal(raw, &value) != nil && json.Unmarshal(raw, &inner) == nil {
		_ = json.Unmarshal([]byte(inner), &value)
	}
	return value
}

// Question is one that a client's tool puts to the user.
type Question struct{ ID, Question string }

// Questions are those of a call of such a tool.
func (e Event) Questions() []Question {
	return Decode[struct{ Questions []Question }](e.Input).Questions
}

// Answered pairs each question with the answer that the user gave.
func (e Event) Answered(answer func(index int, question Question) string) (seen proto.Observation) {
	for i, question := range e.Questions() {
		if text := answer(i, question); text != "" {
			seen.Messages = append(seen.Messages, proto.UserMessage{Source: proto.FromAnswer, Question: question.Question, Text: text})
		}
	}
	return seen
}

// TodoList reads a call that gives the whole list, under any of the names that clients use.
func (e Event) TodoList() proto.Observation {
	type entry struct {
		Content, Description, Step string
		Status                     proto.TodoState
	}
	input := Decode[struct{ Todos, Plan []entry }](e.Input)
	todos := []proto.Todo{}
	for _, given := range slices.Concat(input.Todos, input.Plan) {
		todos = append(todos, proto.Todo{Text: cmp.Or(given.Content, given.Description, given.Step), State: given.Status})
	}
	return proto.Observation{Todos: todos}
}

// Ran is the end of a shell command. Status is nil where it is not known.
func (e Event) Ran(status *int, output string) proto.Observation {
	return proto.Observation{Command: &proto.Command{Line: e.Arguments().Command, Status: status, Output: output}}
}

// Call is as much of the tool call as tells it from others, and tells the user what is asked.
func (e Event) Call() proto.ToolCall {
	const most = 1_000
	input, details := e.Arguments(), Decode[struct{ Command, FilePath string }](e.Details)
	call := proto.ToolCall{Tool: e.Tool, Command: cmp.Or(input.Command, details.Command)}
	path := cmp.Or(input.Path, input.Notebook, details.FilePath)
	if changes := shell.Patch(e.Dir, call.Command); len(changes) > 0 {
		call.Command, path = "", changes[0].Path
	}
	if call.Command = strings.ToValidUTF8(call.Command[:min(len(call.Command), most)], ""); path != "" {
		call.File = filepath.Base(path)
	}
	if asked := e.Questions(); len(asked) > 0 {
		call.Question = display.OneLine(asked[0].Question, most)
	}
	return call
}

// UsualQuestions spells a client's own questions as most clients do.
func UsualQuestions(questions ...Question) json.RawMessage {
	encoded, _ := json.Marshal(struct{ Questions []Question }{questions}) // It has only strings.
	return encoded
}
