package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCleanEnvKeepsCredentialsAndSettings(t *testing.T) {
	kept := []string{"CLAUDE_CODE_OAUTH_TOKEN=x", "CLAUDE_CODE_USE_BEDROCK=1", "CODEX_HOME=/c", "GEMINI_CLI_TRUST_WORKSPACE=true", "NOTE=CLAUDECODE=1"}
	assert.Equal(t, kept, CleanEnv(append([]string{
		"BATON_SESSION=s", "CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "CLAUDE_CODE_MESSAGING_SOCKET=/s",
		"CODEX_THREAD_ID=t", "CODEX_SANDBOX=seatbelt", "CODEX_SANDBOX_NETWORK_DISABLED=1", "GEMINI_CLI=1",
	}, kept...)))
}
