package setup

import (
	"context"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Options say what Install or Remove acts on.
type Options struct {
	// Dir is any folder of the repository.
	Dir string
	// Env gives the PATH on which clients are found, and their settings folders.
	Env []string
	// Executable is the running binary.
	Executable string
	// Clients limits the work to these. The default is all that are found.
	Clients []proto.ClientKind

	DryRun, Unattended, Skill bool
}

// Install connects the repository. A step that cannot be done is declined in
// the report, and the others go ahead.
func Install(ctx context.Context, options Options) (Report, error) {
	report := newReport(options.DryRun)
	s, err := openEnvironment(ctx, options.Dir, options.Env)
	if err != nil {
		return report, err
	}
	guard, err := s.guardStep(ctx)
	if err != nil {
		return report, err
	}
	installed, _ := readRecord(s.EnabledFile())
	for _, kind := range clients.Kinds() {
		found := s.hasClient(kind) || slices.Contains(installed.Clients, kind)
		if slices.Contains(options.Clients, kind) || len(options.Clients) == 0 && found {
			report.Clients = append(report.Clients, kind)
		}
	}
	executable := s.stablePath(options.Executable)
	steps := []install.Step{linkStep("binary for git", s.guardLink(), executable), guard}
	if len(report.Clients) > 0 {
		if err := s.RequireHome(); err != nil {
			return report, err
		}
		steps = append(steps, s.clientLinkStep(executable))
	}
	userLevel := map[string][]proto.ClientKind{}
	for _, kind := range report.Clients {
		plan := s.plan(ctx, kind)
		if steps = append(steps, plan.Steps...); options.Skill {
			steps = append(steps, skillStep(plan))
		}
		report.explain(s, plan)
		userLevel[plan.UserLevel] = append(userLevel[plan.UserLevel], kind)
	}
	delete(userLevel, "")
	for _, why := range slices.Sorted(maps.Keys(userLevel)) {
		report.note("The entries for %s are in your user-level settings, because %s. They do nothing in a repository without baton init.", display.List(userLevel[why]), why)
	}
	if options.Unattended {
		steps = append(steps, s.unattendedStep())
	}
	installed.Clients = append(installed.Clients, report.Clients...)
	for _, step := range steps {
		if step.Shared {
			installed.Shared = append(installed.Shared, step.File)
		}
	}
	// The record comes first, so that an interrupted init can still be removed.
	if !options.DryRun {
		if err := os.MkdirAll(s.DataDir(), 0o700); err != nil {
			return report, err
		}
		defer s.lockSetUp()()
		if err := s.writeRecord(installed); err != nil {
			return report, err
		}
	}
	for _, step := range steps {
		outcome := Unchanged
		changed, err := step.Put(options.DryRun)
		if changed {
			outcome = Written
		}
		report.add(step, outcome, err)
	}
	report.advise(s, options, guard)
	return report, nil
}

func (s environment) clientLinkStep(executable string) install.Step {
	return linkStep("binary for clients", s.ClientLink(), executable).SharedIf(true)
}

func (r *Report) explain(s environment, plan install.Plan) {
	if !s.hasClient(plan.Kind) {
		r.note("%s is not on the PATH. Its entries wait for it.", plan.Kind)
	}
	if err := plan.CheckReadable(); err != nil {
		r.Next = append(r.Next, err.Error()+". "+proto.AsError(err).Hint)
	}
	r.Next = append(r.Next, plan.TrustStep)
}

func (r *Report) advise(s environment, options Options, guard install.Step) {
	if forwarding := s.forwardHooks() + "/pre-commit"; guard.File == forwarding {
		r.note("Your git hooks are not Baton's to edit, so an include in the repository's config points core.hooksPath at forwarders that run them.")
	}
	if fromGoRun(options.Executable) {
		r.note("This binary is a temporary one of go run, so the hooks get a copy of it. Run baton init again once Baton is installed.")
	}
	if len(r.Clients) == 0 {
		r.note("No coding client (%s) is on the PATH, so only the git guard is set up.", display.List(clients.Kinds()))
		if options.Skill {
			r.note("No skill was installed, since a skill goes into a client's own folder.")
		}
		r.Next = append(r.Next,
			"Install a client and run this again, or name one:  baton init --client "+string(clients.Kinds()[0]),
			"Give any other agent the MCP server `baton mcp`, or start it with:  baton run NAME -- COMMAND")
	} else if r.Err() == nil {
		r.note("Baton's own MCP tools are approved, so the clients do not ask before each call.")
	}
	if stillOff, err := s.unattendedStep().Put(true); err == nil && (options.Unattended || !stillOff) {
		r.note("%s", unattendedAllows(r.Clients))
	} else if len(r.Clients) > 0 {
		r.Next = append(r.Next, "To let agents that Baton starts edit, run any command and commit without asking:  baton init --unattended")
	}
	r.adviseSetUp(s)
	r.Next = append(r.Next, "Check every link:  baton doctor")
}

//go:embed SKILL.md
var skill string

// skillMark is in the skill's last line. A file without it is the user's.
const skillMark = "<!-- baton init keeps this file"

func skillStep(plan install.Plan) install.Step {
	return install.OwnFileStep(string(plan.Kind)+" skill", filepath.Join(plan.Home, "skills", "baton", "SKILL.md"), skill, skillMark)
}
