package state

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// This file words the commands that a person is pointed to.

// startCommand starts an agent's next session. It is incomplete if no launcher or client of it is known.
func (a *agent) startCommand() (command string, complete bool) {
	// An agent that left starts where the command is typed.
	flag := ""
	if a.Left && a.ownTree() != "" {
		flag = " --worktree"
	}
	if a.Launcher != "" {
		return fmt.Sprintf("baton spawn %s%s", a.Name, flag), true
	}
	client := a.last().Binding.Client
	return fmt.Sprintf("baton run %s%s -- %s", a.Name, flag, cmp.Or(client, "COMMAND")), client != ""
}

// reopenCommand offers a join too, where the start is incomplete.
func (a *agent) reopenCommand() string {
	start, complete := a.startCommand()
	if complete {
		return start
	}
	if tree := a.ownTree(); tree != "" {
		return fmt.Sprintf("baton join %s (in %s), or %s", a.Name, tree, start)
	}
	return fmt.Sprintf("baton join %s, or %s", a.Name, start)
}

// resumeCommand is the one way to reopen that works from anywhere, also once the worktree is gone.
func (a *agent) resumeCommand(facts NeedFacts) string {
	if start, complete := a.startCommand(); complete || a.ownTree() != "" || facts.Gone != nil && facts.Gone(a.last().Worktree) {
		return start
	}
	return fmt.Sprintf(`eval "$(baton join %s)"`, a.Name)
}

func (v View) lookCommand(a *agent) string {
	if a.spawned() && !a.Runner.Window {
		return fmt.Sprintf("baton log %s --output", a.Name)
	} else if a.last().Binding.Pane == "" {
		return "baton stop " + string(a.Name)
	}
	return terminalCommand(a.last())
}

func (v View) switchCommand(a *agent) string {
	return fmt.Sprintf("baton switch %s %s", a.Name, cmp.Or(cmp.Or(v.usable()...), "LAUNCHER"))
}

// terminalCommand leads to a client's terminal.
func terminalCommand(session proto.Session) string {
	if session.Binding.Pane != "" {
		return "tmux switch-client -t " + display.ShellWord(session.Binding.Pane)
	}
	return fmt.Sprintf("# answer it in the terminal where %s runs", session.Binding.Client)
}
