// Baton coordinates coding agents that work on one git repository at once.
package main

import (
	"os"

	"github.com/baton/baton/cmd/internal/cli"
)

func main() { os.Exit(cli.Main()) }
