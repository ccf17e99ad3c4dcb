// Package setup connects a repository to git and to the coding clients, takes
// those connections out again, and checks them. It owns the layout of the
// clients' settings files. It never changes a trust decision or a tracked file,
// and knows nothing of what the hooks decide.
package setup
