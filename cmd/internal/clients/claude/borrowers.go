package claude

import (
	"encoding/json"
	"os"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// borrowerVariable is set in the hooks that Copilot CLI runs.
const borrowerVariable = "COPILOT_PROJECT_DIR"

// borrower names the program that sent an event, if it is not Claude Code.
// Copilot CLI, VS Code and Cursor all run the hooks in Claude Code's settings.
func borrower(e adapter.Event) proto.ClientKind {
	switch {
	case e.Cursor != nil:
		return "cursor"
	case os.Getenv(borrowerVariable) != "" && (e.Timestamp != nil || e.Transcript == ""):
		return "copilot"
	case e.Timestamp != nil:
		return "guest"
	}
	return ""
}

// readBorrowed takes whole files, as the arguments that hold the text have other names.
func readBorrowed(e adapter.Event) shell.Reading {
	var patch string
	if json.Unmarshal(e.Input, &patch) == nil {
		return e.Patched(patch)
	}
	return e.Change(proto.Change{Path: e.Arguments().Path})
}
