package state

import (
	"cmp"
	"fmt"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// obstacle is why no session may be started. The zero value is none.
type obstacle struct {
	cause proto.ParkCause
	words string
}

func obstacleOf(cause proto.ParkCause, format string, arguments ...any) obstacle {
	return obstacle{cause, fmt.Sprintf(format, arguments...)}
}

// passes reports whether it goes away with no person's doing.
func (o obstacle) passes() bool {
	return o.cause == proto.ParkOnDemand || o.cause == proto.ParkPaused || o.cause == proto.ParkCrowded || o.cause == proto.ParkUsageLimit
}

// obstacleToStart is the one rule on whether an agent's successor starts.
func (v View) obstacleToStart(a *agent, when proto.When, terminal bool) obstacle {
	var spent obstacle
	if !a.startsFree() {
		spent = cmp.Or(v.changedNothing(a), v.overStartCap(a))
	}
	if when == proto.WhenOnDemand {
		return cmp.Or(spent, obstacleOf(proto.ParkOnDemand, "it waits until a request arrives for it, or an agent waits for its claim"))
	}
	found := cmp.Or(spent, v.treeTaken(a), v.pause())
	if terminal {
		return found
	}
	return cmp.Or(v.overBudget(), found, v.overSpawnCap(a))
}

// startsFree means that the next start is one that the operator asked for, or that only makes up for a limit.
func (a *agent) startsFree() bool {
	return interrupted(a.last()) || a.StartedByHand > a.last().Generation
}

func (v View) pause() obstacle {
	if v.paused {
		return obstacleOf(proto.ParkPaused, "spawning is paused, until baton resume")
	}
	return obstacle{}
}

func (v View) overSpawnCap(a *agent) obstacle {
	running := 0
	for _, other := range v.runners {
		if other != a && !other.Runner.Terminal && (other.last().Running || other.starting()) {
			running++
		}
	}
	if running < v.Rules.MaxSpawned {
		return obstacle{}
	}
	return obstacleOf(proto.ParkCrowded, "the cap of %s at once is reached (max_spawned)", display.Count(v.Rules.MaxSpawned, "spawned session"))
}

func (v View) overStartCap(a *agent) obstacle {
	if len(within(a.Starts, v.Now, time.Hour)) >= v.Rules.StartsPerHour {
		return obstacleOf(proto.ParkStartCap, "it has reached the cap of %s in an hour (starts_per_hour)", display.Count(v.Rules.StartsPerHour, "automatic start"))
	}
	if len(within(v.starts, v.Now, day)) >= v.Rules.StartsPerDay {
		return obstacleOf(proto.ParkStartCap, "the project has reached the cap of %s in a day (starts_per_day)", display.Count(v.Rules.StartsPerDay, "automatic start"))
	}
	return obstacle{}
}

func (v View) changedNothing(a *agent) obstacle {
	if n := a.unchanged(); n > 0 && n >= v.Rules.MaxUnchanged {
		return obstacleOf(proto.ParkUnchanged, "%s in a row changed nothing in the worktree (max_unchanged)", display.Count(n, "generation"))
	}
	return obstacle{}
}

func (v View) treeTaken(a *agent) obstacle {
	if err := v.mayWrite(a.Name, TreeFacts{Root: a.last().Worktree}); err != nil && !a.last().ReadOnly {
		return obstacleOf(proto.ParkTreeTaken, "%v", err)
	}
	return obstacle{}
}

// unchanged counts the latest generations that left the worktree as they found it.
func (a *agent) unchanged() int {
	count := 0
	var before *proto.Evidence
	excused := map[int]bool{}
	for _, session := range a.Sessions {
		excused[session.Generation] = interrupted(*session) || session.End == proto.EndBudget
	}
	for _, note := range a.Notes {
		now := note.Evidence
		if !endsGeneration(note) || excused[note.Generation] {
			continue
		}
		same := now.Head == now.Since && !now.Dirty()
		if before != nil {
			same = now.Head == before.Head && now.Fingerprint == before.Fingerprint
		}
		if count++; !same && !note.OnlyChange || note.Generation < a.StartedByHand {
			count = 0
		}
		before = now
	}
	return count
}
