package launch

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// CleanEnv returns a copy of env without the variables that tie a process to
// one session of Baton, or to one run of a git hook.
// Credentials and configuration stay.
func CleanEnv(env []string) []string {
	clean := make([]string, 0, len(env))
	for _, variable := range env {
		if name, _, _ := strings.Cut(variable, "="); !ofSession(name) && !ofGitHook(name) {
			clean = append(clean, variable)
		}
	}
	return clean
}

func ofSession(name string) bool {
	return slices.Contains([]string{proto.EnvSession, proto.EnvAgent, proto.EnvGeneration, proto.EnvBrief, proto.EnvPort, proto.EnvWorktree, proto.EnvMain}, name)
}

// IsOn reads the value of a variable that is a switch.
func IsOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no"}, strings.ToLower(value))
}

// ofGitHook leaves out GIT_CONFIG_COUNT and the author's name and address,
// which people set for themselves.
func ofGitHook(name string) bool {
	switch name {
	case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE",
		"GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE",
		"GIT_REFLOG_ACTION", "GIT_AUTHOR_DATE":
		return true
	}
	return false
}

// lastValues keeps the last value of each variable, since programs disagree on which of two counts.
func lastValues(env []string) []string { return (&exec.Cmd{Env: append([]string{}, env...)}).Environ() }

// Getenv reads a variable from a list of them. The last value counts.
func Getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
