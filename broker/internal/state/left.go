package state

import "github.com/baton/baton/proto"

// Left is the work behind a pending handover, and the host on which it lies.
type Left struct {
	proto.Evidence
	Host       proto.Host
	Generation int
}

// LeftBy finds the work that an agent's successor is to go on with.
func (v View) LeftBy(name proto.Name) (Left, bool) {
	a := v.agents[name]
	if a == nil || a.Handover == nil {
		return Left{}, false
	}
	note := a.lastNote()
	if note == nil || note.Evidence == nil {
		return Left{}, false
	}
	for _, session := range a.Sessions {
		if session.Generation == note.Generation {
			return Left{Evidence: *note.Evidence, Host: session.Host, Generation: session.Generation}, true
		}
	}
	return Left{}, false
}
