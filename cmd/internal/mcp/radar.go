package mcp

import (
	"context"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func (s *server) addRadar() {
	tool[proto.None]{
		name: "radar", readOnly: true, description: "What each worktree has changed, and which would conflict.",
		run: func(ctx context.Context, c *caller, _ proto.None) (string, error) {
			return ask(ctx, c, proto.OpRadar, proto.RadarRequest{}, render.Radar)
		},
	}.addTo(s)
}
