package state

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Release gives up all the named claims, or none if one of them is not held.
func (tx *Tx) Release(who Who, request proto.ReleaseRequest) (proto.ReleaseReply, error) {
	a, err := tx.releasing(who, request.Agent)
	if err != nil {
		return proto.ReleaseReply{}, err
	}
	if request.All == (len(request.Zones) > 0) {
		return proto.ReleaseReply{}, proto.Errorf(proto.CodeInvalid, "give either zones or --all").WithHint("For example:  baton release src/auth/")
	}
	var zones []proto.Zone
	for _, zone := range request.Zones {
		claim, err := tx.held(a.Name, zone)
		if err != nil {
			return proto.ReleaseReply{}, err
		}
		if !slices.Contains(zones, claim.Zone) {
			zones = append(zones, claim.Zone)
		}
	}
	released, what := len(zones), "claim on "+display.List(zones)
	if request.All {
		released, what = tx.claims.CountOf(a.Name), "claims"
	}
	event := proto.Event{Kind: proto.ClaimReleased, Agent: a.Name, Zones: zones}
	if who.Operator {
		if event.By = proto.Operator; request.Crew {
			event.By = proto.Crew
		}
	}
	if released > 0 || len(a.Lapsed) > 0 {
		tx.emit(event)
	}
	if who.Operator && released > 0 {
		tx.notice(a.Name, "The %s released your %s.", event.By, what)
	}
	return proto.ReleaseReply{Released: released}, nil
}

func (tx *Tx) releasing(who Who, name proto.Name) (*agent, error) {
	if name == "" {
		return tx.acting(who)
	}
	if err := tx.OperatorOnly(who, "release claims by an agent's name"); err != nil {
		return nil, err
	}
	return tx.find(name)
}

// held finds an agent's claim. A directory may have been made or removed since
// it was claimed, so the name counts with and without its slash.
func (v View) held(name proto.Name, zone proto.Zone) (proto.Claim, error) {
	bare := proto.Zone(strings.TrimSuffix(string(zone), "/"))
	for _, spelling := range []proto.Zone{zone, bare, bare + "/"} {
		if claim, ok := v.claims.Get(name, spelling); ok {
			return claim, nil
		}
	}
	missing := proto.Errorf(proto.CodeFailed, "%s does not hold a claim on %s, so nothing was released", name, zone)
	var zones []proto.Zone
	for _, claim := range v.claims.Of(name) {
		zones = append(zones, claim.Zone)
	}
	if len(zones) == 0 {
		return proto.Claim{}, missing.WithHint("It holds none. See who does:  baton status")
	}
	return proto.Claim{}, missing.WithHint("Name a zone as it was claimed: %s", display.List(zones))
}

func (tx *Tx) releaseAll(a *agent) {
	if tx.claims.CountOf(a.Name) > 0 || len(a.Lapsed) > 0 {
		tx.emit(proto.Event{Kind: proto.ClaimReleased, Agent: a.Name, By: proto.Baton})
	}
}

func (s *State) hardClaims(name proto.Name) []proto.Claim {
	return slices.DeleteFunc(s.claims.Of(name), func(c proto.Claim) bool { return c.Mode != proto.Hard })
}

func zonesOf(held []proto.Claim) string {
	zones := make([]proto.Zone, len(held))
	for i, claim := range held {
		zones[i] = claim.Zone
	}
	return display.List(zones)
}

func (tx *Tx) soften(a *agent, why string) {
	if hard := tx.hardClaims(a.Name); len(hard) > 0 {
		tx.emit(proto.Event{Kind: proto.ClaimSoftened, Agent: a.Name, Detail: why})
		tx.notice(a.Name, "%s's hard claims became soft, because %s: %s.", a.Name, why, zonesOf(hard))
	}
}

func (tx *Tx) lapse(a *agent) {
	held := tx.claims.Of(a.Name)
	tx.emit(proto.Event{Kind: proto.ClaimLapsed, Agent: a.Name})
	tx.notice(a.Name, "%s's claims lapsed, because it was away: %s.", a.Name, zonesOf(held))
}

// restore makes hard again what softened or lapsed while the agent was away,
// and returns what others have taken since.
func (tx *Tx) restore(a *agent) (lost []proto.Conflict) {
	for _, claim := range slices.Concat(a.Lapsed, tx.claims.Of(a.Name)) {
		if !claim.Softened {
			continue
		}
		blockers, err := tx.reclaimHard(a.Name, claim)
		if err == nil && len(blockers) > 0 && len(lost) < maxConflicts {
			lost = append(lost, blockers[0])
		}
	}
	if len(a.Lapsed) > 0 {
		tx.emit(proto.Event{Kind: proto.ClaimRestored, Agent: a.Name})
	}
	return lost
}

// reclaimHard takes a claim's zone hard, or returns what stands in the way.
func (tx *Tx) reclaimHard(name proto.Name, claim proto.Claim) ([]proto.Conflict, error) {
	ask := proto.Waiter{Agent: name, Zones: []proto.Zone{claim.Zone}, Mode: proto.Hard, Why: claim.Why}
	verdict, err := tx.claims.Judge(ask)
	if err == nil && len(verdict.Blockers) == 0 {
		tx.grant(ask, verdict.Overlaps, proto.ClaimRequest{})
	}
	return verdict.Blockers, err
}
