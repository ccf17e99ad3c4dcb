package proto

// Act is something that only a session's main thread may do. It reads as the end of "cannot …".
type Act string

// The acts. A subagent shares its session's claims and worktree, and none of these.
const (
	ActTakeMail Act = "take its agent's mail"
	ActReply    Act = "answer its agent's mail"
	ActRename   Act = "rename its agent"
	ActAccept   Act = "accept a handover"
	ActHandOver Act = "hand over"
	ActLeave    Act = "leave"
	ActDrop     Act = "drop a handover"
	ActWithdraw Act = "withdraw a carried item"
	ActStop     Act = "stop an agent"
)

// ForSubagent is the refusal that a subagent gets.
func (a Act) ForSubagent() *Error {
	return Errorf(CodeForbidden, "a subagent cannot %s", a).WithHint("Report back, and leave it to the agent that started you.")
}
