package mcp

import (
	"context"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

type diffArgs struct {
	Agent proto.Name `json:"agent,omitempty" jsonschema:"Whose; default yours"`
	Stat  bool       `json:"stat,omitempty" jsonschema:"Only list the files"`
	Paths []string   `json:"paths,omitempty"`
}

func (s *server) addDiff() {
	// More would crowd the model's context.
	const mostBytes = 24 << 10
	tool[diffArgs]{
		name: "diff", readOnly: true, description: "All that an agent has changed, committed or not.",
		run: func(ctx context.Context, c *caller, args diffArgs) (string, error) {
			return ask(ctx, c, proto.OpDiff, proto.DiffRequest{Agent: args.Agent, Stat: args.Stat, Paths: args.Paths, MaxBytes: mostBytes}, render.DiffReply)
		},
	}.addTo(s)
}
