package proto

// The operator's operations on the journal of a running broker.
const (
	OpBackup Op[BackupRequest, JournalHealth] = "backup"
	OpVerify Op[None, JournalHealth]          = "verify"
)

// BackupRequest names a file to write, which must not exist.
type BackupRequest struct {
	File string `json:"file"`
}

// JournalHealth describes a history that was read and found intact.
type JournalHealth struct {
	First   uint64 `json:"first"`
	Last    uint64 `json:"last"`
	Records int    `json:"records"`
}

// Loss is what Repair found and did.
type Loss struct {
	// Damaged is false if there was nothing to repair.
	Damaged bool `json:"damaged"`
	// Intact is the record from which the journal continues.
	Intact uint64 `json:"intact"`
	// Lost counts the records after Intact: their changes are undone.
	Lost uint64 `json:"lost"`
	// Forgotten counts lost records that a snapshot covers: their changes
	// stand, but they are gone from history.
	Forgotten uint64 `json:"forgotten"`
	// Kept is the folder that holds what was replaced, if anything was.
	Kept string `json:"kept,omitempty"`
}
