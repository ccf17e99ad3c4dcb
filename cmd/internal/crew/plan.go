package crew

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// Plan is a checked set of tasks. Each comes after those that it depends on.
type Plan struct {
	Name  proto.Name             `json:"plan"`
	Tasks []proto.AddTaskRequest `json:"tasks"`
}

// Branch is where the plan's finished tasks are merged.
func (p Plan) Branch() string { return p.Name.PlanBranch() }

// planTask is one [[task]] as it was written.
type planTask struct {
	ID       string   `toml:"id"`
	Goal     string   `toml:"goal"`
	After    []string `toml:"after"`
	Zones    []string `toml:"zones"`
	DoneWhen string   `toml:"done_when"`

	// lines holds the line of each key, and of the entry itself under "".
	lines map[string]int
}

// planError is what is wrong with a plan, and where.
type planError struct {
	line        int
	cause, hint string
}

func (e planTask) mistake(key, hint, format string, args ...any) *planError {
	return &planError{cmp.Or(e.lines[key], e.lines[""], 1), fmt.Sprintf(format, args...), hint}
}

const shapeHint = `Each [[task]] has id = "…", goal = "…" and done_when = "…", and may have after = ["…"] and zones = ["…"].`

// Read checks the content of a plan's file. Unless the plan has a name, it is named for that file.
func Read(file string, raw []byte) (Plan, error) {
	text, err := note.Decode(raw)
	if err != nil {
		return Plan{}, proto.Errorf(proto.CodeInvalid, "%s is not a text file", file).WithHint("Name a TOML file. %s", shapeHint)
	}
	plan, bad := parse(text, nameOf(file))
	if bad != nil {
		return Plan{}, proto.Errorf(proto.CodeInvalid, "%s: line %d: %s", file, bad.line, bad.cause).WithHint("%s", bad.hint)
	}
	return plan, nil
}

