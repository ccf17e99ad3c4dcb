package state

import (
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

func (s *State) apply(e proto.Event) {
	a := s.agents[e.Agent]
	if a == nil {
		// The operator, Baton itself, or an agent that this event creates.
		a = &agent{}
	}
	switch {
	case e.Kind.Within("agent"):
		s.applyAgent(a, e)
	case e.Kind.Within("session"):
		s.applySession(a, e)
	case e.Kind.Within("mail"):
		s.applyMail(a, e)
	case e.Kind.Within("claim"):
		s.applyClaim(a, e)
	case e.Lock != nil:
		s.applyLock(e)
	case e.Kind.Within("note"):
		s.applyNote(a, e)
	case e.Kind.Within("project"):
		s.applyProject(e)
	case e.Kind.Within("runner"):
		s.applyRunner(a, e)
	case e.Kind == proto.WorktreeTaken:
		s.trees.Take(*e.Worktree)
		a.Used = true
	case e.Kind == proto.WorktreeReleased:
		s.trees.Release(e.Worktree.Host, e.Worktree.Path)
	case e.Kind == proto.WorktreeMoved:
		s.move(e.Worktree.Host, e.From, e.Worktree.Path)
	case e.Kind.Within(proto.HandoverEvents):
		a.Handover = e.Handover
		if e.Handover.State == proto.HandoverAccepted || e.Handover.State == proto.HandoverDropped {
			a.Handover = nil
		}
	case e.Kind.Within(proto.TaskEvents):
		s.putTask(*e.Task)
		a.Used = true
	}
}

func (s *State) applyAgent(a *agent, e proto.Event) {
	switch e.Kind {
	case proto.AgentSaved:
		a.Agent = *e.Profile
		s.agents[a.Name] = a
	case proto.AgentForgotten:
		for _, session := range a.Sessions {
			if s.sessions[session.ID] == session {
				delete(s.sessions, session.ID)
			}
		}
		delete(s.agents, e.Agent)
		if a.Forward == "" {
			s.mail.Forget(e.Agent)
		}
	case proto.AgentRenewed:
		a.FirstPrompt, a.Carried, a.Lapsed, a.Tokens, a.Finished = "", nil, nil, 0, a.last().Generation
	case proto.AgentFinished:
		a.Prompted, a.Merged = false, a.last().Generation
	case proto.AgentLanded:
		a.Landed = a.last().Generation
	case proto.AgentMerged:
		s.merge(a, s.agents[e.Into])
	case proto.AgentCounted:
		a.Starts = append(within(a.Starts, e.At, time.Hour), e.At)
		s.starts = append(within(s.starts, e.At, day), e.At)
	case proto.AgentTold:
		s.told.put(toldKey(e.Agent, e.Detail), nil)
	}
}

func (s *State) merge(from, into *agent) {
	for _, claim := range s.claims.Of(from.Name) {
		s.claims.Delete(from.Name, claim.Zone)
		if own, held := s.claims.Get(into.Name, claim.Zone); !held || own.Mode == proto.Soft {
			claim.Agent = into.Name
			s.claims.Put(claim)
		}
	}
	for _, tree := range s.trees.Of(from.Name) {
		tree.Writer = into.Name
		s.trees.Take(tree)
	}
	for i := range s.tasks {
		if s.tasks[i].Agent == from.Name && s.tasks[i].State == proto.TaskClaimed {
			s.tasks[i].Agent = into.Name
		}
	}
	s.mail.Move(from.Name, into.Name)
	into.Carried, from.Carried = append(into.Carried, from.Carried...), nil
	into.Lapsed, from.Lapsed = append(into.Lapsed, from.Lapsed...), nil
	into.Used, into.Prompted = true, into.Prompted || from.Prompted
	into.Tokens, from.Tokens = into.Tokens+from.Tokens, 0
	from.Forward, from.Left = into.Name, true
}

func (s *State) applySession(a *agent, e proto.Event) {
	switch e.Kind {
	case proto.SessionStarted:
		session := *e.Session
		a.Sessions, a.Nudged = append(a.Sessions, &session), nil
		s.sessions[session.ID] = &session
	case proto.SessionChanged, proto.SessionEnded:
		*s.sessions[e.Session.ID] = *e.Session
		if e.Session.End == proto.EndRenamed {
			delete(s.sessions, e.Session.ID)
		}
	case proto.SessionReopened:
		*s.sessions[e.Session.ID], a.Landed = *e.Session, min(a.Landed, e.Session.Generation-1)
	case proto.SessionActive:
		a.Sessions[len(a.Sessions)-1].ActiveAt = e.At
	case proto.SessionUsed:
		session := a.Sessions[len(a.Sessions)-1]
		session.Tokens, session.Binding.Counted = session.Tokens+e.Tokens, e.Counted
		if a.Tokens += e.Tokens; a.spawned() {
			s.spend(e.At, e.Tokens)
		}
	case proto.SessionActivity:
		session := a.Sessions[len(a.Sessions)-1]
		session.Activity, session.ActivitySince = e.Activity, e.At
	case proto.SessionNudged:
		a.countNudge(e)
	}
}

func (s *State) applyMail(a *agent, e proto.Event) {
	if e.Kind == proto.MailSent {
		s.mail.Deliver(*e.Message, e.Recipients)
		a.Used = true
		if addressee := s.agents[proto.Name(e.Message.To)]; addressee != nil && e.Message.Kind != proto.KindNotice {
			addressee.Used = true
		}
	}
	for _, id := range e.Messages {
		switch e.Kind {
		case proto.MailShown:
			s.mail.Show(e.Agent, id, a.last().ID, e.Seen)
		case proto.MailAcked:
			s.mail.Close(e.Agent, id, proto.Acknowledged)
		case proto.MailReturned:
			s.mail.Close(e.Agent, id, proto.Returned)
		}
	}
}

func (s *State) applyClaim(a *agent, e proto.Event) {
	switch e.Kind {
	case proto.ClaimGranted:
		for _, claim := range e.Claims {
			s.claims.Put(claim)
		}
		a.Used = true
	case proto.ClaimReleased:
		for _, zone := range e.Zones {
			s.claims.Delete(e.Agent, zone)
		}
		if len(e.Zones) == 0 {
			s.clearClaims(e.Agent)
			a.Lapsed = nil
		}
	case proto.ClaimLapsed:
		a.Lapsed = slices.DeleteFunc(s.clearClaims(e.Agent), func(c proto.Claim) bool { return !c.Softened })
	case proto.ClaimSoftened:
		for _, claim := range s.hardClaims(e.Agent) {
			claim.Mode, claim.Softened = proto.Soft, true
			s.claims.Put(claim)
		}
	case proto.ClaimRestored:
		a.Lapsed = nil
	case proto.ClaimQueued:
		s.claims.Enqueue(*e.Waiter)
	case proto.ClaimDequeued:
		s.claims.Dequeue(e.Waiter.ID)
	}
}

func (s *State) clearClaims(name proto.Name) []proto.Claim {
	held := s.claims.Of(name)
	for _, claim := range held {
		s.claims.Delete(name, claim.Zone)
	}
	return held
}

func (s *State) applyNote(a *agent, e proto.Event) {
	a.Used = true
	switch e.Kind {
	case proto.NoteSaved:
		// A session's newest checkpoint replaces its older one; the journal keeps both.
		if last := a.lastNote(); last != nil && last.Kind == proto.NoteCheckpoint &&
			e.Note.Kind == proto.NoteCheckpoint && last.Generation == e.Note.Generation {
			a.Notes = a.Notes[:len(a.Notes)-1]
		}
		a.Notes = append(a.Notes, *e.Note)
	case proto.NoteEvidenced:
		a.Notes[len(a.Notes)-1].Evidence = e.Evidence
	case proto.NoteCarried:
		a.Carried = append(a.Carried, e.Carried...)
		s.carried += len(e.Carried)
	case proto.NoteWithdrawn:
		at := slices.IndexFunc(a.Carried, func(c proto.Carried) bool { return c.ID == e.Carried[0].ID })
		if at >= 0 {
			a.Carried[at] = e.Carried[0]
			a.dropOldWithdrawn()
		}
	}
}

func (s *State) applyRunner(a *agent, e proto.Event) {
	if a.Runner != nil {
		delete(s.runners, a.Runner.ID)
	}
	a.Runner = nil
	if e.Kind == proto.RunnerChanged {
		a.Runner = e.Runner
		s.runners[a.Runner.ID] = a
	}
}

func (s *State) applyProject(e proto.Event) {
	switch e.Kind {
	case proto.ProjectOpened:
		s.loadClaims(e.FoldCase, s.claims.All(), s.claims.Waiters())
	case proto.ProjectPaused, proto.ProjectResumed:
		if s.paused = e.Kind == proto.ProjectPaused; !s.paused {
			clear(s.limits)
		}
	case proto.ProjectLimited:
		maps.DeleteFunc(s.limits, func(_ proto.LauncherName, old proto.UsageLimit) bool { return e.At.Sub(old.Until) > day })
		s.limits[e.Limit.Launcher] = *e.Limit
	case proto.ProjectPruned:
		for _, a := range s.agents {
			s.forgetBefore(a, e.Before)
		}
	}
}

// forgetBefore drops old generations and notes, but never the last of either.
func (s *State) forgetBefore(a *agent, before time.Time) {
	for len(a.Sessions) > 1 && a.Sessions[0].EndedAt.Before(before) {
		if s.sessions[a.Sessions[0].ID] == a.Sessions[0] {
			delete(s.sessions, a.Sessions[0].ID)
		}
		a.Sessions = a.Sessions[1:]
	}
	for len(a.Notes) > 1 && a.Notes[0].At.Before(before) {
		a.Notes = slices.Delete(a.Notes, 0, 1)
	}
}
