package state

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// LiveWriters gives the session that writes in each of this host's worktrees.
func (v View) LiveWriters() map[string]proto.Session {
	writers := map[string]proto.Session{}
	for _, tree := range v.trees.All() {
		if a := v.agents[tree.Writer]; tree.Host == v.Host && a != nil && a.live() {
			writers[tree.Path] = a.last()
		}
	}
	return writers
}

// ObservedChange is a changed file as the radar found it on disk.
type ObservedChange struct {
	Root, Path string
	At         time.Time
	// Symbols holds when each changed symbol got its text. It is nil where the
	// whole file counts.
	Symbols map[string]time.Time
}

// since is the part of the change that was made after a time.
func (s ObservedChange) since(then time.Time) Touch {
	touch := Touch{Path: s.Path, BySymbol: s.Symbols != nil, ChangedAt: s.At}
	for name, at := range s.Symbols {
		if at.After(then) {
			touch.Symbols = append(touch.Symbols, name)
		}
	}
	return touch
}

// Trespasses lists the other agents' hard claims that a change was made under.
func (v View) Trespasses(observed ObservedChange) []proto.Trespass {
	tree := v.Writer(observed.Root)
	var found []proto.Trespass
	for _, conflict := range v.Covering(observed.since(time.Time{})) {
		claim := conflict.Claim
		// What a writer found in its tree when it came is not its doing.
		if claim.Mode != proto.Hard || claim.Agent == tree.Writer || observed.At.Before(tree.Since) {
			continue
		}
		touch := observed.since(claim.Since)
		covered := slices.ContainsFunc(v.Covering(touch), func(c proto.Conflict) bool { return c.Claim == claim })
		if covered && !v.Predates(tree.Writer, touch, claim) {
			found = append(found, proto.Trespass{Worktree: tree, Path: observed.Path, Claim: claim})
		}
	}
	return found
}

// TellRadar tells those concerned of each finding, once.
func (tx *Tx) TellRadar(radar proto.Radar) {
	for _, pair := range radar.Pairs {
		a, b := pair.Worktrees[0], pair.Worktrees[1]
		if a.Writer != b.Writer {
			tx.tellPair(a, b, pair)
			tx.tellPair(b, a, pair)
		}
	}
	for breach, files := range groupTrespasses(radar.Trespasses) {
		if tx.agents[breach.tree.Writer] != nil {
			tx.TellOnce(breach.tree.Writer, breach.subject(), breach.warning(files))
		}
		tx.tellTrespass(breach, files)
	}
}

// ReportTrespasses tells the others of what an agent's command has just changed, and returns the words for that agent.
func (tx *Tx) ReportTrespasses(name proto.Name, trespasses []proto.Trespass) (warnings []string) {
	for breach, files := range groupTrespasses(trespasses) {
		breach.tree.Writer = name
		tx.markTold(name, breach.subject())
		tx.tellTrespass(breach, files)
		warnings = append(warnings, breach.warning(files))
	}
	return warnings
}

// trespassGroup is one worktree's changes under one claim.
type trespassGroup struct {
	tree  proto.Worktree
	claim proto.Claim
}

func groupTrespasses(trespasses []proto.Trespass) iter.Seq2[trespassGroup, []string] {
	var order []trespassGroup
	files := map[trespassGroup][]string{}
	for _, trespass := range trespasses {
		key := trespassGroup{trespass.Worktree, trespass.Claim}
		if files[key] == nil {
			order = append(order, key)
		}
		files[key] = append(files[key], trespass.Path)
	}
	return func(yield func(trespassGroup, []string) bool) {
		for _, key := range order {
			if !yield(key, files[key]) {
				return
			}
		}
	}
}

func (b trespassGroup) subject() string {
	return fmt.Sprintf("trespass %s in %s %d", b.tree.Path, b.claim.Zone, b.claim.Since.UnixNano())
}

func (b trespassGroup) warning(files []string) string {
	return fmt.Sprintf("You changed %s, inside %s's hard claim on %s. Undo the change, or ask:  baton send %[2]s --request \"...\"", display.List(files), b.claim.Agent, b.claim.Zone)
}

func pairSubject(own proto.Worktree, otherRoot string) string {
	return fmt.Sprintf("%s %d with %s", own.Path, own.Since.UnixNano(), otherRoot)
}

// tellPair speaks once of an overlap, and once more if that grows into a conflict.
func (tx *Tx) tellPair(own, other proto.Worktree, pair proto.RadarPair) {
	if a := tx.agents[own.Writer]; a == nil || !a.present() {
		return
	}
	theirs, advice := "the work in "+other.Path, "See both sides:  baton radar"
	if other.Writer != "" {
		theirs = fmt.Sprintf("%s's work in %s", other.Writer, other.Path)
		advice += fmt.Sprintf("\nSettle it now:   baton send %s --request \"...\"", other.Writer)
	}
	subject := pairSubject(own, other.Path)
	files := slices.DeleteFunc(slices.Clone(pair.Files), func(path string) bool { return tx.shared(Touch{Path: path}) })
	switch {
	case len(pair.Conflicts) > 0:
		// After a conflict, a mere overlap is no news.
		tx.markTold(own.Writer, "overlap "+subject)
		tx.TellOnce(own.Writer, "conflict "+subject, fmt.Sprintf("Your changes and %s would conflict in %s.\n%s", theirs, display.List(pair.Conflicts), advice))
	case len(files) > 0 && pair.Fault == "":
		tx.TellOnce(own.Writer, "overlap "+subject, fmt.Sprintf("Your changes and %s both touch %s. So far they would merge cleanly.", theirs, display.List(files)))
	}
}

func (tx *Tx) tellTrespass(b trespassGroup, files []string) {
	tree, claim, subject, author := b.tree, b.claim, b.subject(), "Someone"
	if tx.agents[tree.Writer] != nil {
		author = string(tree.Writer)
	}
	change := fmt.Sprintf("%s changed %s in %s", author, display.List(files), tree.Path)
	tx.TellOnce(claim.Agent, subject, fmt.Sprintf("%s, inside your hard claim on %s.", change, claim.Zone))
	tx.TellOnce(proto.Operator, subject, fmt.Sprintf("%s, inside %s's hard claim on %s.", change, claim.Agent, claim.Zone))
}

// OthersHardClaims lists some of the hard claims of other agents.
func (v View) OthersHardClaims(name proto.Name, most int) (held []proto.Claim) {
	for _, a := range v.where(func(a *agent) bool { return a.Name != name && v.claims.CountOf(a.Name) > 0 }) {
		if held = append(held, v.hardClaims(a.Name)...); len(held) >= most {
			return held[:most]
		}
	}
	return held
}
