// Package setup connects a repository to git and to the coding clients, takes
// those connections out again, and checks them. It names no client.
// It never changes a trust decision or a tracked file,
// and knows nothing of what the hooks decide.
package setup
