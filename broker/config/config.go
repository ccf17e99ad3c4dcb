// Package config reads Baton's settings. They come from the user's config folder
// and from the project's data folder, never from a tracked file, because they
// can name commands to run. It knows nothing of what the settings govern.
package config

import (
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// Config holds every setting. A help tag is the setting's line in the reference.
type Config struct {
	state.Rules

	IdleExit    proto.Duration `toml:"idle_exit" help:"How long a broker that a command started stays with nothing to watch."`
	KeepHistory proto.Duration `toml:"keep_history" help:"How long the audit record and old notes are kept."`
	RadarEvery  proto.Duration `toml:"radar_every" help:"Least time between two scans of a worktree for collisions. \"0s\" turns the scans off."`

	WorktreeDir   string   `toml:"worktree_dir" help:"Where new worktrees go, relative to the main checkout."`
	WorktreeSetup []string `toml:"worktree_setup" help:"Command to run in each new worktree."`
	LandCheck     string   `toml:"land_check" help:"Shell command that a merge must pass before baton land moves the branch."`
	Disposable    []string `toml:"disposable" help:"Ignored files that can be made again, and so keep no worktree from being removed, as gitignore patterns. A list here replaces the default."`
	Notify        []string `toml:"notify" help:"Command to run once for each need and each message for the operator, which it reads on standard input."`
	ShareHandoffs bool     `toml:"share_handoffs" help:"Let git see the copies of handover notes."`

	HookFailClosed bool `toml:"hook_fail_closed" help:"Deny an edit that the broker did not confirm, in place of allowing it with a warning."`

	DefaultLauncher proto.LauncherName              `toml:"default_launcher" help:"Launcher for a spawn that names none."`
	Launchers       map[proto.LauncherName]Launcher `toml:"launcher"`
	Cluster         Cluster                         `toml:"cluster"`
	Listen          Listen                          `toml:"listen"`
}

// Cluster puts the journal on a NATS cluster, to be shared by several machines.
type Cluster struct {
	URL         string `toml:"url" help:"Servers of the NATS cluster that keeps the journal, separated by commas."`
	Project     string `toml:"project" help:"The project's name on that cluster."`
	Replicas    int    `toml:"replicas" help:"Copies of the journal."`
	Credentials string `toml:"credentials" help:"NATS credentials file."`
	NKey        string `toml:"nkey" help:"NATS seed file."`
	Token       string `toml:"token" help:"NATS token."`
	User        string `toml:"user" help:"NATS user."`
	Password    string `toml:"password" help:"That user's password."`
	CA          string `toml:"ca" help:"File of certificates to trust."`
	Cert        string `toml:"cert" help:"Client certificate file."`
	Key         string `toml:"key" help:"Key file of that certificate."`
}

// Listen opens a TCP port for agents that cannot reach the socket.
type Listen struct {
	Address string `toml:"address" help:"Host and port to listen on. TLS is required anywhere but on loopback."`
	Cert    string `toml:"cert" help:"Server certificate file."`
	Key     string `toml:"key" help:"Key file of that certificate."`
}

// Default returns the settings that hold when no file changes them.
func Default() Config {
	of := func(d time.Duration) proto.Duration { return proto.Duration{Duration: d} }
	return Config{
		Rules: state.Rules{
			Lease:        of(30 * time.Minute),
			SoftenAfter:  of(30 * time.Minute),
			LapseAfter:   of(30 * time.Minute),
			KeepTree:     of(30 * time.Minute),
			TurnGrace:    of(10 * time.Second),
			StopGrace:    of(5 * time.Second),
			OfferTimeout: of(10 * time.Minute),
			StallAfter:   of(2 * time.Minute),
			Backoff:      of(time.Second),
			NudgeEvery:   of(15 * time.Minute),

			StartRetries:            3,
			MaxSpawned:              8,
			StartsPerHour:           10,
			StartsPerDay:            100,
			MaxUnchanged:            3,
			MaxContinuings:          3,
			HandoverAfterCompaction: true,

			Shared: []proto.Zone{
				"**/*.lock", "**/go.sum", "**/go.work.sum", "**/package-lock.json", "**/npm-shrinkwrap.json",
				"**/pnpm-lock.yaml", "**/bun.lockb", "**/gradle.lockfile", "**/packages.lock.json", "**/Package.resolved",
			},
		},
		IdleExit:    of(30 * time.Minute),
		KeepHistory: of(90 * 24 * time.Hour),
		RadarEvery:  of(10 * time.Second),
		WorktreeDir: filepath.Join(".agent", "worktrees"),
		Disposable: []string{
			"node_modules", "target/", ".venv/", "venv/", ".tox/", "__pycache__/", "*.egg-info/", ".gradle/", ".next/", ".nuxt/", ".svelte-kit/", ".turbo/",
			".cache/", ".*_cache/", ".*-cache/", ".eslintcache", "*.tsbuildinfo", "*.pyc", "*.o", "*.class", ".DS_Store",
		},
		Cluster: Cluster{Replicas: 3},
	}
}

// Files lists where settings are read from. A later file overrides an earlier one.
func Files(dataDir string) []string {
	local := filepath.Join(dataDir, "config.toml")
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		home, err := os.UserHomeDir()
		if err != nil {
			return []string{local}
		}
		folder = filepath.Join(home, ".config")
	}
	return []string{filepath.Join(folder, "baton", "config.toml"), local}
}
