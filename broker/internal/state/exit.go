package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// personalStatuses follow SIGHUP, SIGINT and SIGTERM, which people send.
var personalStatuses = []int{129, 130, 143}

func reasonFor(report proto.RunnerReport, session proto.Session) proto.EndReason {
	switch {
	case report.Quit || slices.Contains(personalStatuses, report.Exit.Status):
		return proto.EndQuit
	case report.Exit.Status == 0:
		return orLimit(session, proto.EndExited)
	case session.Limit != nil:
		return proto.EndUsedUp
	}
	return proto.EndCrashed
}

// orLimit blames a limit for the end of a headless client, which cannot wait at one.
func orLimit(session proto.Session, reason proto.EndReason) proto.EndReason {
	if session.Limit != nil && session.Binding.Headless {
		return proto.EndUsedUp
	}
	return reason
}

func describeEnd(session proto.Session) string {
	switch exit := session.Exit; {
	case session.End == proto.EndUsedUp && session.Limit != nil && !session.Limit.Resets.IsZero():
		return fmt.Sprintf("%s, which resets at %s", session.End.Words(), session.Limit.Resets.UTC().Format(resetLayout))
	case exit == nil || exit.Status == 0 || interrupted(session):
		return session.End.Words()
	case exit.Signal != 0:
		return fmt.Sprintf("%s (signal %d)", session.End.Words(), exit.Signal)
	default:
		return fmt.Sprintf("%s (exit status %d)", session.End.Words(), exit.Status)
	}
}

const lastOutput = "\nIts last output:\n> "

// outputOf quotes a session's last output, to follow a sentence.
func outputOf(session proto.Session) string {
	if session.Exit == nil || strings.TrimSpace(session.Exit.Output) == "" {
		return ""
	}
	return lastOutput + strings.ReplaceAll(strings.TrimSpace(session.Exit.Output), "\n", "\n> ")
}
