package proto

import "time"

// Zone is a file, a directory (ending in a slash), a glob or a symbol
// (path::Name). Stored zones are relative to the repository root.
type Zone string

// Mode says whether a claim warns others or stops them.
type Mode string

// The modes of a claim.
const (
	Soft Mode = "soft"
	Hard Mode = "hard"
)

// Claim is an agent's hold on a zone.
type Claim struct {
	Agent Name      `json:"agent"`
	Zone  Zone      `json:"zone"`
	Mode  Mode      `json:"mode"`
	Why   string    `json:"why,omitempty"`
	Since time.Time `json:"since"`
	// HardenOnEdit asks for the hard claim at the holder's first edit in the zone.
	HardenOnEdit bool `json:"harden_on_edit,omitempty"`
	// Softened marks a hard claim that Baton made soft while its holder was away.
	Softened bool `json:"softened,omitempty"`
}

// Waiter is a request for zones that is queued behind other agents' claims.
type Waiter struct {
	ID    RequestID `json:"id"`
	Agent Name      `json:"agent"`
	Zones []Zone    `json:"zones"`
	Mode  Mode      `json:"mode"`
	Why   string    `json:"why,omitempty"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Conflict is an overlap between a zone that was asked about and a claim.
type Conflict struct {
	Zone  Zone  `json:"zone"`
	Claim Claim `json:"claim"`
	// Witness is a path that lies in both zones. It need not exist.
	Witness string `json:"witness"`
	// Queued means that Claim is not held yet: its agent is ahead in the queue.
	Queued bool `json:"queued,omitempty"`
}
