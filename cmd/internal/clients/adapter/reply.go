package adapter

// Reply is what a hook writes. It has no way to approve a tool call.
type Reply struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Warning is for the person; the model does not see it.
	Warning  string   `json:"systemMessage,omitempty"`
	Context  string   `json:"additionalContext,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`
}

type Specific struct {
	Event      string `json:"hookEventName"`
	Context    string `json:"additionalContext,omitempty"`
	Permission string `json:"permissionDecision,omitempty"`
	Reason     string `json:"permissionDecisionReason,omitempty"`
}

// UsualDenial refuses a tool call in the form that most clients take.
func UsualDenial(reason string) Reply {
	return Reply{Specific: Specific{Event: "PreToolUse", Permission: "deny", Reason: reason}}
}
