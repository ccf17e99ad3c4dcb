package state

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func replay(t *testing.T, records [][]byte) *State {
	s := New()
	for _, record := range records {
		var entry Entry
		require.NoError(t, json.Unmarshal(record, &entry))
		s.Apply(entry)
	}
	return s
}

func TestADeathIsStoredWhateverItLeavesBehind(t *testing.T) {
	for name, burden := range map[string]func(w *world, ann, bob Who){
		"requests": func(w *world, _, bob Who) {
			for range 4_000 {
				must(w, func(tx *Tx) (proto.SendReply, error) {
					return tx.Send(bob, proto.SendRequest{To: "ann", Body: "Well?", Request: true})
				})
			}
		},
		"tasks": func(w *world, ann, _ Who) {
			for range 80 {
				must(w, func(tx *Tx) (proto.Task, error) {
					return tx.AddTask(operator, proto.AddTaskRequest{Goal: strings.Repeat("x", proto.MaxGoalBytes)})
				})
				must(w, func(tx *Tx) (proto.TakeTaskReply, error) { return tx.TakeTask(ann, proto.TakeTaskRequest{}) })
			}
		},
		"a waiter": func(w *world, ann, bob Who) {
			w.hold(ann, "src/")
			request := proto.ClaimRequest{Hard: true, Why: strings.Repeat("x", proto.MaxLineBytes), Wait: span(time.Hour)}
			for i := range proto.MaxZonesPerAsk {
				request.Zones = append(request.Zones, proto.Zone(fmt.Sprintf("src/%d.go", i)))
			}
			_, err := w.claim(bob, request)
			require.NoError(w.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			burden(w, w.join("ann", 1), w.join("bob", 2))
			before, stored := len(w.records), snapshotOf(t, w.view.State)
			w.pass(time.Second, process(1))
			require.Equal(t, proto.AgentEnded, w.stateOf("ann"))
			require.Greater(t, len(w.records), before+1, "the death fitted one record")
			require.True(t, snapshotOf(t, w.view.State) == snapshotOf(t, replay(t, w.records)))

			// A broker is killed before the last record, and the next one stores something else.
			cut := replay(t, w.records[:len(w.records)-1])
			cut.Apply()
			require.True(t, stored == snapshotOf(t, cut), "half of a decision took effect")
		})
	}
}

func snapshotOf(t *testing.T, s *State) string {
	data, err := s.Snapshot()
	require.NoError(t, err)
	return string(data)
}
