package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// maxConflicts bounds the conflicts that one reply lists.
const maxConflicts = 50

// Claimed is the outcome of a claim, which may be a place in the queue.
type Claimed struct {
	proto.ClaimReply
	Queued bool `json:"queued,omitempty"`
}

// Claim grants all the zones of a request, queues it, or refuses it whole. The
// zones have been parsed.
func (tx *Tx) Claim(who Who, id proto.RequestID, request proto.ClaimRequest) (Claimed, error) {
	a, err := tx.working(who)
	if err != nil {
		return Claimed{}, err
	}
	if err := checkClaim(request); err != nil {
		return Claimed{}, err
	}
	ask := tx.ask(a.Name, id, request)
	if tx.Waiting(id) {
		return Claimed{Queued: true}, nil
	}
	verdict, err := tx.claims.Judge(ask)
	switch {
	case err != nil:
		return Claimed{}, err
	case len(verdict.Blockers) == 0:
		tx.grant(ask, verdict.Overlaps, request)
		return Claimed{ClaimReply: tx.holding(ask, verdict.Overlaps)}, nil
	case request.Wait.Duration == 0:
		return Claimed{}, tx.refuse(a.Name, verdict.Blockers)
	}
	if cycle := tx.claims.Deadlock(ask); cycle != nil {
		return Claimed{}, deadlock(cycle)
	} else if cycle := tx.lockCycle(ask); cycle != nil {
		return Claimed{}, deadlock(cycle)
	}
	tx.emit(proto.Event{Kind: proto.ClaimQueued, Agent: a.Name, Waiter: &ask})
	for _, blocker := range oneEach(verdict.Blockers) {
		if !blocker.Queued {
			tx.notifyUrgent(blocker.Claim.Agent, "%s is waiting for %s, which your claim on %s holds. When you are done:  baton release %s",
				a.Name, blocker.Zone, blocker.Claim.Zone, display.ShellWord(string(blocker.Claim.Zone)))
		}
	}
	return Claimed{Queued: true}, nil
}

func checkClaim(request proto.ClaimRequest) error {
	if len(request.Zones) == 0 {
		return proto.Errorf(proto.CodeInvalid, "no zone was given").WithHint("Name a file, directory or glob:  baton claim src/auth/")
	}
	if request.Hard && (request.Soften || request.HardenOnEdit) {
		return proto.Errorf(proto.CodeInvalid, "a claim cannot be hard and soft at once").WithHint("Give only one of --hard, --soft and --harden-on-edit.")
	}
	return checkLength("the reason", request.Why)
}

func (v View) ask(name proto.Name, id proto.RequestID, request proto.ClaimRequest) proto.Waiter {
	ask := proto.Waiter{ID: id, Agent: name, Zones: request.Zones, Mode: proto.Soft, Why: request.Why, Since: v.Now, Until: v.Now.Add(request.Wait.Duration)}
	if request.Hard {
		ask.Mode = proto.Hard
	}
	return ask
}

// grant records the claims of an ask, and tells those whose soft claims it overlaps.
func (tx *Tx) grant(ask proto.Waiter, overlaps []proto.Conflict, how proto.ClaimRequest) {
	var granted []proto.Claim
	news := map[proto.Zone]bool{}
	for _, zone := range ask.Zones {
		before, held := tx.claims.Get(ask.Agent, zone)
		claim := before
		if !held || ask.Mode != claim.Mode && (ask.Mode == proto.Hard || how.Soften) {
			claim.Agent, claim.Zone, claim.Mode, claim.Since = ask.Agent, zone, ask.Mode, tx.Now
			news[zone] = true
		}
		claim.Why, claim.Softened = cmp.Or(ask.Why, claim.Why), false
		claim.HardenOnEdit = claim.Mode == proto.Soft && (how.HardenOnEdit || claim.HardenOnEdit && !how.Soften)
		if claim != before {
			granted = append(granted, claim)
		}
	}
	if len(granted) > 0 {
		tx.emit(proto.Event{Kind: proto.ClaimGranted, Agent: ask.Agent, Claims: granted})
	}
	fresh := slices.DeleteFunc(slices.Clone(overlaps), func(c proto.Conflict) bool { return !news[c.Zone] })
	for _, overlap := range oneEach(fresh) {
		tx.notice(overlap.Claim.Agent, "%s took a %s claim on %s%s, which overlaps your soft claim on %s at %s.",
			ask.Agent, ask.Mode, overlap.Zone, quoted(" (", ask.Why, ")"), overlap.Claim.Zone, overlap.Witness)
	}
}

func (v View) holding(ask proto.Waiter, overlaps []proto.Conflict) proto.ClaimReply {
	reply := proto.ClaimReply{Overlaps: overlaps[:min(len(overlaps), maxConflicts)]}
	for _, zone := range ask.Zones {
		if claim, held := v.claims.Get(ask.Agent, zone); held && (claim.Mode == proto.Hard || ask.Mode == proto.Soft) {
			reply.Claims = append(reply.Claims, claim)
		}
	}
	for _, overlap := range oneEach(overlaps) {
		reply.Warnings = append(reply.Warnings, v.describe(overlap))
	}
	return reply
}

