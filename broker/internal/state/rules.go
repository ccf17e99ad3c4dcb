package state

import "github.com/baton/baton/proto"

// Rules are the durations and caps that decisions depend on. Each is a setting,
// and its help tag is its line in the reference.
type Rules struct {
	Lease        proto.Duration `toml:"lease" help:"How long a session with no known process lives without a call."`
	YieldAfter   proto.Duration `toml:"yield_after" help:"Time after its turn at which a client started by hand yields a clean worktree."`
	SoftenAfter  proto.Duration `toml:"soften_after" help:"Idle or parked time after which hard claims become soft."`
	LapseAfter   proto.Duration `toml:"lapse_after" help:"Further time after which soft claims lapse."`
	KeepTree     proto.Duration `toml:"keep_tree" help:"How long a parked handover keeps a clean worktree."`
	TurnGrace    proto.Duration `toml:"turn_grace" help:"How long a retired session may take to end its turn before it is stopped."`
	StopGrace    proto.Duration `toml:"stop_grace" help:"Time between SIGTERM and SIGKILL."`
	OfferTimeout proto.Duration `toml:"offer_timeout" help:"How long an agent has to accept a handover given with --to."`
	StallAfter   proto.Duration `toml:"stall_after" help:"Silence after which a successor that has not accepted shows as stalled. An agent in a turn has 6 times as long, and a crew stops one after 15 times."`
	Backoff      proto.Duration `toml:"backoff" help:"Wait before the first retry of a failed start, and 30 times that at a usage limit with no known reset. It doubles each time."`
	NudgeEvery   proto.Duration `toml:"nudge_every" help:"Least time between two requests for a checkpoint, or for a handover."`

	StartRetries   int `toml:"start_retries" help:"Retries of a failed start."`
	MaxSpawned     int `toml:"max_spawned" help:"Spawned sessions at once."`
	StartsPerHour  int `toml:"starts_per_hour" help:"Automatic starts and wakes in an hour, for one agent."`
	StartsPerDay   int `toml:"starts_per_day" help:"Automatic starts and wakes in a day, for the project."`
	TokenBudget    int `toml:"token_budget" help:"Tokens that spawned agents may use in 24 hours, cached ones included. 0 means no limit."`
	MaxUnchanged   int `toml:"max_unchanged" help:"Generations in a row that may change nothing in the worktree."`
	MaxContinuings int `toml:"max_continuings" help:"Times that a turn is kept going for one open request."`

	Fallback   []proto.LauncherName `toml:"fallback" help:"Launchers that take over, in order, at a usage limit. Another vendor sees the code only if it is listed here."`
	Unattended bool                 `toml:"unattended" help:"Let the built-in launchers edit, test and commit without asking."`

	HandoverAt              int  `toml:"handover_at" help:"Context size in tokens at which an agent is asked to hand over. 0 means never."`
	HandoverAfterCompaction bool `toml:"handover_after_compaction" help:"Ask an agent that Baton started to hand over after an automatic compaction."`

	Shared []proto.Zone `toml:"shared" help:"Files that no claim stops. A list here replaces the default."`
}

// Allow is what a built-in launcher gives after a switch: no more than the agent had, or than the settings allow.
func (r Rules) Allow(had proto.Permissions) proto.Permissions {
	if r.Unattended {
		return had
	}
	return proto.MustAsk
}
