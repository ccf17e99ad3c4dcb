package config

import "github.com/baton/baton/proto"

// builtIn is the command that starts a client with a first prompt, or nil if
// there is no such client. It approves Baton's own tools, and widens no other
// permission unless the user chose unattended work.
func (c Config) builtIn(client proto.ClientKind, terminal bool) []string {
	var command []string
	add := func(when bool, arguments ...string) {
		if when {
			command = append(command, arguments...)
		}
	}
	switch client {
	case proto.Claude:
		add(true, "claude")
		add(!terminal, "-p")
		add(true, promptPlaceholder, "--allowedTools", "mcp__baton")
		add(c.Unattended, "Bash", "--permission-mode", "acceptEdits")
	case proto.Codex:
		add(true, "codex")
		add(!terminal, "exec")
		add(terminal, "--no-daemon")
		add(c.Unattended, "-s", "workspace-write")
		// The sandbox refuses a commit unless both of git's folders are named.
		add(c.Unattended, "--add-dir", commonDirPlaceholder, "--add-dir", gitDirPlaceholder)
		add(true, promptPlaceholder)
	case proto.Gemini:
		add(!terminal, "gemini", "-p", promptPlaceholder)
		add(terminal, "gemini", "-i", promptPlaceholder)
		add(c.Unattended, "--approval-mode", "yolo")
	}
	return command
}
