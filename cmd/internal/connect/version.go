package connect

import (
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/mod/semver"

	"github.com/baton/baton/proto/project"
)

// version is set for a release, with
// -ldflags "-X github.com/baton/baton/cmd/internal/connect.version=v1.2.3".
var version string

// Version is this binary's version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && semver.IsValid(info.Main.Version) {
		return info.Main.Version
	}
	return "devel"
}

// Built tells builds of one version apart. It is zero if the binary is gone.
func Built() time.Time {
	executable, err := os.Executable()
	if err != nil {
		return time.Time{}
	}
	info, err := os.Stat(executable)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// supersedes reports whether a binary should take the place of a running broker.
func supersedes(version string, built time.Time, running project.Address) bool {
	if running.Built.IsZero() || built.IsZero() {
		return false
	}
	if semver.IsValid(version) && semver.IsValid(running.Version) {
		if order := semver.Compare(version, running.Version); order != 0 {
			return order > 0
		}
	}
	return built.After(running.Built)
}
