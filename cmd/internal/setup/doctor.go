package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

// Health is what a check found.
type Health string

// The states of a link.
const (
	Sound    Health = "ok"
	Doubtful Health = "warning"
	Broken   Health = "broken"
)

// Check is the state of one link, with the fix if it needs one.
type Check struct {
	Name   string `json:"name"`
	Health Health `json:"health"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Diagnosis is the state of every link between the clients and the journal.
type Diagnosis struct {
	Checks []Check `json:"checks"`
}

// Diagnose checks each link. It starts the broker and changes nothing else.
func Diagnose(ctx context.Context, dir string, env []string, executable string) (Diagnosis, error) {
	var d Diagnosis
	if !d.checkGit(ctx, dir) {
		return d, nil
	}
	s, err := openEnvironment(ctx, dir, env)
	if err != nil {
		return d, err
	}
	if settings, err := config.Load(s.DataDir()); d.check("settings", cmp.Or(err, settings.CheckLaunchers(clients.Kinds())), "read without error") {
		if len(settings.Notify) > 0 {
			// A notify command that cannot run fails where only the broker's log tells.
			program, err := launch.LookPath(settings.Notify[0], cmp.Or(s.Main, s.CommonDir), s.Env)
			d.check("notify", err, program)
		}
		d.checkBroker(ctx, s)
	}
	if !d.check("set-up", s.requireEnabled(), "the hooks are on in this repository") {
		return d, nil
	}
	d.checkBinary(s, "binary for git", s.guardLink(), executable)
	guard, err := s.guardStep(ctx)
	if err == nil {
		err = guard.Verify("baton init")
	}
	d.check("git guard", err, guard.File)
	for _, err := range s.unguardedWorktrees(ctx) {
		d.check("git guard", err, "")
	}
	installed, _ := readRecord(s.EnabledFile())
	if len(installed.Clients) > 0 {
		d.checkBinary(s, "binary for clients", s.ClientLink(), executable)
	}
	for _, kind := range clients.Kinds() {
		if slices.Contains(installed.Clients, kind) {
			d.checkClient(ctx, s, s.plan(ctx, kind))
		} else if s.hasClient(kind) {
			d.warn(string(kind), "it is on the PATH, but was not set up here", "Set it up:  baton init --client "+string(kind))
		}
	}
	return d, nil
}

// check records a link as broken by err, or else as sound, and reports which.
func (d *Diagnosis) check(name string, err error, detail string) (sound bool) {
	result := Check{Name: name, Health: Sound, Detail: detail}
	if err != nil {
		cause := proto.AsError(err)
		result = Check{name, Broken, cause.Message, cause.Hint}
	}
	d.Checks = append(d.Checks, result)
	return err == nil
}

func (d *Diagnosis) warn(name, detail, fix string) {
	d.Checks = append(d.Checks, Check{name, Doubtful, detail, fix})
}

func (d *Diagnosis) checkGit(ctx context.Context, dir string) bool {
	version, err := git.Run(ctx, dir, "version")
	var major, minor int
	if _, unread := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && (unread != nil || major < 2 || major == 2 && minor < 38) {
		err = proto.Errorf(proto.CodeFailed, "%s is too old", version).WithHint("Install git 2.38 or later.")
	}
	return d.check("git", err, version)
}

func (d *Diagnosis) checkBroker(ctx context.Context, s environment) {
	const timeout = 30 * time.Second
	soon, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var status proto.Status
	operator, err := connect.Operator(soon, s.Dir)
	if err == nil {
		defer operator.Close()
		status, err = client.Call(soon, operator, proto.OpStatus, proto.StatusRequest{})
	}
	if proto.HasCode(err, proto.CodeDamaged) {
		d.check("journal", err, "")
		return
	}
	if err != nil && (soon.Err() != nil || proto.HasCode(err, proto.CodeUnavailable)) {
		fix := "Read its log:  tail " + display.ShellWord(connect.LogFile(s.Tree))
		if address, err := s.Address(); err == nil && launch.Alive(address.Process) {
			fix += fmt.Sprintf("\nOr end it, which loses nothing that it acknowledged:  kill -KILL %d", address.Process.PID)
		}
		err = proto.Errorf(proto.CodeUnavailable, "it does not answer: %v", err).WithHint("%s", fix)
	}
	switch broker := status.Broker; {
	case err != nil:
		d.check("broker", err, "")
		return
	case broker.Stale != "":
		d.check("broker", proto.Errorf(proto.CodeUnavailable, "%s", broker.Stale).WithHint("Check the cluster that the settings name."), "")
	case broker.Version != connect.Version():
		d.warn("broker", fmt.Sprintf("it is version %s, and this binary is %s", broker.Version, connect.Version()), "Restart it:  baton shutdown")
	default:
		d.check("broker", nil, fmt.Sprintf("pid %d, version %s", broker.PID, broker.Version))
	}
	var roots []string
	for _, agent := range status.Agents {
		if agent.State.Working() && agent.Host == status.Broker.Host && agent.Worktree != "" && !slices.Contains(roots, agent.Worktree) {
			roots = append(roots, agent.Worktree)
			if err := git.Fault(ctx, s.CommonDir, agent.Worktree); err != nil {
				d.check("worktree", err, "")
			}
		}
	}
	health, err := client.Call(ctx, operator, proto.OpVerify, proto.None{})
	d.check("journal", err, display.Count(health.Records, "record")+" read and intact")
}

func (d *Diagnosis) checkBinary(s environment, name, link, executable string) {
	reached, ok := s.reachedBinary(link)
	if target, err := os.Readlink(reached); err == nil && reached == link {
		reached = target
	}
	if ok && !sameContent(reached, executable) {
		d.warn(name, reached+" is another build than this one", "Point the hooks at this one:  baton init")
		return
	}
	d.check(name, s.requireBinary(link), reached)
}

func (d *Diagnosis) checkClient(ctx context.Context, s environment, plan install.Plan) {
	name := string(plan.Kind)
	if err := s.RequireHome(); err != nil {
		d.check(name, err, "")
		return
	}
	installed := true
	for _, step := range plan.Steps {
		if err := step.Verify("baton init --client " + name); err != nil && step.Present() {
			d.warn(step.What, "out of date in "+step.File+", until the next session starts", proto.AsError(err).Hint)
		} else if !step.Optional {
			installed = d.check(step.What, err, step.File) && installed
		}
	}
	if !s.hasClient(plan.Kind) {
		d.warn(name, "it is not on the PATH", "Install it, or take its entries out:  baton init --remove --client "+name)
		return
	}
	if !installed {
		return
	}
	if err := plan.CheckHooksRun(ctx); err == nil && plan.Untrusted {
		d.warn(name+" trust", "the folder is not trusted yet, which only a headless run does without", plan.TrustStep)
	} else {
		d.check(name+" trust", err, "its hooks will run here")
	}
}

// Err names the links that are broken, if any are.
func (d Diagnosis) Err() error {
	var names []string
	fix := ""
	for _, check := range d.Checks {
		if check.Health == Broken {
			names, fix = append(names, check.Name), cmp.Or(fix, check.Fix)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return &proto.Error{Code: proto.CodeFailed, Message: "broken: " + strings.Join(names, ", "), Hint: fix}
}

// String words the diagnosis for a person.
func (d Diagnosis) String() string {
	const margin = "\n                             "
	var lines []string
	for _, check := range d.Checks {
		detail := strings.TrimSpace(check.Detail + "\n" + check.Fix)
		lines = append(lines, fmt.Sprintf("%-8s %-19s %s", check.Health, check.Name, strings.ReplaceAll(detail, "\n", margin)))
	}
	return display.Printable(strings.Join(lines, "\n"))
}
