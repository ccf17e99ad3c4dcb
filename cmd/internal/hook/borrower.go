package hook

import (
	"context"
	"encoding/json"
	"os"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// borrower is another program that runs the hooks in Claude Code's settings, as Copilot
// CLI, VS Code and Cursor do. Its edits are judged, under a name of its own. It is told
// nothing else, since it may drop that, and is never kept waiting or going.
type borrower struct{ claude }

// borrowerOf names the program, if the event is not Claude Code's own.
func borrowerOf(e event) (proto.ClientKind, bool) {
	switch copilot := os.Getenv("COPILOT_PROJECT_DIR") != ""; {
	case e.Cursor != nil:
		return "cursor", true
	case copilot && (e.Timestamp != nil || e.Transcript == ""):
		return "copilot", true
	}
	return "guest", e.Timestamp != nil
}

func (b borrower) moment(e event) moment {
	if when := b.claude.moment(e); when == beforeTool || when == ending {
		return when
	}
	return ignored
}

// read takes whole files, as the arguments that hold the text have other names.
func (b borrower) read(ctx context.Context, e event) shell.Reading {
	var patch string
	switch {
	case json.Unmarshal(e.Input, &patch) == nil && e.Tool == "Edit":
		return e.patched(patch)
	case e.Tool == "Write" || e.Tool == "Edit":
		return e.change(proto.Change{Path: e.input().Path})
	}
	return b.claude.read(ctx, e)
}
