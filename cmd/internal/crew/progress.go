package crew

import (
	"fmt"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Phase says what a Step is about.
type Phase string

// The phases. A task's last is the state that it ends in: done, blocked or refused.
const (
	Waiting Phase = "waiting"
	Started Phase = "started"
	Working Phase = "working"
	Stalled Phase = "stalled"
	Proving Phase = "proving"
	Failed  Phase = "failed"
	Warning Phase = "warning"
	Stopped Phase = "stopped"
	Done          = Phase(proto.TaskDone)
)

// Step is one line of a run's progress.
type Step struct {
	Task  proto.TaskID
	Phase Phase
	Text  string
}

const lineChars = 400

func (r *run) say(task proto.TaskID, phase Phase, format string, args ...any) {
	r.Report(Step{task, phase, display.OneLine(fmt.Sprintf(format, args...), lineChars)})
}

// Describe says in one line why a task is in its state.
func Describe(task proto.Task) string {
	if task.State == proto.TaskDone && task.Proven() {
		return "proven on " + short(task.Proof.Commit)
	}
	return display.OneLine(task.Reason, lineChars)
}
