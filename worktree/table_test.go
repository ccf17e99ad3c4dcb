package worktree_test

import (
	"fmt"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree"
)

func ExampleTable() {
	table := worktree.NewTable()
	table.Take(proto.Worktree{Host: "laptop", Path: "/shop", Writer: "auth"})
	fmt.Println(table.Admit("laptop", "/shop", "auth"))
	fmt.Println(table.Admit("laptop", "/shop", "api"))
	fmt.Println(table.Admit("server", "/shop", "api"))
	// Output:
	// <nil>
	// auth is the writer of /shop, and a worktree has only one
	// <nil>
}
