// Package gemini has all that Baton knows of Gemini CLI. It decides nothing about claims or mail.
package gemini

import (
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "gemini"

// Client is Gemini CLI.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"GEMINI_CLI", "GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR", "GEMINI_CWD", "GEMINI_PLANS_DIR"},
		// Its prompt tells the model to add this for its own scheduler.
		OwnToolArguments: []string{"wait_for_previous"},
		Unattended:       "Gemini CLI may use any tool",
	}
}
