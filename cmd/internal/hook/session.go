package hook

import (
	"context"
	"fmt"
	"os"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func (h *invocation) start(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	h.markers.removeOld()
	h.markers.remove(delegatingMarker)
	source := h.event.Source
	binding := source
	switch source {
	case proto.SourceResume, proto.SourceClear, proto.SourceCompact:
	case "fork": // an agent of its own only in a process of its own
		source, binding = proto.SourceStartup, proto.SourceResume
	default:
		source, binding = proto.SourceStartup, proto.SourceStartup
	}
	if h.meaning.Replaces && h.parent.mode == adapter.Interactive {
		binding = proto.SourceClear
	}
	if h.meaning.Idle {
		h.markers.write(idleMarker, "")
	}
	started, err := h.bind(ctx, binding)
	h.exportToShell(started)
	switch {
	case proto.HasCode(err, proto.CodeRetired):
		h.tell("Baton: " + render.Error(err))
	case err != nil:
		h.markers.write(unannouncedMarker, string(source))
		h.output.Warning = "Baton could not admit this session, and will try again: " + explain(err)
	case h.meaning.Unheard:
		h.markers.write(unannouncedMarker, string(source))
	default:
		h.markers.remove(unannouncedMarker)
		h.introduce(ctx, started, source)
		if h.meaning.Opens { // The prompt shows the mail.
			return
		}
		if mail, err := call(ctx, h, proto.OpInbox, proto.InboxRequest{Unshown: true}); err == nil {
			h.tell(h.showMail(mail))
		}
	}
}

// exportToShell gives a client that was started by hand its worktree's variables, if it has a way to take them.
func (h *invocation) exportToShell(started proto.ClientStartReply) {
	path := os.Getenv(h.client.Facts().EnvFileVariable)
	if path == "" || started.Port == 0 || started.Session.Runner != "" {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		defer file.Close()
		for _, variable := range started.Env {
			fmt.Fprintln(file, "export", display.ShellWord(variable))
		}
	}
}

// compact saves the state of the worktree before the model forgets how it came about.
func (h *invocation) compact(ctx context.Context) {
	if h.isSubagent() {
		return
	}
	if h.event.Trigger == "auto" {
		h.markers.write(compactedMarker, "")
	}
	if h.meaning.Restarts {
		h.markers.write(unannouncedMarker, string(proto.SourceCompact))
	}
	_, _ = call(ctx, h, proto.OpCheckpoint, proto.CheckpointRequest{Evidence: true})
}

func (h *invocation) end(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	defer h.markers.discard() // The broker reads the transcript once more.
	os.Remove(projectLink(h.kind, h.event.Conversation))
	// After a clear, the next conversation goes on as the same agent.
	if h.event.Reason != "clear" && connect.Answers(h.tree) {
		_, _ = call(ctx, h, proto.OpClientEnd, proto.None{})
	}
}
