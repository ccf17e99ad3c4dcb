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
	// EditedAt is when the holder first edited this file or symbol.
	EditedAt time.Time `json:"edited_at,omitzero"`
	// Softened marks a hard claim that Baton made soft while its holder was away.
	Softened bool `json:"softened,omitempty"`
}

// WhyEdited is the reason of a claim that an edit took by itself.
const WhyEdited = "edited"

// ByEdit reports whether nobody asked for the claim.
func (c Claim) ByEdit() bool {
	return c.Mode == Soft && c.Why == WhyEdited && !c.Softened && !c.HardenOnEdit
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
	// BlockedBy has, in a Status, the first claim of each agent that is in its way.
	BlockedBy []Conflict `json:"blocked_by,omitempty"`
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

// The operations on claims.
const (
	OpClaim   Op[ClaimRequest, ClaimReply]     = "claim"
	OpUnqueue Op[None, None]                   = "claim.cancel"
	OpRelease Op[ReleaseRequest, ReleaseReply] = "release"
)

// ClaimRequest asks for all of its zones or none.
type ClaimRequest struct {
	Zones        []Zone `json:"zones"`
	Hard         bool   `json:"hard,omitempty"`
	HardenOnEdit bool   `json:"harden_on_edit,omitempty"`
	// Soften turns the caller's own hard claims on these zones into soft ones.
	Soften bool   `json:"soften,omitempty"`
	Why    string `json:"why,omitempty"`
	// Wait queues a request that would be refused, for at most this long.
	Wait Duration `json:"wait,omitzero"`
}

// ClaimReply lists what the caller now holds of the zones it asked for.
type ClaimReply struct {
	Claims []Claim `json:"claims"`
	// Overlaps are other agents' soft claims on the same ground.
	Overlaps []Conflict `json:"overlaps,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// ReleaseRequest gives up claims: all the named ones, or none.
type ReleaseRequest struct {
	Zones []Zone `json:"zones,omitempty"`
	All   bool   `json:"all,omitempty"`
	// Crew means that the operator's crew asks, and not the person.
	Crew bool `json:"crew,omitempty"`
	// Agent lets the operator release an agent's claims.
	Agent Name `json:"agent,omitempty"`
}

// ReleaseReply says how many claims were released.
type ReleaseReply struct {
	Released int `json:"released"`
}
