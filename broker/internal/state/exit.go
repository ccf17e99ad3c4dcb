package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// personalStatuses follow SIGHUP, SIGINT and SIGTERM, which people send.
var personalStatuses = []int{129, 130, 143}

// usageLimitPhrases are what the clients print when a plan or quota is used up.
var usageLimitPhrases = []string{
	"usage limit", "usage_limit", "hit your limit", "hour limit reached", "weekly limit reached", "session limit reached",
	"quota exceeded", "exceeded your current quota", "exhausted your daily quota", "resource_exhausted", "credit balance is too low",
}

func reasonFor(report proto.RunnerReport) proto.EndReason {
	output := strings.ToLower(report.Exit.Output)
	switch {
	case report.Quit || slices.Contains(personalStatuses, report.Exit.Status):
		return proto.EndQuit
	case report.Exit.Status == 0:
		return proto.EndExited
	case report.Exit.Signal == 0 && slices.ContainsFunc(usageLimitPhrases, func(p string) bool { return strings.Contains(output, p) }):
		return proto.EndUsedUp
	}
	return proto.EndCrashed
}

func describeEnd(session proto.Session) string {
	switch exit := session.Exit; {
	case exit == nil || exit.Status == 0:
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
