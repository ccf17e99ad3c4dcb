package proto

// Act is something that not every caller may do.
type Act string

// The acts of an agent's main thread, which its subagents may not do.
const (
	ActTakeMail Act = "take_mail"
	ActReply    Act = "reply"
	ActRename   Act = "rename"
	ActAccept   Act = "accept"
	ActHandOver Act = "hand_over"
	ActLeave    Act = "leave"
	ActDrop     Act = "drop"
	ActWithdraw Act = "withdraw"
	ActStop     Act = "stop"
)

// The acts of the operator that a command carries out by itself.
const (
	ActDropSaved      Act = "drop_saved"
	ActPushSaved      Act = "push_saved"
	ActRepairJournal  Act = "repair_journal"
	ActRestoreJournal Act = "restore_journal"
)
