// Package saved keeps copies of uncommitted work under refs/baton/saved, restores
// them, and prunes those that commits have made needless. It knows nothing of
// sessions, claims or the journal. Only Restore changes a worktree's index.
package saved
