package state

import (
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// View reads a state at one moment, for one broker.
type View struct {
	*State
	Rules Rules
	Host  proto.Host
	Now   time.Time
	// Awake is since when this broker has run without a break. No timer counts
	// the time before it.
	Awake time.Time
}

// Tx decides one request. Each event is applied as it is emitted, so a method
// makes all its checks before its first change.
type Tx struct {
	View
	// NewID makes a session's or a runner's id.
	NewID    func() string
	LastSeen RemoteLastSeen
	Events   []proto.Event
}

// Who is the caller of an operation: the operator, or a session.
type Who struct {
	Operator bool
	Session  proto.SessionID
	Subagent bool
}

func (tx *Tx) emit(event proto.Event) {
	event = Masked(event)
	event.At = tx.Now
	tx.apply(event)
	tx.Events = append(tx.Events, event)
}

// Settle draws the consequences of what was decided: it serves the queues of
// claims and locks, and starts the successors that are due.
func (tx *Tx) Settle() {
	tx.serveWaiters()
	tx.serveLocks()
	tx.advanceRunners()
}

// elapsed reports whether a time has passed since then, while the broker was awake.
func (v View) elapsed(limit proto.Duration, then time.Time) bool {
	if v.Awake.After(then) {
		then = v.Awake
	}
	return v.Now.Sub(then) >= limit.Duration
}

// Session returns the caller's session, if it is live.
func (v View) Session(who Who) (proto.Session, error) {
	if who.Operator {
		return proto.Session{}, proto.Errorf(proto.CodeInvalid, "only an agent can do this, and %s is not set", proto.EnvSession).
			WithHint(`Join first:  eval "$(baton join NAME)"`)
	}
	session := v.sessions[who.Session]
	if session == nil {
		return proto.Session{}, proto.Errorf(proto.CodeRetired, "this session is over, and no longer on record").
			WithHint(`Start a new one:  eval "$(baton join NAME)"`)
	}
	if session.Live() {
		return *session, nil
	}
	retired := proto.Errorf(proto.CodeRetired, "this session is retired: %s, generation %d, %s",
		session.Agent, session.Generation, session.End.Words())
	switch {
	case v.agents[session.Agent].live():
		return *session, retired.WithHint("A later generation has the work. Change nothing more, and end here.")
	case session.Binding.Client != "" && session.End == proto.EndLeft:
		return *session, retired.WithHint("Change nothing more, and end your turn. A person's next prompt here reopens it.")
	case session.Binding.Client != "":
		return *session, retired.WithHint("Change nothing more, and end your turn. A person can go on here with /clear.")
	}
	return *session, retired.WithHint(`Change nothing more. To start the next generation:  eval "$(baton join %s)"`, session.Agent)
}

// acting returns the agent of a live session, and notes that it is active.
func (tx *Tx) acting(who Who) (*agent, error) {
	session, err := tx.Session(who)
	if err != nil {
		return nil, err
	}
	tx.Touch(who)
	return tx.agents[session.Agent], nil
}

// working is acting, for what a successor may do only once it has accepted.
func (tx *Tx) working(who Who) (*agent, error) {
	a, err := tx.acting(who)
	if err != nil {
		return nil, err
	}
	return a, tx.Working(who)
}

// Working refuses a caller that has no live session, or has yet to accept its handover.
func (v View) Working(who Who) error {
	session, err := v.Session(who)
	if err != nil || !v.agents[session.Agent].mustAccept() {
		return err
	}
	return proto.Errorf(proto.CodeNotAccepted, "%s has a handover that this session has not accepted yet", session.Agent).
		WithHint("Read it:      baton brief\nThen accept:  baton accept \"<the situation in one line>\"")
}

// Speaker is the name under which the caller sends and reads mail.
func (v View) Speaker(who Who) (proto.Name, error) {
	if who.Operator {
		return proto.Operator, nil
	}
	session, err := v.Session(who)
	return session.Agent, err
}

func (tx *Tx) activeSpeaker(who Who) (proto.Name, error) {
	tx.Touch(who)
	return tx.Speaker(who)
}

// find looks an agent up by a name as it was typed.
func (v View) find(typed proto.Name) (*agent, error) {
	name, err := proto.ParseName(string(typed))
	if err != nil {
		return nil, err
	}
	if a := v.agents[name]; a != nil {
		return a, nil
	}
	names := []proto.Name{proto.Operator}
	for _, a := range v.roster() {
		names = append(names, a.Name)
	}
	unknown := proto.Errorf(proto.CodeNotFound, "there is no agent named %s", name)
	if nearest, edits := display.Nearest(name, names); nearest != proto.Operator || edits == 1 || edits == 2 {
		return nil, unknown.WithHint("The nearest name is %s. All of them:  baton status", nearest)
	}
	return nil, unknown.WithHint("See who is here:  baton status")
}

// subject is the named agent, or the caller's own if there is no name.
func (v View) subject(who Who, name proto.Name) (*agent, error) {
	if name != "" {
		return v.find(name)
	}
	if session := v.sessions[who.Session]; session != nil {
		return v.agents[session.Agent], nil
	}
	if who.Operator {
		return nil, proto.Errorf(proto.CodeInvalid, "no agent was named, and %s is not set", proto.EnvSession).
			WithHint("Add the agent's name. They are listed by:  baton status")
	}
	_, err := v.Session(who)
	return nil, err
}

func checkLength(what, text string) error {
	if len(text) <= proto.MaxLineBytes {
		return nil
	}
	return proto.Errorf(proto.CodeLimit, "%s has %d bytes; the limit is %d", what, len(text), proto.MaxLineBytes).WithHint("Shorten it.")
}

// mainThreadOnly words what a subagent may not do. It shares its session's claims and worktree.
func mainThreadOnly(act proto.Act) string {
	return map[proto.Act]string{
		proto.ActTakeMail: "take its agent's mail",
		proto.ActReply:    "answer its agent's mail",
		proto.ActRename:   "rename its agent",
		proto.ActAccept:   "accept a handover",
		proto.ActHandOver: "hand over",
		proto.ActLeave:    "leave",
		proto.ActDrop:     "drop a handover",
		proto.ActWithdraw: "withdraw a carried item",
		proto.ActStop:     "stop an agent",
	}[act]
}

// May refuses a caller an act that is not its to do.
func (v View) May(who Who, act proto.Act) error {
	switch act {
	case proto.ActDropSaved:
		return v.OperatorOnly(who, "drop saved work")
	case proto.ActPushSaved:
		return v.OperatorOnly(who, "push saved work")
	case proto.ActLand:
		return v.OperatorOnly(who, "land work")
	case proto.ActRepairJournal:
		return v.OperatorOnly(who, "repair the journal")
	case proto.ActRestoreJournal:
		return v.OperatorOnly(who, "restore the journal")
	}
	if words := mainThreadOnly(act); words == "" {
		return proto.Errorf(proto.CodeInvalid, "there is no act %q", act).WithHint("Restart the broker from this version:  baton shutdown")
	} else if who.Subagent {
		return proto.Errorf(proto.CodeForbidden, "a subagent cannot %s", words).WithHint("Report back, and leave it to the agent that started you.")
	}
	return nil
}

// OperatorOnly refuses an agent something that is the person's to decide.
func (v View) OperatorOnly(who Who, what string) error {
	if who.Operator {
		return nil
	}
	if _, err := v.Session(who); err != nil {
		return err
	}
	return proto.Errorf(proto.CodeForbidden, "only the operator can %s", what).
		WithHint("Ask for it:  baton send operator --request \"...\"\nIf you are the operator, run it where %s is not set.", proto.EnvSession)
}
