package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Edit is a change to files, with the facts needed to judge it.
type Edit struct {
	// Places are the worktrees that it writes to.
	Places  []TreeFacts
	Touches []Touch
	// Current is the worktree in which the caller stands.
	Current TreeFacts
	Shared  []SharedFile
	Damage
}

// Empty reports whether it changes nothing of the project.
func (e Edit) Empty() bool {
	return len(e.Places)+len(e.Touches)+len(e.Removed)+len(e.Refs)+len(e.Stashes) == 0 && e.Repository == ""
}

// Touch is the change to one file or directory.
type Touch struct {
	// Path is relative to the repository root; a directory ends in a slash.
	Path string
	// BySymbol means that Symbols lists all that changes.
	BySymbol bool
	Symbols  []string
	// Committed means that the change is being committed, and was made before.
	Committed bool
	// Ignored means that git ignores it.
	Ignored    bool
	Resolution bool
	// ChangedAt is when the file last changed on disk, if it exists.
	ChangedAt time.Time
}

func (t Touch) directory() bool { return strings.HasSuffix(t.Path, "/") }

func (t Touch) zone() proto.Zone {
	if t.Path == "./" {
		return "./"
	}
	if t.directory() {
		return claims.Literal(strings.TrimSuffix(t.Path, "/")) + "/"
	}
	return claims.Literal(t.Path)
}

// Covering lists the claims, of any agent, that a change falls under.
func (v View) Covering(touch Touch) []proto.Conflict {
	if touch.Ignored {
		return nil
	}
	covering := v.claims.Touching(touch.zone())
	if len(covering) == 0 || v.shared(touch) {
		return nil
	}
	return slices.DeleteFunc(covering, func(c proto.Conflict) bool {
		_, claimed, _ := claims.Split(c.Claim.Zone)
		return touch.BySymbol && claimed != "" && !slices.ContainsFunc(touch.Symbols, func(changed string) bool {
			return changed == claimed || strings.HasPrefix(changed, claimed+".")
		})
	})
}

func (v View) shared(touch Touch) bool {
	return !touch.directory() && slices.ContainsFunc(v.Rules.Shared, func(zone proto.Zone) bool { return claims.Covers(zone, touch.Path, v.foldCase) })
}

// editVerdict sorts the other agents' claims that a change meets.
type editVerdict struct {
	stopped, excused, warned []proto.Conflict
}

func (v View) rule(name proto.Name, edit Edit, committing bool) editVerdict {
	var r editVerdict
	for _, touch := range edit.Touches {
		for _, conflict := range v.Covering(touch) {
			switch {
			case conflict.Claim.Agent == name:
			case conflict.Claim.Mode == proto.Soft:
				r.warned = append(r.warned, conflict)
			case touch.Resolution || (committing || touch.Committed) && v.Predates(name, touch, conflict.Claim):
				r.excused = append(r.excused, conflict)
			default:
				// It is the symbol that is in the way, and that is worth waiting for.
				if _, symbol, _ := claims.Split(conflict.Claim.Zone); touch.BySymbol && symbol != "" {
					conflict.Zone = conflict.Claim.Zone
				}
				r.stopped = append(r.stopped, conflict)
			}
		}
	}
	return r
}

// Predates reports whether a change was made before another's claim was granted.
// Such work is never trapped.
func (v View) Predates(name proto.Name, touch Touch, claim proto.Claim) bool {
	if !touch.ChangedAt.IsZero() && touch.ChangedAt.Before(claim.Since) {
		return true
	}
	return slices.ContainsFunc(v.Covering(touch), func(own proto.Conflict) bool {
		return own.Claim.Agent == name && !own.Claim.EditedAt.IsZero() && own.Claim.EditedAt.Before(claim.Since)
	})
}

// editor returns the name of a caller who may write to all the edit's worktrees.
func (v View) editor(who Who, edit Edit) (proto.Name, error) {
	if err := v.Working(who); err != nil {
		return "", err
	}
	session := v.sessions[who.Session]
	if session.ReadOnly {
		return "", proto.Errorf(proto.CodeNotWriter, "%s joined read-only", session.Agent).
			WithHint("To write, get a worktree of your own:  baton worktree new")
	}
	a := v.agents[session.Agent]
	for _, place := range edit.Places {
		if err := cmp.Or(v.staysHome(a, place), v.mayWrite(a.Name, place)); err != nil {
			return "", err
		}
	}
	return a.Name, v.checkNoDamage(a, edit.Damage)
}

// Check says whether the caller may make an edit. The operator asks about claims only.
func (v View) Check(who Who, edit Edit) (proto.EditReply, error) {
	name := proto.Operator
	if !who.Operator {
		var err error
		if name, err = v.editor(who, edit); err != nil {
			return proto.EditReply{}, err
		}
	}
	r := v.rule(name, edit, false)
	if len(r.stopped) > 0 {
		return proto.EditReply{}, v.blocked(r.stopped)
	}
	return v.warnOf(slices.Concat(r.excused, r.warned)), nil
}

func (v View) warnOf(conflicts []proto.Conflict) proto.EditReply {
	reply := proto.EditReply{Overlaps: conflicts[:min(len(conflicts), maxConflicts)]}
	for _, conflict := range reply.Overlaps {
		reply.Warnings = append(reply.Warnings, v.describe(conflict))
	}
	return reply
}

