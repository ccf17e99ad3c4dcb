package hook

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto/project"
)

// TurnsOff reports whether this value of EnvOff turns Baton off.
func TurnsOff(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no"}, strings.ToLower(value))
}

// Project finds the project for which a hook that runs in dir would act.
func Project(dir string) (tree project.Tree, found bool) {
	tree, _, found = enabledProject(dir)
	return tree, found
}
