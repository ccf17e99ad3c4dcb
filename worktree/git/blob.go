package git

import (
	"bytes"
	"context"
	"strings"
)

// PushBlob sends content to a ref of a remote, and leaves no copy in the repository.
func PushBlob(ctx context.Context, dir, remote, ref string, content []byte) error {
	ctx, discard, err := WithScratch(ctx, dir)
	if err != nil {
		return err
	}
	defer discard()
	store := NewCommand(dir, "hash-object", "-w", "--stdin")
	store.Stdin = bytes.NewReader(content)
	blob, err := store.Line(ctx)
	if err != nil {
		return err
	}
	return NewCommand(dir, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote, "+"+blob+":"+ref).Run(ctx)
}

// FetchBlob reads what PushBlob sent, and leaves no copy in the repository.
func FetchBlob(ctx context.Context, dir, remote, ref string) ([]byte, error) {
	ctx, discard, err := WithScratch(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer discard()
	listed, err := Run(ctx, dir, "ls-remote", "--exit-code", "--", remote, ref)
	if err != nil {
		return nil, err
	}
	if err := NewCommand(dir, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--", remote, ref).Run(ctx); err != nil {
		return nil, err
	}
	blob, _, _ := strings.Cut(listed, "\t")
	return NewCommand(dir, "cat-file", "blob", blob).Output(ctx)
}
