package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

const (
	// With no known reset, the first wait is so many backoffs. It doubles up to longestWait.
	backoffsPerWait = 30
	longestWait     = 30 * time.Minute
	// faultWait is how long a fallback that would not start is passed over.
	faultWait = 30 * time.Minute

	resetLayout = "2006-01-02 15:04 UTC"
)

// launcher is the name under which an agent's sessions meet a limit.
func (a *agent) launcher() proto.LauncherName {
	switch r := a.Runner; {
	case r != nil && r.Launcher != "":
		return r.Launcher
	case r != nil && r.Relay != nil:
		return r.Relay.First
	}
	return cmp.Or(proto.LauncherName(a.last().Binding.Client), "the command of "+proto.LauncherName(a.Name))
}

func (v View) limited(launcher proto.LauncherName) bool {
	return v.Now.Before(v.limits[launcher].Until)
}

// Limits lists the launchers that start nothing now.
func (v View) Limits() (limits []proto.UsageLimit) {
	for _, name := range slices.Sorted(maps.Keys(v.limits)) {
		if v.limited(name) {
			limits = append(limits, v.limits[name])
		}
	}
	return limits
}

// usable lists those of the wanted launchers, and then of the fallbacks, that are not limited.
func (v View) usable(wanted ...proto.LauncherName) []proto.LauncherName {
	return slices.DeleteFunc(slices.Concat(wanted, v.Rules.Fallback), v.limited)
}

// Usable is the launchers to try for a spawn, in order. With none, it says until when.
func (v View) Usable(wanted proto.LauncherName) ([]proto.LauncherName, error) {
	if usable := v.usable(wanted); len(usable) > 0 {
		return usable, nil
	}
	return nil, v.refuseLimited(wanted)
}

func (v View) refuseLimited(launcher proto.LauncherName) error {
	refusal := proto.Errorf(proto.CodeRefused, "%s", DescribeLimit(v.limits[launcher]))
	refusal.Later = true
	return refusal.WithHint("Use another launcher, or list some in the setting fallback. If the limit has been lifted:  baton resume")
}

// DescribeLimit words a limit, with its time in UTC.
func DescribeLimit(limit proto.UsageLimit) string {
	until := limit.Until.UTC().Format("2006-01-02 15:04:05 UTC")
	switch {
	case limit.Fault != "":
		return fmt.Sprintf("%s would not start, and is passed over until %s: %s", limit.Launcher, until, limit.Fault)
	case limit.Resets.IsZero():
		return fmt.Sprintf("%s is at a usage limit, and is tried again at %s", limit.Launcher, until)
	}
	return fmt.Sprintf("%s is at a usage limit until %s", limit.Launcher, until)
}

func (v View) atLimit(a *agent) obstacle {
	if !v.limited(a.launcher()) {
		return obstacle{}
	}
	return obstacleOf(proto.ParkUsageLimit, "%s", DescribeLimit(v.limits[a.launcher()]))
}

// Reading is what a session's transcript has said since it was last read.
type Reading struct {
	Transcript string
	Counted    int64
	Tokens     int
	// Limit is the last word, if that is a limit.
	Limit proto.Sign
}

// Read takes in a reading. EnvKnown says whether a successor could be started for a client started by hand.
func (tx *Tx) Read(id proto.SessionID, reading Reading, envKnown bool) {
	session := tx.sessions[id]
	if session == nil || !tx.isLast(*session) || session.Binding.Transcript != reading.Transcript || session.Binding.Counted > reading.Counted {
		return
	}
	a := tx.agents[session.Agent]
	tx.emit(proto.Event{Kind: proto.SessionUsed, Agent: a.Name, Tokens: reading.Tokens, Counted: reading.Counted})
	switch {
	case !session.Live():
	case reading.Limit.Limited:
		tx.meetLimit(a, reading.Limit)
		if next := tx.nextLauncher(a); session.Runner == "" && envKnown && next != "" && !tx.paused {
			tx.relayTo(a, next, true)
			tx.replace(a, proto.EndUsedUp)
		}
		tx.watchLimit(a)
	case reading.Tokens > 0 && session.Limit != nil:
		// The model answers again, so the limit is over for all.
		lifted := *session.Limit
		lifted.Until = tx.Now
		tx.emit(proto.Event{Kind: proto.ProjectLimited, Limit: &lifted})
		tx.leaveLimit(*session)
	}
}

func (tx *Tx) leaveLimit(session proto.Session) {
	if session.Limit != nil {
		session.Limit = nil
		tx.changeSession(session)
	}
}

// meetLimit marks a live session and its launcher as limited.
func (tx *Tx) meetLimit(a *agent, sign proto.Sign) {
	session, name := a.last(), a.launcher()
	before, known := tx.limits[name]
	limit := proto.UsageLimit{Launcher: name, Since: tx.Now, Repeats: before.Repeats}
	switch {
	case tx.limited(name):
	case known && session.Tokens == 0:
		limit.Repeats++
	default:
		limit.Repeats = 0
	}
	if limit.Until = tx.Now.Add(min(backoffsPerWait*tx.Rules.Backoff.Duration<<min(limit.Repeats, 20), longestWait)); sign.Resets.After(tx.Now) {
		limit.Resets, limit.Until = sign.Resets.UTC(), sign.Resets.UTC()
	} else if before.Resets.After(tx.Now) && tx.limited(name) {
		limit.Resets, limit.Until = before.Resets, before.Resets
	}
	tx.emit(proto.Event{Kind: proto.ProjectLimited, Agent: a.Name, Limit: new(limit)})
	limit.SelfResumes = sign.SelfResumes && !session.Binding.Headless
	session.Limit = &limit
	tx.changeSession(session)
}

// watchLimit replaces a session that stands at a limit, once there is a launcher to go on with.
func (tx *Tx) watchLimit(a *agent) {
	session := a.last()
	if !a.live() || session.Limit == nil || session.Host != tx.Host || a.Runner == nil || a.Runner.ID != session.Runner || tx.paused {
		return
	}
	if next := tx.nextLauncher(a); next != "" && (next != a.launcher() || !session.Limit.SelfResumes) {
		tx.replace(a, proto.EndUsedUp)
	}
}

func resetWords(limit proto.UsageLimit) string {
	if limit.Resets.IsZero() {
		return ""
	}
	return " until " + limit.Resets.UTC().Format(resetLayout)
}
