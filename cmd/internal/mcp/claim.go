package mcp

import (
	"context"
	"time"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

type claimMode string

const (
	modeSoft       claimMode = "soft"
	modeHard       claimMode = "hard"
	modeHardOnEdit claimMode = "hard_on_edit"
	modeSoften     claimMode = "soften"
	modeCheck      claimMode = "check"
)

type claimArgs struct {
	Zones []proto.Zone `json:"zones" jsonschema:"Files, folders/, globs, or symbols as file.go::Type.Method"`
	Mode  claimMode    `json:"mode,omitempty" jsonschema:"soft (default) warns others; hard stops them; soften undoes hard; check only asks if you may edit these paths"`
	Why   string       `json:"why,omitempty"`
	Wait  string       `json:"wait,omitempty" jsonschema:"Queue this long if it is held, such as 10m"`
}

func (s *server) addClaim() {
	tool[claimArgs]{
		name: "claim", description: "Claim zones, all or none, in every worktree. An edit takes a soft claim by itself.",
		choices: map[string][]string{"mode": words(modeSoft, modeHard, modeHardOnEdit, modeSoften, modeCheck)},
		run:     claim,
	}.addTo(s)
}

func claim(ctx context.Context, c *caller, args claimArgs) (string, error) {
	if len(args.Zones) == 0 {
		return "", misuse("Name at least one in zones.", "no zone was given")
	}
	if args.Mode == modeCheck {
		var request proto.EditRequest
		for _, zone := range args.Zones {
			request.Changes = append(request.Changes, proto.Change{Path: string(zone)})
		}
		return ask(ctx, c, proto.OpCheck, request, render.EditReply)
	}
	wait, err := parseWait(args.Wait)
	if err != nil {
		return "", err
	}
	text, err := ask(ctx, c, proto.OpClaim, proto.ClaimRequest{
		Zones: args.Zones, Why: args.Why, Wait: wait,
		Hard: args.Mode == modeHard, HardenOnEdit: args.Mode == modeHardOnEdit, Soften: args.Mode == modeSoften,
	}, render.ClaimReply)
	if ctx.Err() != nil && wait.Duration > 0 {
		// The client gave up, and would never learn of a claim that was granted later.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = client.Call(ctx, c.Client, proto.OpUnqueue, proto.None{})
	}
	return text, err
}

type releaseArgs struct {
	Zones []proto.Zone `json:"zones,omitempty"`
	All   bool         `json:"all,omitempty"`
}

func (s *server) addRelease() {
	tool[releaseArgs]{
		name: "release", description: "Give up the named claims, or all of yours.",
		run: func(ctx context.Context, c *caller, args releaseArgs) (string, error) {
			if args.All == (len(args.Zones) > 0) {
				return "", misuse("Give one of the two.", "release takes either zones or all")
			}
			return ask(ctx, c, proto.OpRelease, proto.ReleaseRequest{Zones: args.Zones, All: args.All}, render.ReleaseReply)
		},
	}.addTo(s)
}
