package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// Resolve finds the session that a local caller acts as. Presented is the session
// of its verified token, if it has one.
func (v View) Resolve(origin proto.Origin, presented proto.SessionID) proto.SessionID {
	// A token that no client has bound was set on purpose, and cannot be a leak from one.
	if session := v.sessions[presented]; session != nil && session.Live() && session.Binding.Client == "" {
		if bound := v.inConversation(origin.Client, origin.Conversation); bound != nil && session.Runner != "" {
			return bound.ID
		}
		return presented
	}
	if origin.Conversation != "" {
		if bound := v.inConversation(origin.Client, origin.Conversation); bound != nil {
			return bound.ID
		}
		// Another conversation holds the token, so it has leaked into this one.
		if session := v.sessions[presented]; session != nil && session.Binding.Client != "" {
			return ""
		}
		return presented
	}
	if bound := v.inProcess(origin.Ancestors); bound != nil {
		if session := v.sessions[presented]; session != nil && overlapped(session, bound) {
			return presented
		}
		return bound.ID
	}
	return presented
}

// OtherProcess is the client that the caller's conversation is bound to, if that is not the caller's own.
func (v View) OtherProcess(origin proto.Origin) proto.Process {
	if origin.Process.PID != 0 {
		if bound := v.inConversation(origin.Client, origin.Conversation); bound != nil && bound.Live() && bound.Binding.Process != origin.Process {
			return bound.Binding.Process
		}
	}
	return proto.Process{}
}

// overlapped reports whether one process held both sessions at once, so that it does not tell them apart.
func overlapped(a, b *proto.Session) bool {
	outlived := func(a, b *proto.Session) bool { return a.Live() || a.EndedAt.After(b.StartedAt) }
	return a.Binding.Process == b.Binding.Process && outlived(a, b) && outlived(b, a)
}

// newest picks the live session, else the latest, among those that fit.
func (v View) newest(rank func(*proto.Session) int) *proto.Session {
	var best *proto.Session
	bestRank := 0
	for _, session := range v.sessions {
		if session.Binding.Client == "" || session.Host != v.Host {
			continue
		}
		r := rank(session)
		if r < 0 {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(bestRank, r), compareRecency(session, best)) > 0 {
			best, bestRank = session, r
		}
	}
	return best
}

func compareRecency(a, b *proto.Session) int {
	switch {
	case a.Live() == b.Live():
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Generation, b.Generation), cmp.Compare(a.ID, b.ID))
	case a.Live():
		return 1
	}
	return -1
}

func (v View) inConversation(client proto.ClientKind, id proto.ConversationID) *proto.Session {
	if id == "" {
		return nil
	}
	return v.newest(func(s *proto.Session) int {
		if s.Binding.Client == client && s.Binding.Conversation == id {
			return 0
		}
		return -1
	})
}

// inProcess finds the session of the first of the processes that is a bound client.
func (v View) inProcess(processes []proto.Process) *proto.Session {
	if len(processes) == 0 {
		return nil
	}
	return v.newest(func(s *proto.Session) int {
		if s.Binding.Process.PID == 0 {
			return -1
		}
		return slices.Index(processes, s.Binding.Process)
	})
}

// ClientStart binds a client that has started, resumed, compacted or cleared.
func (tx *Tx) ClientStart(request proto.ClientStartRequest, presented proto.SessionID, place TreeFacts) (proto.ClientStartReply, error) {
	binding := request.Binding
	if _, err := proto.ParseName(string(binding.Client)); err != nil || binding.Conversation == "" {
		return proto.ClientStartReply{}, proto.Errorf(proto.CodeInvalid, "a binding needs the client's kind and its conversation").
			WithHint("Send binding.client and binding.conversation.")
	}
	if err := checkLength("the binding", string(binding.Conversation)+binding.Transcript+binding.Pane); err != nil {
		return proto.ClientStartReply{}, err
	}
	known, sibling := tx.inConversation(binding.Client, binding.Conversation), tx.sameClient(request, place)
	launched := tx.sessions[presented]
	var a *agent
	var lost []proto.Conflict
	switch {
	case known != nil && known.Live():
		a = tx.bind(*known, binding)
	case launched != nil && launched.Live() && launched.Binding.Client == "" && (known == nil || launched.Runner != ""):
		a = tx.bind(*launched, binding)
	case known != nil && request.Source == proto.SourcePrompt && tx.reopenable(*known, binding):
		a = tx.reopen(*known)
	case known != nil:
		if !tx.resumable(*known, request) {
			_, err := tx.Session(Who{Session: known.ID})
			return proto.ClientStartReply{}, err
		}
		if sibling != nil && sibling.Live() && sibling.Runner == "" && !overlapped(known, sibling) {
			tx.end(tx.agents[sibling.Agent], proto.EndQuit, nil)
		}
		a = tx.continueInClient(*known, binding, place)
		lost = tx.restore(a)
	case sibling != nil && sibling.Live():
		if a = tx.bind(*sibling, binding); request.Source == proto.SourceClear && a.Handover == nil && len(tx.offeredTo(a.Name)) == 0 {
			tx.emit(proto.Event{Kind: proto.AgentCleared, Agent: a.Name})
		}
	case sibling != nil && tx.agents[sibling.Agent].parked() && tx.isLast(*sibling) && tx.checkNameFree(sibling.Agent) == nil:
		a = tx.continueInClient(*sibling, binding, place)
	default:
		name := tx.freeName(binding.Client)
		if err := tx.checkNameFree(name); err != nil {
			return proto.ClientStartReply{}, err
		}
		a = tx.saveAgent(proto.Agent{Name: name, Unnamed: true})
		tx.begin(a, proto.Session{Binding: binding, Process: binding.Process, Worktree: place.Root, Head: place.Head})
	}
	who := Who{Session: a.last().ID}
	tx.SetActivity(who.Session, request.Activity)
	tx.Touch(who)
	self, err := tx.Self(who)
	return proto.ClientStartReply{Self: self, Lost: lost}, err
}

