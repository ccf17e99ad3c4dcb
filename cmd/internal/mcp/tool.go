package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/baton/baton/proto/display"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

// tool describes one tool. The fields of Args, with their jsonschema tags, are
// its arguments. Every byte of a description is paid for in each model request.
type tool[Args any] struct {
	name, description string
	// choices limits arguments to lists of words.
	choices map[string][]string
	// readOnly tells the client that the tool changes nothing.
	readOnly bool
	// beforeJoin lets a client call it that has no session yet.
	beforeJoin bool
	run        func(ctx context.Context, c *caller, args Args) (string, error)
}

func (t tool[Args]) addTo(s *server) {
	definition := &sdk.Tool{Name: t.name, Description: t.description, InputSchema: t.schema()}
	if t.readOnly {
		definition.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	sdk.AddTool(s.mcp, definition, func(ctx context.Context, request *sdk.CallToolRequest, args Args) (*sdk.CallToolResult, any, error) {
		text, err := t.call(ctx, s, request.Params.Meta, args)
		if err != nil {
			text = render.Error(err) + render.ToolHint(err)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: display.Printable(text)}}, IsError: err != nil}, nil, nil
	})
}

func (t tool[Args]) call(ctx context.Context, s *server, meta sdk.Meta, args Args) (string, error) {
	c, err := s.identify(ctx, s.origin(meta))
	if err != nil {
		return "", err
	}
	defer c.Close()
	if c.unknown != nil && !t.beforeJoin {
		return "", c.unknown
	}
	return t.run(ctx, c, args)
}

func (t tool[Args]) schema() *jsonschema.Schema {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(fmt.Sprintf("the arguments of tool %s: %v", t.name, err))
	}
	for name, property := range schema.Properties {
		// A list is inferred as "null or array", and not every model's API takes a choice of types.
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
		for _, choice := range t.choices[name] {
			property.Enum = append(property.Enum, choice)
		}
	}
	return schema
}

func parseWait(text string) (wait proto.Duration, err error) {
	if text != "" {
		err = wait.UnmarshalText([]byte(strings.TrimSpace(text)))
	}
	return wait, err
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

func misuse(hint, format string, args ...any) error {
	return proto.Errorf(proto.CodeInvalid, format, args...).WithHint("%s", hint)
}

func words[Word ~string](choices ...Word) []string {
	plain := make([]string, len(choices))
	for i, choice := range choices {
		plain[i] = string(choice)
	}
	return plain
}

// dropClientArguments removes what a client has its model add to every tool call.
func dropClientArguments(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		var arguments map[string]json.RawMessage
		if call, ok := request.(*sdk.CallToolRequest); ok && json.Unmarshal(call.Params.Arguments, &arguments) == nil && len(arguments) > 0 {
			for _, client := range clients.All() {
				for _, name := range client.Facts().OwnToolArguments {
					delete(arguments, name)
				}
			}
			call.Params.Arguments, _ = json.Marshal(arguments) // They were JSON.
		}
		return next(ctx, method, request)
	}
}
