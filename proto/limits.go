package proto

// The limits. A request past one is refused with CodeLimit and changes nothing.
const (
	MaxMessageBytes   = 64 << 10
	MaxNoteBytes      = 256 << 10
	MaxUnreadMessages = 10_000
	MaxUnreadBytes    = 16 << 20
	MaxZonesPerAsk    = 1_000
	MaxZoneBytes      = 1_024
	MaxBraceChoices   = 64
	MaxClaims         = 100_000
	MaxLiveAgents     = 10_000
	MaxNameBytes      = 64
	// An agent carries at most so many items, and bytes of them, down its generations.
	MaxCarriedItems = 1_000
	MaxCarriedBytes = 512 << 10
	// An agent's record keeps so many of the user's messages, and bytes of them. One is cut to MaxUserMessageBytes.
	MaxUserMessages     = 2_000
	MaxRecordBytes      = 512 << 10
	MaxUserMessageBytes = 16 << 10
	// MaxLineBytes bounds short texts: a reason, a key, a restatement.
	MaxLineBytes = 4 << 10
	// MaxRequestBytes bounds one encoded request or reply.
	MaxRequestBytes = 8 << 20
	// MaxInjectedChars bounds what a hook puts into a model's context.
	MaxInjectedChars = 9_000
)
