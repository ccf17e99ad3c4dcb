package crew

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/baton/baton/proto"
)

// written is a task of five lines, the fourth of which is extra.
func written(id, extra string) string {
	return fmt.Sprintf("[[task]]\nid = %q\ngoal = \"Do it\"\n%s\ndone_when = \"true\"\n", id, extra)
}

func TestBadPlansAreRefusedWithTheirLine(t *testing.T) {
	a := written("a", "")
	for text, want := range map[string]string{
		"":                                  "line 1: the plan has no [[task]]",
		a + written("A", ""):                `line 7: the id "a" is already used on line 2`,
		a + written("b", `after = ["aa"]`):  `line 9: there is no task "aa"; the nearest is "a"`,
		a + written("b", `zone = ["x"]`):    `line 9: there is no key "zone" here; the nearest is "zones"`,
		a + written("b", `after = "a"`):     "line 9: this value must be a list",
		a + "[[task]]\nid = 2\n":            "line 7: this value must be text in quotes",
		a + written("b", `zones = ["../"]`): "line 9: ",
		a + written("b", `zones = ["/x"]`):  "line 9: ",
		a + written("b", `after = ["b"]`):   "line 9: the tasks form a cycle: b after b",
		a + written("b c", ""):              `line 7: the task's agent would be plan-b c, but "b c" is not a valid name`,
		a + written("b--proof", ""):         "line 7: the task's agent would be plan-b--proof",
		a + "[[tasks]]\n":                   `line 6: there is no key "tasks" here; the nearest is "task"`,
		a + "[[task]]\nid = 'b\n":           "line 7: ",
		a + "[[task]]\ngoal = 'x'\n":        "line 6: this task has no id",
		"name = 'a b'\n" + a:                "line 1: the plan needs a name",

		a + "[[task]]\nid = 'b'\ngoal = '''\n[[task]]\n'''\ndone_when = ' '\n":           "line 11: task b has no done_when",
		a + "[[task]]\nid = 'b'\ngoal = 'x'\n":                                           "line 6: task b has no done_when",
		"task = [\n{id='a', goal='x', done_when='y'},\n{id='b', done_when='y'}]":         "line 3: task b has no goal",
		a + written("b", `after = ["a", "c"]`) + written("c", `after = ["b"]`) + "# end": "line 14: the tasks form a cycle: b after c after b",
	} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			_, err := Read("plan.toml", []byte(saved))
			if assert.ErrorContains(t, err, "plan.toml: "+want, text) {
				assert.Equal(t, proto.CodeInvalid, proto.AsError(err).Code)
				assert.NotEmpty(t, proto.AsError(err).Hint)
			}
		}
	}
}

func TestAPlanAsPeopleSaveIt(t *testing.T) {
	text := "[[task]]\nid = 'API'\ngoal = '''\nOne\nTwo\n'''\nafter = ['Schema']\nzones = ['./api/']\ndone_when = '''\ncd api\nmake\n'''\n" + written("schema", "")
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		plan, err := Read("Refunds v2.toml", []byte(saved))
		require.NoError(t, err)
		assert.Equal(t, Plan{Name: "refunds-v2", Tasks: []proto.AddTaskRequest{
			{ID: "refunds-v2-schema", Plan: "refunds-v2", Goal: "Do it", DoneWhen: "true"},
			{ID: "refunds-v2-api", Plan: "refunds-v2", Goal: "One\nTwo", DoneWhen: "cd api\nmake", After: []proto.TaskID{"refunds-v2-schema"}, Zones: []proto.Zone{"api/"}},
		}}, plan)
	}
}

func TestScheduleKeepsDependenciesZonesAndJobs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := schedule{jobs: rapid.IntRange(1, 4).Draw(t, "jobs"), done: map[proto.TaskID]bool{}}
		area := map[proto.TaskID]string{}
		for i := range rapid.IntRange(1, 12).Draw(t, "tasks") {
			task := proto.AddTaskRequest{ID: proto.TaskID(fmt.Sprint(i))}
			area[task.ID] = rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "area")
			task.Zones = []proto.Zone{proto.Zone(area[task.ID] + rapid.SampledFrom([]string{"/", "/*.go", "/x.go"}).Draw(t, "zone"))}
			for _, earlier := range s.waiting {
				if rapid.IntRange(0, 3).Draw(t, "after") == 0 {
					task.After = append(task.After, earlier.ID)
				}
			}
			s.waiting = append(s.waiting, task)
		}
		unmet := func(id proto.TaskID) bool { return !s.done[id] }
		for s.start(); len(s.running) > 0; s.start() {
			require.LessOrEqual(t, len(s.running), s.jobs)
			busy := map[string]bool{}
			for _, task := range s.running {
				require.False(t, busy[area[task.ID]] || slices.ContainsFunc(task.After, unmet))
				busy[area[task.ID]] = true
			}
			s.finish(rapid.SampledFrom(s.running).Draw(t, "ends").ID, rapid.IntRange(0, 4).Draw(t, "done") > 0)
		}
		for _, task := range s.waiting {
			require.True(t, slices.ContainsFunc(task.After, unmet), "%s could have run", task.ID)
		}
	})
}

func TestDisplay(t *testing.T) {
	plan := Plan{Name: "p", Tasks: make([]proto.AddTaskRequest, 3)}
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	play := func(width func() int) string {
		var out strings.Builder
		display := NewDisplay(&out, plan, width)
		display.Show(Step{"p-a", Done, "proven"}, noon)
		display.Show(Step{"p-b", Working, "generation 1"}, noon)
		display.Tick(noon.Add(61 * time.Second))
		display.Close()
		display.Tick(noon)
		return out.String()
	}
	assert.Equal(t, "12:00:00  p-a  done: proven\n12:00:00  p-b  working: generation 1\n", play(nil))
	assert.True(t, strings.HasSuffix(play(func() int { return 80 }), eraseLine+"1/3 done | b working 1m1s"+eraseLine))
	assert.True(t, strings.HasSuffix(play(func() int { return 13 }), eraseLine+"1/3 done | …"+eraseLine))
}
