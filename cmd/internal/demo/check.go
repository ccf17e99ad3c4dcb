package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Check is one statement about the outcome, and whether it holds.
type Check struct {
	Claim  string `json:"claim"`
	Passed bool   `json:"passed"`
	// Fault says what was found instead.
	Fault string `json:"fault,omitempty"`
}

func (s *Stage) check(ctx context.Context, landed error) []Check {
	judge := func(claim string, faults ...error) Check {
		if err := errors.Join(faults...); err != nil {
			return Check{Claim: claim, Fault: display.OneLine(err.Error(), proto.MaxLineBytes)}
		}
		return Check{Claim: claim, Passed: true}
	}
	return []Check{
		judge("the three branches land on main, each checked first", landed),
		judge(routesFile+" has auth's route, then cart's", s.holds(ctx, routesFile, routes+loginRoute+cartRoute)),
		judge(logoutFile+" has the work of both generations of auth", s.holds(ctx, logoutFile, logoutFirstHalf+logoutSecondHalf)),
		judge(guideFile+" has the news that docs got by mail", s.holds(ctx, guideFile, authNews), s.holds(ctx, guideFile, cartNews)),
		judge("cart was refused auth's file, and auth's successor accepted the handover",
			s.recorded(proto.ClaimRefused, "cart"), s.recorded(proto.HandoverAccepted.Event(), "auth")),
	}
}

// holds fails unless a file that is committed on main contains the text.
func (s *Stage) holds(ctx context.Context, path, text string) error {
	content, err := s.git(ctx, "show", "main:"+path)
	if err == nil && !strings.Contains(content, strings.TrimSpace(text)) {
		return fmt.Errorf("%s is %q", path, content)
	}
	return err
}

func (s *Stage) recorded(kind proto.EventKind, agent proto.Name) error {
	if !slices.ContainsFunc(s.events, happened(kind, agent)) {
		return fmt.Errorf("the journal has no %s for %s", kind, agent)
	}
	return nil
}
