package saved_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

// Uncommitted work is saved, lost, and brought back.
func Example() {
	ctx := context.Background()
	root, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	if _, err := git.Run(ctx, root, "init"); err != nil {
		log.Fatal(err)
	}
	draft := filepath.Join(root, "draft.txt")
	if err := os.WriteFile(draft, []byte("half done\n"), 0o644); err != nil {
		log.Fatal(err)
	}

	evidence := saved.Gather(ctx, root, saved.Gathering{SaveAs: "refs/baton/saved/auth/1"}, time.Now())
	fmt.Println("untracked:", evidence.Untracked)

	os.Remove(draft)
	fmt.Println("changed since:", git.Compare(ctx, root, evidence).Changed)

	restored, err := saved.Restore(ctx, root, evidence.Saved.Ref, false)
	fmt.Println("restored:", restored.Files, err)
	// Output:
	// untracked: [draft.txt]
	// changed since: [draft.txt]
	// restored: [draft.txt] <nil>
}
