package state

import (
	"time"

	"github.com/baton/baton/proto"
)

// TreeFacts is the worktree in which a caller stands. Root is empty outside any.
type TreeFacts struct {
	Root string
	Head proto.CommitID
	// Clean means that it was just seen to hold nothing uncommitted.
	Clean bool
	// AddedAt is when a linked worktree was made. It is zero for the main checkout.
	AddedAt time.Time
	// MadeAs is the name under which Baton made it, if it did.
	MadeAs proto.Name
	// Passing means that a client made it, for a subagent or a part of a turn.
	Passing bool
	// Elsewhere means that the caller works on another machine, in a tree of its own.
	Elsewhere bool
}

// Joined is the outcome of a join. The broker turns ID into the token.
type Joined struct {
	proto.JoinReply
	ID proto.SessionID `json:"id"`
}

// Join starts an agent's next generation, for a caller that Baton did not start.
func (tx *Tx) Join(who Who, request proto.JoinRequest, place TreeFacts, process proto.Process) (Joined, error) {
	name, role, err := parseIdentity(request.Agent, request.Role)
	if err != nil {
		return Joined{}, err
	}
	if current := tx.sessions[who.Session]; current != nil && current.Live() && current.Binding.Client != "" && process.PID == 0 {
		return tx.rename(who, name, role)
	}
	if err := tx.checkNameFree(name); err != nil {
		return Joined{}, err
	}
	writes := !request.ReadOnly && !place.Elsewhere
	if writes {
		if err := tx.mayWrite(name, place); err != nil {
			return Joined{}, startElsewhere(err, name)
		}
	}
	a := tx.open(name, role)
	tx.begin(a, proto.Session{Process: process, ReadOnly: request.ReadOnly, Worktree: place.Root, Head: place.Head})
	if writes {
		tx.takeTree(name, place.Root)
	}
	return tx.joined(a), nil
}

func (v View) joined(a *agent) Joined {
	session := a.last()
	return Joined{ID: session.ID, JoinReply: proto.JoinReply{
		Agent: a.Name, Generation: session.Generation, Worktree: session.Worktree,
		MustAccept: a.mustAccept(), HasBrief: a.hasBrief(), Unread: v.mail.Count(a.Name),
	}}
}

func parseIdentity(typedName proto.Name, typedRole proto.Role) (proto.Name, proto.Role, error) {
	name, err := proto.ParseName(string(typedName))
	if err != nil {
		return "", "", err
	}
	if name == proto.Operator || name == proto.Baton || name == "all" {
		return "", "", proto.Errorf(proto.CodeInvalid, "the name %s is reserved", name).WithHint("Name the agent for its work, such as auth.")
	}
	if typedRole == "" {
		return name, "", nil
	}
	role, err := proto.ParseName(string(typedRole))
	if role == "all" {
		err = proto.Errorf(proto.CodeInvalid, "the role all is reserved").WithHint("@all reaches every agent already; choose another role.")
	}
	return name, proto.Role(role), err
}

// checkNameFree refuses a name under which no session can start now.
func (v View) checkNameFree(name proto.Name) error {
	a := v.agents[name]
	inUse := func(format string, args ...any) error {
		return proto.Errorf(proto.CodeNameInUse, format, args...).WithHint("Choose another name, or end it first:  baton stop %s", name)
	}
	switch {
	case a == nil:
	case a.live():
		return inUse("%s has a live session already (generation %d, %s)", name, a.last().Generation, v.stateOf(a))
	case a.starting():
		return inUse("a session of %s is being started already", name)
	case a.in(successionOffered, successionAccepting):
		return inUse("%s's handover is offered to %s", name, a.Handover.To)
	case a.settling():
		return inUse("the last session of %s has not finished exiting", name)
	}
	if len(v.agents) < proto.MaxLiveAgents {
		return nil
	}
	live := 0
	for _, other := range v.agents {
		if other.live() || other.starting() {
			live++
		}
	}
	if live >= proto.MaxLiveAgents {
		return proto.Errorf(proto.CodeLimit, "the project is at its limit of %d live agents", proto.MaxLiveAgents).
			WithHint("End some first:  baton stop NAME")
	}
	return nil
}

// open creates or reopens an agent for a session that a person asked for.
func (tx *Tx) open(name proto.Name, role proto.Role) *agent {
	profile := proto.Agent{Name: name}
	if a := tx.agents[name]; a != nil {
		profile = a.Agent
		profile.StartedByHand = a.last().Generation + 1
		tx.dropRunner(a)
	}
	profile.Left, profile.Forward, profile.Unnamed = false, "", false
	if role != "" {
		profile.Role = role
	}
	return tx.saveAgent(profile)
}

func (tx *Tx) saveAgent(profile proto.Agent) *agent {
	tx.emit(proto.Event{Kind: proto.AgentSaved, Agent: profile.Name, Profile: &profile})
	return tx.agents[profile.Name]
}

func (tx *Tx) changeSession(session proto.Session) {
	tx.emit(proto.Event{Kind: proto.SessionChanged, Agent: session.Agent, Session: &session})
}

// ActivityInterval is how coarsely activity is recorded: a small part of the shortest timer
// that depends on it, so that most calls write nothing.
func (v View) ActivityInterval() time.Duration {
	shortest := min(v.Rules.Lease.Duration, v.Rules.idleAfter().Duration, v.Rules.SoftenAfter.Duration, v.Rules.StallAfter.Duration)
	return max(shortest/10, 50*time.Millisecond)
}

// silentFor reports whether a session has surely made no call for so long.
func (v View) silentFor(limit proto.Duration, session proto.Session) bool {
	return v.elapsed(limit, session.ActiveAt.Add(v.ActivityInterval()))
}

// TouchDue reports whether Touch would record anything.
func (v View) TouchDue(who Who) bool {
	session := v.sessions[who.Session]
	return session != nil && session.Live() && v.Now.Sub(session.ActiveAt) >= v.ActivityInterval()
}

// Touch renews the caller's lease.
func (tx *Tx) Touch(who Who) {
	if tx.TouchDue(who) {
		tx.emit(proto.Event{Kind: proto.SessionActive, Agent: tx.sessions[who.Session].Agent})
	}
}

// Settling reports whether a new session of the agent has to wait for the last
// one's process to end, or its work to be saved, on this host.
func (v View) Settling(typed proto.Name) bool {
	name, _ := proto.ParseName(string(typed))
	a := v.agents[name]
	return a != nil && a.settling() && a.last().Host == v.Host
}

// Last returns an agent's newest session.
func (v View) Last(typed proto.Name) (proto.Session, bool) {
	name, _ := proto.ParseName(string(typed))
	if a := v.agents[name]; a != nil && len(a.Sessions) > 0 {
		return a.last(), true
	}
	return proto.Session{}, false
}