// Edit admits an edit, and takes soft claims on what it changes.
func (tx *Tx) Edit(who Who, edit Edit) (proto.EditReply, error) {
	a, reply, err := tx.admit(who, edit, false)
	if err != nil {
		return reply, err
	}
	for _, touch := range edit.Touches {
		if touch.Committed {
			continue
		}
		reply.Warnings = append(reply.Warnings, tx.hardenOnEdit(a, touch)...)
		tx.claimEdited(a, touch)
	}
	return reply, nil
}

// Commit judges staged changes. A person is warned, and never stopped.
func (tx *Tx) Commit(who Who, edit Edit) (proto.EditReply, error) {
	if !who.Operator {
		_, reply, err := tx.admit(who, edit, true)
		return reply, err
	}
	r := tx.rule(proto.Operator, edit, true)
	hard := slices.Concat(r.stopped, r.excused)
	tx.tellHolders(proto.Operator, hard, "committed")
	reply := tx.warnOf(hard)
	for _, place := range edit.Places {
		if writer := tx.Writer(place.Root).Writer; writer != "" {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf("%s is the writer of this worktree; the commit may hold its unfinished work.", writer))
		}
	}
	return reply, nil
}

func (tx *Tx) admit(who Who, edit Edit, committing bool) (*agent, proto.EditReply, error) {
	tx.Touch(who)
	name, err := tx.editor(who, edit)
	if err != nil {
		return nil, proto.EditReply{}, err
	}
	r := tx.rule(name, edit, committing)
	if len(r.stopped) > 0 {
		return nil, proto.EditReply{}, tx.refuse(name, r.stopped)
	}
	a := tx.agents[name]
	tx.writeIn(a, who, edit)
	verb := "is editing"
	if committing {
		verb = "committed"
	}
	// What the other side has really changed says more than the claim that its edit took.
	news := slices.DeleteFunc(tx.tellHolders(name, r.warned, verb), func(c proto.Conflict) bool {
		return c.Claim.ByEdit() && slices.ContainsFunc(edit.Shared, func(file SharedFile) bool { return claims.Literal(file.Path) == c.Zone })
	})
	reply := tx.warnOf(news)
	reply.Warnings = append(tx.TellShared(name, edit.Shared), reply.Warnings...)
	tx.tellHolders(name, r.excused, verb+" earlier work or a conflict's resolution in")
	for _, warning := range tx.warnOf(r.excused).Warnings {
		reply.Warnings = append(reply.Warnings, warning+" The change is allowed, as earlier work or a conflict's resolution; the holder is told.")
	}
	return a, reply, nil
}

// tellHolders tells each holder once of a change under its claim, and returns
// the conflicts that were news.
func (tx *Tx) tellHolders(name proto.Name, conflicts []proto.Conflict, verb string) (news []proto.Conflict) {
	files := map[proto.Name][]proto.Zone{}
	for _, c := range conflicts {
		subject := fmt.Sprintf("%s under %s %d", c.Zone, c.Claim.Agent, c.Claim.Since.UnixNano())
		if tx.markTold(name, subject) {
			news, files[c.Claim.Agent] = append(news, c), append(files[c.Claim.Agent], c.Zone)
		}
	}
	for _, c := range oneEach(news) {
		tx.notice(c.Claim.Agent, "%s %s %s, under your %s claim on %s.", name, verb, display.List(files[c.Claim.Agent]), c.Claim.Mode, c.Claim.Zone)
	}
	return news
}

func (tx *Tx) hardenOnEdit(a *agent, touch Touch) (warnings []string) {
	for _, own := range tx.Covering(touch) {
		claim := own.Claim
		if claim.Agent != a.Name || !claim.HardenOnEdit {
			continue
		}
		blockers, err := tx.reclaimHard(a.Name, claim)
		if err == nil && len(blockers) == 0 {
			warnings = append(warnings, fmt.Sprintf("Your claim on %s is now hard.", claim.Zone))
			continue
		}
		if err == nil {
			err = tx.blocked(blockers)
		}
		claim.HardenOnEdit = false
		tx.emit(proto.Event{Kind: proto.ClaimGranted, Agent: a.Name, Claims: []proto.Claim{claim}})
		warnings = append(warnings, fmt.Sprintf("Your claim on %s stays soft: %v", claim.Zone, err))
	}
	return warnings
}

// claimEdited marks what an agent has changed, unless it holds it hard anyway.
func (tx *Tx) claimEdited(a *agent, touch Touch) {
	hard := func(c proto.Conflict) bool { return c.Claim.Mode == proto.Hard }
	if touch.directory() || touch.Ignored {
		return
	}
	zones := []proto.Zone{touch.zone()}
	if touch.BySymbol {
		zones = nil
		for _, symbol := range touch.Symbols {
			zones = append(zones, claims.Symbol(touch.Path, symbol))
		}
	}
	for _, zone := range zones {
		claim, held := tx.claims.Get(a.Name, zone)
		if !claim.EditedAt.IsZero() || tx.claims.Len() >= proto.MaxClaims || slices.ContainsFunc(tx.claims.Touching(zone), hard) || tx.shared(touch) {
			continue
		}
		if !held {
			claim = proto.Claim{Agent: a.Name, Zone: zone, Mode: proto.Soft, Why: proto.WhyEdited, Since: tx.Now}
		}
		claim.EditedAt = tx.Now
		tx.emit(proto.Event{Kind: proto.ClaimGranted, Agent: a.Name, Claims: []proto.Claim{claim}})
	}
}
