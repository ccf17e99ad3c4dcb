package render

import (
	"fmt"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// ClaimReply lists what the caller holds, and who else is on the same ground.
func ClaimReply(reply proto.ClaimReply) string {
	var out text
	for _, claim := range reply.Claims {
		out.addf("Claimed %s (%s).", claim.Zone, mode(claim))
	}
	out.overlaps(reply.Overlaps, reply.Warnings)
	return out.String()
}

// ReleaseReply says how many claims were given up.
func ReleaseReply(reply proto.ReleaseReply) string {
	return fmt.Sprintf("Released %s.", display.Count(reply.Released, "claim"))
}

// EditReply says that a change is allowed, with whatever the caller should know.
func EditReply(reply proto.EditReply) string {
	out := text{"Allowed."}
	out.overlaps(reply.Overlaps, reply.Warnings)
	return out.String()
}

// overlaps prefers the broker's warnings, which say the same in more words.
func (t *text) overlaps(overlaps []proto.Conflict, warnings []string) {
	t.warn(warnings)
	if len(warnings) > 0 {
		return
	}
	for _, overlap := range overlaps {
		t.addf("Warning: %s", conflict(overlap))
	}
}

func conflict(c proto.Conflict) string {
	return fmt.Sprintf("%s overlaps %s's %s claim on %s", c.Zone, c.Claim.Agent, c.Claim.Mode, c.Claim.Zone)
}

func mode(claim proto.Claim) string {
	switch {
	case claim.Mode == proto.Hard:
	case claim.Softened:
		return "soft, was hard"
	case claim.HardenOnEdit:
		return "soft, hard on edit"
	}
	return string(claim.Mode)
}