func nameOf(file string) string {
	stem := strings.ToLower(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	words := strings.FieldsFunc(stem, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' })
	return strings.Trim(strings.Join(words, "-"), "-_")
}

func parse(text, fileName string) (Plan, *planError) {
	var document struct {
		Name  string     `toml:"name"`
		Tasks []planTask `toml:"task"`
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&document); err != nil {
		return Plan{}, misspelling(err)
	}
	top, entries := locate(text, document.Tasks), document.Tasks
	name, err := proto.ParseName(cmp.Or(document.Name, fileName))
	if err != nil {
		return Plan{}, top.mistake("name", `Begin the file with a short name, such as name = "refunds".`, "the plan needs a name: %v", err)
	}
	if len(entries) == 0 {
		return Plan{}, top.mistake("", shapeHint, "the plan has no [[task]]")
	}
	for i := range entries {
		if bad := entries[i].normalize(name, entries[:i]); bad != nil {
			return Plan{}, bad
		}
	}
	entries, bad := order(entries)
	plan := Plan{Name: name}
	for _, e := range entries {
		task := proto.AddTaskRequest{ID: name.Task(e.ID), Plan: name, Goal: e.Goal, DoneWhen: e.DoneWhen}
		for _, id := range e.After {
			task.After = append(task.After, name.Task(id))
		}
		for _, zone := range e.Zones {
			task.Zones = append(task.Zones, proto.Zone(zone))
		}
		plan.Tasks = append(plan.Tasks, task)
	}
	return plan, bad
}

func misspelling(err error) *planError {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		path := unknown.Errors[0].Key()
		known := []string{"task", "name"}
		if len(path) > 1 {
			known = []string{"id", "goal", "after", "zones", "done_when"}
		}
		nearest, _ := display.Nearest(path[len(path)-1], known)
		return &planError{line, fmt.Sprintf("there is no key %q here; the nearest is %q", path[len(path)-1], nearest), shapeHint}
	}
	line := 1
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = malformed.Position()
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	// The decoder words a value of the wrong kind in terms of Go's types.
	if _, wanted, ok := strings.Cut(cause, " of type "); ok {
		switch wanted {
		case "string":
			cause = "this value must be text in quotes"
		case "[]string":
			cause = `this value must be a list, such as ["a", "b"]`
		}
	}
	return &planError{line, cause, shapeHint}
}

// locate gives each entry the lines of its keys, and returns those of the top level.
func locate(text string, entries []planTask) planTask {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	found := []map[string]int{{}}
	for parser.NextExpression() {
		node := parser.Expression()
		keys := node.Key()
		keys.Next()
		key, line := strings.ToLower(string(keys.Node().Data)), parser.Shape(keys.Node().Raw).Start.Line
		if node.Kind != unstable.KeyValue {
			found = append(found, map[string]int{"": line})
			continue
		}
		found[len(found)-1][key] = line
		for items := node.Value().Children(); key == "task" && items.Next(); {
			if items.Node().Kind == unstable.InlineTable {
				found = append(found, map[string]int{"": parser.Shape(items.Node().Raw).Start.Line})
			}
		}
	}
	for i := range min(len(entries), len(found)-1) {
		entries[i].lines = found[i+1]
	}
	return planTask{lines: found[0]}
}

// normalize checks an entry by itself and against the ids before it.
func (e *planTask) normalize(plan proto.Name, earlier []planTask) *planError {
	e.Goal, e.DoneWhen = strings.TrimSpace(e.Goal), strings.TrimSpace(e.DoneWhen)
	if e.ID == "" {
		return e.mistake("id", shapeHint, "this task has no id")
	}
	for _, spelling := range []string{e.ID, string(plan.Task(e.ID))} {
		if _, err := proto.ParseName(spelling); err != nil {
			return e.mistake("id", proto.AsError(err).Hint, "the task's agent would be %s, but %v", plan.Task(e.ID), err)
		}
	}
	e.ID = strings.ToLower(e.ID)
	switch twin := find(earlier, e.ID); {
	case twin >= 0:
		return e.mistake("id", "Give each task an id of its own; letter case does not count.", "the id %q is already used on line %d", e.ID, earlier[twin].mistake("id", "", "").line)
	case strings.Contains(string(plan.Task(e.ID)), "--"):
		return e.mistake("id", "Use single hyphens.", "the task's agent would be %s, and names with two hyphens in a row are the crew's own", plan.Task(e.ID))
	case e.Goal == "":
		return e.mistake("goal", shapeHint, "task %s has no goal", e.ID)
	case e.DoneWhen == "":
		return e.mistake("done_when", `Add the command that proves it, such as done_when = "go test ./...".`, "task %s has no done_when", e.ID)
	case len(e.Goal) > proto.MaxGoalBytes:
		return e.mistake("goal", "Put the detail in a committed file, and name that.", "the goal is over the limit of %d bytes", proto.MaxGoalBytes)
	case len(e.DoneWhen) > proto.MaxLineBytes:
		return e.mistake("done_when", "Put it in a committed script.", "done_when is over the limit of %d bytes", proto.MaxLineBytes)
	case len(e.Zones) > proto.MaxZonesPerAsk:
		return e.mistake("zones", "Name directories or globs.", "the zones are over the limit of %d", proto.MaxZonesPerAsk)
	}
	for i, id := range e.After {
		e.After[i] = strings.ToLower(id)
	}
	for i, text := range e.Zones {
		zone, err := claims.Parse(text)
		if err != nil {
			return e.mistake("zones", cmp.Or(proto.AsError(err).Hint, "Zones are relative to the root of the repository."), "%v", err)
		}
		e.Zones[i] = string(zone)
	}
	return nil
}

func find(entries []planTask, id string) int {
	return slices.IndexFunc(entries, func(e planTask) bool { return e.ID == id })
}

// order keeps the entries as written, but for putting dependencies first.
func order(entries []planTask) ([]planTask, *planError) {
	var ordered []planTask
	placed := map[string]bool{}
	var place func(e planTask, path []string) *planError
	place = func(e planTask, path []string) *planError {
		if placed[e.ID] {
			return nil
		}
		path = append(path, e.ID)
		for _, id := range e.After {
			next := find(entries, id)
			if next < 0 {
				ids := make([]string, len(entries))
				for i := range entries {
					ids[i] = entries[i].ID
				}
				nearest, _ := display.Nearest(id, ids)
				return e.mistake("after", "Correct the id, or add that task.", "there is no task %q; the nearest is %q", id, nearest)
			}
			if start := slices.Index(path, id); start >= 0 {
				return e.mistake("after", "Take one of these out of its after list.", "the tasks form a cycle: %s after %s", strings.Join(path[start:], " after "), id)
			}
			if bad := place(entries[next], path); bad != nil {
				return bad
			}
		}
		placed[e.ID], ordered = true, append(ordered, e)
		return nil
	}
	for _, e := range entries {
		if bad := place(e, nil); bad != nil {
			return nil, bad
		}
	}
	return ordered, nil
}