// oneEach keeps the first conflict with each other agent.
func oneEach(conflicts []proto.Conflict) []proto.Conflict {
	var first []proto.Conflict
	seen := map[proto.Name]bool{}
	for _, conflict := range conflicts {
		if !seen[conflict.Claim.Agent] {
			first, seen[conflict.Claim.Agent] = append(first, conflict), true
		}
	}
	return first
}

func quoted(before, text, after string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%s%q%s", before, display.OneLine(text, 200), after)
}

func (v View) describe(c proto.Conflict) string {
	verb := string(c.Claim.Mode) + "-claimed"
	if c.Queued {
		verb = "already being waited for"
	}
	words := fmt.Sprintf("%s is %s by %s (%s, %s%s)", c.Zone, verb, c.Claim.Agent, c.Claim.Zone, quoted("", c.Claim.Why, ", "), display.Ago(c.Claim.Since, v.Now))
	if c.Witness != string(c.Zone) && c.Zone != c.Claim.Zone {
		words += "; both cover " + c.Witness
	}
	return display.OneLine(words, 4*proto.MaxZoneBytes) + "."
}

func (v View) blocked(blockers []proto.Conflict) *proto.Error {
	var lines []string
	for _, blocker := range blockers[:min(len(blockers), 5)] {
		lines = append(lines, v.describe(blocker))
	}
	if more := len(blockers) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more.", more))
	}
	refusal := proto.Errorf(proto.CodeClaimed, "%s", strings.Join(lines, "\n")).
		WithHint("Wait for it:  baton claim %s --hard --wait 10m\nOr ask:       baton send %s --request \"...\"",
			display.ShellWord(display.Printable(string(blockers[0].Zone))), blockers[0].Claim.Agent)
	if path, symbol, _ := claims.Split(blockers[0].Claim.Zone); symbol != "" && blockers[0].Zone == claims.Literal(path) {
		refusal.Hint += "\nThe file's other symbols can be claimed by name, or changed with an edit tool (not the shell) if the file still parses."
	}
	refusal.Conflicts = blockers[:min(len(blockers), maxConflicts)]
	return refusal
}

// refuse puts a collision on the record.
func (tx *Tx) refuse(name proto.Name, blockers []proto.Conflict) error {
	tx.emit(proto.Event{Kind: proto.ClaimRefused, Agent: name, Zones: []proto.Zone{blockers[0].Zone}, Detail: "it is held by " + string(blockers[0].Claim.Agent)})
	return tx.blocked(blockers)
}

// Waiting reports whether a request is in the queue.
func (v View) Waiting(id proto.RequestID) bool {
	return slices.ContainsFunc(v.claims.Waiters(), func(w proto.Waiter) bool { return w.ID == id })
}

// EndWait takes a request out of the queue if it is still there, and says how it fared.
func (tx *Tx) EndWait(who Who, id proto.RequestID, request proto.ClaimRequest) (proto.ClaimReply, error) {
	a, err := tx.acting(who)
	if err != nil {
		return proto.ClaimReply{}, err
	}
	ask := tx.ask(a.Name, id, request)
	verdict, err := tx.claims.Judge(ask)
	if err != nil {
		return proto.ClaimReply{}, err
	}
	if len(tx.holding(ask, nil).Claims) == len(ask.Zones) && !tx.Waiting(id) {
		// The queue keeps a request's zones and mode, but not --harden-on-edit.
		tx.grant(ask, nil, request)
		return tx.holding(ask, verdict.Overlaps), nil
	}
	tx.dequeue(func(w proto.Waiter) bool { return w.ID == id }, "the time is up")
	failure := proto.Errorf(proto.CodeTimeout, "the wait ended without the claim").WithHint("Ask for it again.")
	if len(verdict.Blockers) > 0 {
		failure = tx.blocked(verdict.Blockers)
		failure.Code, failure.Message = proto.CodeTimeout, "timed out: "+failure.Message
	}
	return proto.ClaimReply{}, failure
}

// Unqueue cancels the caller's waits.
func (tx *Tx) Unqueue(who Who) error {
	a, err := tx.acting(who)
	if err == nil {
		tx.unqueue(a.Name, "it gave up")
	}
	return err
}

func (tx *Tx) unqueue(name proto.Name, why string) {
	tx.dequeue(func(w proto.Waiter) bool { return w.Agent == name }, why)
}

func (tx *Tx) dequeue(which func(proto.Waiter) bool, why string) {
	for _, waiter := range tx.claims.Waiters() {
		if which(waiter) {
			tx.emit(proto.Event{Kind: proto.ClaimDequeued, Agent: waiter.Agent, Waiter: &waiter, Detail: why})
		}
	}
}

func (tx *Tx) serveWaiters() {
	for {
		waiter, ok := tx.claims.NextGrantable()
		if !ok {
			return
		}
		verdict, _ := tx.claims.Judge(waiter) // NextGrantable passes over a waiter that cannot be judged.
		tx.emit(proto.Event{Kind: proto.ClaimDequeued, Agent: waiter.Agent, Waiter: &waiter})
		tx.grant(waiter, verdict.Overlaps, proto.ClaimRequest{})
	}
}
