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
