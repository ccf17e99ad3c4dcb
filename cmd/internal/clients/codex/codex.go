// Package codex has all that Baton knows of Codex. It decides nothing about claims or mail.
package codex

import (
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "codex"

// Client is Codex.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_CI", "CODEX_SANDBOX*"},
		// By default one daemon serves all its sessions.
		ConversationVariable: "CODEX_SESSION_ID", ConversationMeta: "sessionId", ThreadMeta: "threadId",
		Unattended: "Codex may run any command inside its workspace-write sandbox",
	}
}
