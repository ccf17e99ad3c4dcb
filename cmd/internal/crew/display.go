package crew

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Display prints a line for each step. On a terminal, a last line that is
// redrawn in place shows what is under way and for how long.
type Display struct {
	out   io.Writer
	plan  Plan
	width func() int

	mu     sync.Mutex
	latest map[proto.TaskID]Phase
	since  map[proto.TaskID]time.Time
}

// NewDisplay makes a display. Width gives the terminal's, and is nil without one.
func NewDisplay(out io.Writer, plan Plan, width func() int) *Display {
	return &Display{out: out, plan: plan, width: width, latest: map[proto.TaskID]Phase{}, since: map[proto.TaskID]time.Time{}}
}

const eraseLine = "\r\x1b[K"

// Show prints a step.
func (d *Display) Show(step Step, now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if step.Phase != Warning {
		d.latest[step.Task], d.since[step.Task] = step.Phase, now
	}
	d.erase()
	fmt.Fprintf(d.out, "%s  %s  %s: %s\n", now.Format(time.TimeOnly), step.Task, step.Phase, step.Text)
	d.draw(now)
}

// Tick brings the last line up to date.
func (d *Display) Tick(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
	d.draw(now)
}

// Close takes the last line away for good.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
	d.width = nil
}

func (d *Display) erase() {
	if d.width != nil {
		fmt.Fprint(d.out, eraseLine)
	}
}

func (d *Display) draw(now time.Time) {
	if d.width == nil {
		return
	}
	done, busy := 0, ""
	for _, id := range slices.Sorted(maps.Keys(d.latest)) {
		switch phase := d.latest[id]; phase {
		case Done:
			done++
		case Waiting, Started, Working, Stalled, Proving:
			busy += fmt.Sprintf(" | %s %s %s", strings.TrimPrefix(string(id), string(d.plan.Name.Task(""))), phase, now.Sub(d.since[id]).Truncate(time.Second))
		}
	}
	// A line that wrapped could not be erased.
	fmt.Fprint(d.out, display.OneLine(fmt.Sprintf("%d/%d done%s", done, len(d.plan.Tasks), busy), max(d.width()-1, 2)))
}
