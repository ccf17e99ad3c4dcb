package broker

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func (c *call) claim(request proto.ClaimRequest) (proto.ClaimReply, error) {
	var warnings []string
	var err error
	if request.Zones, warnings, err = c.zones(request.Zones, true); err != nil {
		return proto.ClaimReply{}, err
	}
	id := c.request.ID
	if request.Wait.Duration > 0 {
		// The queue is shared, and two callers may number their requests alike.
		id = proto.RequestID(string(c.who.Session) + "-" + cmp.Or(string(id), commit.NewID()))
	}
	claimed, err := decide(c, func(tx *state.Tx) (state.Claimed, error) { return tx.Claim(c.who, id, request) })
	if err == nil && claimed.Queued {
		claimed.ClaimReply, err = c.awaitClaim(id, request)
	}
	claimed.Warnings = slices.Concat(warnings, claimed.Warnings, c.staleWarnings(claimed.Claims))
	return claimed.ClaimReply, err
}

func (c *call) awaitClaim(id proto.RequestID, request proto.ClaimRequest) (proto.ClaimReply, error) {
	served := func(v state.View) bool { return !v.Waiting(id) }
	if _, err := c.await(waitSpec{topic: c.session().Agent, limit: request.Wait.Duration}, served); err != nil {
		return proto.ClaimReply{}, err
	}
	var reply proto.ClaimReply
	var refusal error
	if err := c.loop.Change(c.ctx, func(tx *state.Tx) { reply, refusal = tx.EndWait(c.who, id, request) }); err != nil {
		return proto.ClaimReply{}, err
	}
	return reply, refusal
}

func (c *call) release(request proto.ReleaseRequest) (proto.ReleaseReply, error) {
	var err error
	if request.Zones, _, err = c.zones(request.Zones, false); err != nil {
		return proto.ReleaseReply{}, err
	}
	return decide(c, func(tx *state.Tx) (proto.ReleaseReply, error) { return tx.Release(c.who, request) })
}

// zones reads a request's zones. A symbol that is being claimed must exist.
func (c *call) zones(typed []proto.Zone, claiming bool) (zones []proto.Zone, warnings []string, err error) {
	if len(typed) > proto.MaxZonesPerAsk {
		return nil, nil, proto.Errorf(proto.CodeLimit, "the request has %d zones; the limit is %d", len(typed), proto.MaxZonesPerAsk).
			WithHint("Name a directory or a glob in place of its files.")
	}
	seen := map[proto.Zone]bool{}
	for _, text := range typed {
		zone, at, err := c.zone(text, claiming)
		if err != nil {
			return nil, nil, err
		}
		if _, symbol, _ := claims.Split(zone); symbol != "" && claiming {
			why, err := findSymbol(at, symbol)
			if err != nil {
				return nil, nil, err
			}
			if why != "" {
				zone = claims.Literal(at.path)
				warnings = append(warnings, fmt.Sprintf("The claim covers the whole of %s, since Baton %s.", zone, why))
			}
		}
		if !seen[zone] {
			zones, seen[zone] = append(zones, zone), true
		}
	}
	return zones, warnings, nil
}

// findSymbol refuses a symbol that a file does not have, or says why it cannot tell.
func findSymbol(file resolvedPath, name string) (unknowable string, err error) {
	content, err := os.ReadFile(file.absolute())
	if err != nil {
		return "", proto.Errorf(proto.CodeNotFound, "%s cannot be read, so it has no symbol %s", file.path, name).
			WithHint("Claim the file itself:  baton claim %s", display.ShellWord(file.path))
	}
	outline, err := symbols.Outline(file.path, content)
	var names, nearest []string
	for _, symbol := range outline {
		if symbol.Name == name {
			return "", nil
		}
		names = append(names, symbol.Name)
	}
	if err != nil {
		return err.Error(), nil
	}
	for len(nearest) < 3 && len(names) > 0 {
		best, _ := display.Nearest(name, names)
		nearest, names = append(nearest, best), slices.DeleteFunc(names, func(other string) bool { return other == best })
	}
	missing := proto.Errorf(proto.CodeNotFound, "%s has no symbol %s", file.path, name)
	if len(nearest) == 0 {
		return "", missing.WithHint("It has none at all. Claim the file itself:  baton claim %s", display.ShellWord(file.path))
	}
	return "", missing.WithHint("The nearest names are %s.", display.List(nearest))
}
