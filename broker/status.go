package broker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// How much of each note the report shows, and of each text a status.
const reportedChars, statusChars = 2_000, 300

func (c *call) projectStatus(request proto.StatusRequest) (proto.Status, error) {
	if err := c.awaitRecord(request.After, request.Wait); err != nil {
		return proto.Status{}, err
	}
	if request.Wait.Duration == 0 {
		// Work can be merged or thrown away without a word to Baton.
		commit.Signal(c.effects.landingDue)
	}
	followed := c.followAll()
	// The position is read first, so that a follower may see a change twice but never misses one.
	broker, facts := c.status(), c.needFacts(followed)
	status, err := answerFromState(c, func(v state.View) (proto.Status, error) {
		status := v.Status(c.who, request, facts)
		broker.Paused = status.Broker.Paused
		status.Broker = broker
		return status, nil
	})
	c.rescanNeeds(status, facts.Conflicts)
	status.Locks = slices.DeleteFunc(status.Locks, func(lock proto.Lock) bool { return lock.Host == broker.Host && !launch.Alive(lock.Process) })
	if request.ClaimsFrom == 0 {
		writers := c.measureWriters(request.Wait.Duration == 0 && c.who.Operator)
		for i := range status.Agents {
			agent := &status.Agents[i]
			if m := writers[agent.Name]; m.stat != nil {
				agent.Branch, agent.Diffstat = m.branch, m.stat
			} else {
				agent.Branch = cmp.Or(agent.Branch, m.branch)
			}
			c.describe(agent, min(statusChars, (1<<18)/len(status.Agents)))
		}
	}
	return status, err
}

// describe adds to an agent's line what only this broker knows, in texts of a number of characters.
func (c *call) describe(agent *proto.AgentStatus, chars int) {
	var last proto.Session
	var allowed bool
	var goal, subject string
	c.read(func(v state.View) {
		last, _ = v.Last(agent.Name)
		allowed, goal = v.MayReadRecord(c.who, agent.Name), v.Goal(agent.Name)
	})
	if last.Live() && last.Host == c.folder.host {
		_, _, unsaved := c.observed(last.ID)
		agent.Tokens += unsaved
	}
	if allowed {
		var message string
		subject, message = c.records.Gist(agent.Name)
		agent.Subject, agent.LastMessage = display.OneLine(cmp.Or(subject, goal), min(chars, statusChars)), shorten(message, chars)
	}
}

// awaitRecord waits, if asked to, until the journal has gone past a record.
func (c *call) awaitRecord(after uint64, wait proto.Duration) error {
	// A view is taken under the state's lock.
	_, err := c.await(waitSpec{topic: commit.AnyChange, limit: wait.Duration, idle: true}, func(state.View) bool { seq, _ := c.loop.Position(); return seq != after })
	return err
}

func shorten(text string, limit int) string {
	if runes := []rune(strings.TrimSpace(text)); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return strings.TrimSpace(text)
}
