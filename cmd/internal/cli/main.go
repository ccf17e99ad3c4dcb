// Package cli is the baton command line. Each command turns its arguments into a
// request and the reply into text or JSON. It holds no rules: the broker decides,
// and words its own refusals.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/proof"
)

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	args := os.Args[1:]
	a := &app{in: os.Stdin, out: os.Stdout, errOut: os.Stderr}
	// A hook runs on every edit, so it is dispatched here, before any command is built.
	if isHookCall(args) {
		return a.report(runHook(context.Background(), a, args[1:]))
	}
	if len(args) > 1 && args[0] == proof.ContainCommand {
		status, err := launch.Contain(args[1:], proof.Grace)
		return cmp.Or(a.report(err), status)
	}
	return a.execute(context.Background(), args)
}

// app is what every command shares: the streams, and whether --json was given.
type app struct {
	in          io.Reader
	out, errOut io.Writer
	json        bool
}

// section is a heading of the help, with the commands beneath it.
type section struct {
	title    string
	commands []*cobra.Command
}

// sections lists every command, in the order of the help.
func (a *app) sections() []section {
	return []section{
		{"A first day", []*cobra.Command{
			newInitCommand(a), newRunCommand(a), newStatusCommand(a), newSendCommand(a), newDiffCommand(a), newLandCommand(a),
		}},
		{"Watching", []*cobra.Command{
			newWebCommand(a), newReportCommand(a), newRadarCommand(a), newLogCommand(a), newDoctorCommand(a), newDemoCommand(a),
		}},
		{"Agents and tasks", []*cobra.Command{
			newSpawnCommand(a), newCrewCommand(a), newTaskCommand(a), newSwitchCommand(a), newStopCommand(a),
			newPauseCommand(a), newResumeCommand(a), newJoinCommand(a), newLeaveCommand(a), newForgetCommand(a),
		}},
		{"Mail", []*cobra.Command{newInboxCommand(a), newAckCommand(a), newSentCommand(a), newThreadCommand(a)}},
		{"Claims and worktrees", []*cobra.Command{
			newClaimCommand(a), newReleaseCommand(a), newCheckCommand(a), newLockCommand(a), newWorktreeCommand(a),
		}},
		{"Handover", []*cobra.Command{
			newHandoverCommand(a), newCheckpointCommand(a), newBriefCommand(a), newAcceptCommand(a), newDropCommand(a),
			newAmendCommand(a), newWithdrawCommand(a), newNoteCommand(a), newSavedCommand(a),
		}},
		{"Plumbing", []*cobra.Command{
			newServeCommand(a), newShutdownCommand(a), newTokenCommand(a), newBackupCommand(a), newRestoreCommand(a),
			newMCPCommand(a), newHookCommand(a), newCompletionCommand(a),
			newPreflightCommand(a), newDemoAgentCommand(), newRunnerCommand(a), newLauncherCommand(a),
		}},
	}
}
