// Command packaging writes what a release holds beside the program: completions,
// man pages, and the notices that the dependencies' licences require.
//
//	go run ./cmd/internal/packaging FOLDER
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/baton/baton/cmd/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./cmd/internal/packaging FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string) error {
	completions, man := filepath.Join(folder, "completions"), filepath.Join(folder, "man")
	// The page of a command that is gone must not stay.
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	text, err := notices()
	if err != nil {
		return err
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "baton.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_baton")),
		root.GenFishCompletionFile(filepath.Join(completions, "baton.fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Baton", Manual: "Baton manual"}, man),
		os.WriteFile(filepath.Join(folder, "NOTICES.txt"), text, 0o644),
	)
}
