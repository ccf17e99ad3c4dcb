package crew

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
)

// askAgain is the pause after a spawn that was refused for now.
const askAgain = 500 * time.Millisecond

// await returns once the agent has no session and none on its way, and says
// whether it had one.
func (r *run) await(ctx context.Context, name proto.Name) (agent proto.Progress, waited bool, err error) {
	var last proto.Progress
	for request := (proto.ProgressRequest{Agent: name}); ; waited = true {
		if agent, err = client.Call(ctx, r.broker, proto.OpProgress, request); err != nil || !agent.Busy {
			agent.GivenUp, agent.Silent = last.GivenUp, last.Silent
			return agent, waited, err
		}
		if agent.Silent.Duration > 0 && last.Silent.Duration == 0 {
			r.say(proto.TaskID(name), Stalled, "no sign of life for %s; see:  baton log %s --output", agent.Silent.Round(time.Second), name)
		}
		if !last.GivenUp {
			if last = agent; agent.GivenUp {
				_, _ = client.Call(ctx, r.broker, proto.OpStop, proto.AgentRequest{Agent: name}) // It may have ended by itself.
			}
		}
		if agent.Working > request.After {
			request.After = agent.Working
			r.say(proto.TaskID(name), Working, "generation %d", agent.Working)
		}
		if agent.Waiting != "" && agent.Waiting != request.Waiting {
			r.say(proto.TaskID(name), Waiting, "%s", agent.Waiting)
		}
		request.Waiting, request.Wait.Duration = agent.Waiting, time.Minute
	}
}

// spawn starts a session on the task, waiting for as long as the broker says "not now".
func (r *run) spawn(ctx context.Context, task proto.Task, root, failure string) error {
	name := proto.Name(task.ID)
	if err := r.catchUp(ctx, root); err != nil {
		return err
	}
	if _, err := client.Call(ctx, r.broker, proto.OpTaskTake, proto.TakeTaskRequest{ID: task.ID, Agent: name}); err != nil {
		return err
	}
	request := proto.SpawnRequest{Agent: name, Launcher: r.Launcher, Goal: r.goal(task, failure), Worktree: true, Claims: r.zonesIn(root, task), Env: r.Env}
	for said := proto.Code(""); ; {
		started, err := client.Call(ctx, r.broker, proto.OpSpawn, request)
		if err == nil {
			r.say(task.ID, Started, "attempt %d of %d, output in %s", task.Failures+1, r.Attempts, started.Log)
			return nil
		}
		refusal := proto.AsError(err)
		if !refusal.Later && !slices.Contains([]proto.Code{proto.CodeClaimed, proto.CodeNotWriter, proto.CodeNameInUse}, refusal.Code) {
			return err
		}
		if said != refusal.Code {
			said = refusal.Code
			r.say(task.ID, Waiting, "%v", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(askAgain):
		}
	}
}

// zonesIn places a task's zones in its worktree, which has what its dependencies
// made. A symbol that is still to be written, or has been renamed, cannot be
// claimed, so its file is.
func (r *run) zonesIn(root string, task proto.Task) (zones []proto.Zone) {
	for _, zone := range task.Zones {
		if path, symbol, _ := claims.Split(zone); symbol != "" && !defines(filepath.Join(root, path), symbol) {
			r.say(task.ID, Warning, "%s cannot be found in its worktree, so it holds the whole file", zone)
			zone = claims.Literal(path)
		}
		zones = append(zones, proto.Zone(root+"/")+zone)
	}
	return zones
}

func defines(file, name string) bool {
	content, err := os.ReadFile(file)
	if err != nil {
		return false
	}
	outline, _ := symbols.Outline(file, content)
	return slices.ContainsFunc(outline, func(symbol symbols.Symbol) bool { return symbol.Name == name })
}

func (r *run) goal(task proto.Task, failure string) string {
	goal := task.Goal + "\n\n"
	if failure = cmp.Or(failure, task.Reason); failure != "" {
		goal += fmt.Sprintf("The last attempt fell short: %s.\n\n", failure)
	}
	return goal + fmt.Sprintf("This is task %s. Commit your work on this worktree's branch, leave nothing uncommitted, and finish with `baton leave` (or the handover tool's action leave). "+
		"Baton then runs the command below on your commit, and again on its merge into %s; the task is done only if both exit 0. Baton makes that merge: never move that branch yourself. "+
		"If you cannot go on, first run `baton task block --why \"…\"`, or `baton task refuse --why \"…\"` if it should not be done at all.\n\n%s",
		task.ID, r.plan.Branch(), display.Indent(task.DoneWhen))
}

// stopAgent ends an agent's session, if it has one. The broker saves its work.
func (r *run) stopAgent(ctx context.Context, name proto.Name) {
	progress, err := client.Call(ctx, r.broker, proto.OpProgress, proto.ProgressRequest{Agent: name})
	if err == nil && progress.Busy {
		_, err = client.Call(ctx, r.broker, proto.OpStop, proto.AgentRequest{Agent: name})
		// One that ended by itself meanwhile needs no stopping.
		if err == nil || proto.HasCode(err, proto.CodeFailed) {
			_, _, err = r.await(ctx, name)
		}
	}
	if err != nil {
		r.say(proto.TaskID(name), Warning, "its agent could not be stopped: %v", err)
		return
	}
	r.say(proto.TaskID(name), Stopped, "its work is kept")
}

func (r *run) stopAgents(ctx context.Context) {
	var stops sync.WaitGroup
	for _, task := range r.plan.Tasks {
		stops.Go(func() { r.stopAgent(ctx, proto.Name(task.ID)) })
	}
	stops.Wait()
}
