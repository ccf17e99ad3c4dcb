// Package git is the one place where Baton runs the git program, of which it
// needs version 2.38 or later. It makes and removes worktrees, reads their state,
// and predicts merge conflicts. It knows
// nothing of agents, sessions, claims or the journal.
//
// A dir is any absolute path in a repository, and a root is the top of a
// worktree. Other paths are relative to the root and are never patterns.
//
// A call acts on the repository at the path that it is given, whatever git
// variables the process inherited. Reading changes no worktree's index.
// Files in the folders that hold copies of notes are no change, though RemovalBlockers
// names those that are not Baton's own.
package git