// sameClient finds the session that this client had before it was cleared. One
// inside a shared daemon has no process, and is known only if it is alone.
func (v View) sameClient(request proto.ClientStartRequest, place TreeFacts) *proto.Session {
	if request.Binding.Process.PID != 0 {
		return v.continued(request)
	}
	var only *proto.Session
	for _, a := range v.agents {
		last := a.last()
		if request.Source != proto.SourceClear || !a.present() || last.Host != v.Host ||
			last.Binding.Client != request.Binding.Client || last.Binding.Process.PID != 0 || last.Worktree != place.Root {
			continue
		}
		if only != nil {
			return nil
		}
		only = &last
	}
	return only
}

// continued finds the session of the client's process that a new conversation goes on
// with. One that starts afresh is an agent of its own, unless Baton started the process.
func (v View) continued(request proto.ClientStartRequest) *proto.Session {
	among := func(fits func(*proto.Session) bool) *proto.Session {
		return v.newest(func(s *proto.Session) int {
			if s.Binding.Process == request.Binding.Process && s.Binding.Client == request.Binding.Client && fits(s) {
				return 0
			}
			return -1
		})
	}
	latest := among(func(s *proto.Session) bool { return request.Source != proto.SourceStartup || s.Runner != "" })
	if latest == nil || request.Source != proto.SourceClear {
		return latest
	}
	// A clear does not name the conversation that it ends: most likely one that has just handed over.
	return cmp.Or(among(func(s *proto.Session) bool {
		return v.isLast(*s) && v.agents[s.Agent].parked() && overlapped(s, latest)
	}), latest)
}

func (v View) isLast(session proto.Session) bool {
	return v.agents[session.Agent].last().ID == session.ID
}

// resumable reports whether an ended conversation may go on as the next generation.
// One that was stopped or has left may only after its client was started again.
func (v View) resumable(session proto.Session, request proto.ClientStartRequest) bool {
	a := v.agents[session.Agent]
	if session.End == proto.EndHandover || !v.isLast(session) || a.Forward != "" || v.checkNameFree(a.Name) != nil {
		return false
	}
	fenced := session.End == proto.EndStopped || session.End == proto.EndLeft
	return !fenced || request.Binding.Process != session.Binding.Process
}

// reopenable reports whether a session has left, and its client is still there for a follow-up.
func (v View) reopenable(session proto.Session, binding proto.Binding) bool {
	a := v.agents[session.Agent]
	return session.End == proto.EndLeft && v.isLast(session) && session.Binding.Process == binding.Process && !session.Stopping && a.Forward == "" && !a.starting()
}

func (tx *Tx) continueInClient(earlier proto.Session, binding proto.Binding, place TreeFacts) *agent {
	unnamed := tx.agents[earlier.Agent].Unnamed
	a := tx.open(earlier.Agent, "")
	if unnamed {
		profile := a.Agent
		profile.Unnamed = true
		tx.saveAgent(profile)
	}
	root, head := place.Root, place.Head
	if note := a.lastNote(); tx.Writer(earlier.Worktree).Writer == a.Name && note != nil && note.Evidence != nil {
		root, head = earlier.Worktree, note.Evidence.Head
	}
	tx.begin(a, proto.Session{Binding: binding, Process: binding.Process, Worktree: root, Head: head, Given: earlier.Given && root == earlier.Worktree})
	return a
}

func (tx *Tx) bind(session proto.Session, binding proto.Binding) *agent {
	if binding.Transcript = cmp.Or(binding.Transcript, session.Binding.Transcript); binding.Transcript == session.Binding.Transcript {
		binding.Counted = session.Binding.Counted
	}
	if session.Binding != binding {
		if session.Runner == "" && session.Process == session.Binding.Process {
			session.Process = binding.Process
		}
		session.Binding = binding
		tx.changeSession(session)
	}
	return tx.agents[session.Agent]
}

func (v View) freeName(client proto.ClientKind) proto.Name {
	for n := 1; ; n++ {
		if name := proto.Name(strings.ToLower(fmt.Sprintf("%s-%d", client, n))); v.agents[name] == nil {
			return name
		}
	}
}

// Predecessor names the agent that a starting client may go on as.
func (v View) Predecessor(binding proto.Binding) proto.Name {
	// A retired client that calls from the same process would wait for its own exit.
	if known := v.inConversation(binding.Client, binding.Conversation); known != nil && (!known.Running || known.Binding.Process != binding.Process) {
		return known.Agent
	}
	return ""
}

// InConversation names the agent whose session is, or last was, a client's conversation.
func (v View) InConversation(client proto.ClientKind, id proto.ConversationID) proto.Name {
	if session := v.inConversation(client, id); session != nil {
		return v.forwardedTo(v.agents[session.Agent]).Name
	}
	return ""
}
