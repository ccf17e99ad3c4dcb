package clients

import (
	"os"
	"slices"
	"strings"

	"github.com/baton/baton/broker/launch"
)

// Environ is this process's environment, for a program that Baton starts.
func Environ() []string { return CleanEnv(os.Environ()) }

// CleanEnv is launch.CleanEnv that also drops what ties a process to a client's session.
func CleanEnv(env []string) []string {
	var patterns []string
	for _, client := range All() {
		patterns = append(patterns, client.Facts().SessionVariables...)
	}
	return slices.DeleteFunc(launch.CleanEnv(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || open && strings.HasPrefix(name, prefix)
		})
	})
}
