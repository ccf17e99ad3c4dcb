package faults_test

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/baton/baton/proto"
)

const (
	agentCount = 6
	// Each of two machines has two worktrees.
	treesPerMachine = 2
	treeCount       = 2 * treesPerMachine
	readOnly        = -1
)

var zones = [...]proto.Zone{"lib/", "lib/a.go", "lib/b.md", "**/*.md", "doc/c.txt"}

// overlapping is written out, so that the model owes nothing to the claims package.
var overlapping = map[[2]int]bool{{0, 1}: true, {0, 2}: true, {0, 3}: true, {2, 3}: true}

func overlap(a, b int) bool { return a == b || overlapping[[2]int{min(a, b), max(a, b)}] }

type verb string

const (
	join     verb = "join"
	claim    verb = "claim"
	release  verb = "release"
	handOver verb = "hand over"
	accept   verb = "accept"
	leave    verb = "leave"
)

// ask is one call. All but a join are made by the session of a generation.
type ask struct {
	verb                          verb
	agent, generation, zone, tree int
}

// answer is a refusal's code, or for a join what it admitted.
type answer struct {
	code       proto.Code
	generation int
	mustAccept bool
}

// unknown is the answer to a call that may or may not have taken effect.
var unknown = answer{code: proto.CodeUnavailable}

// world is the project as one caller at a time would see it. In holders and
// writers 0 is nobody, and any other number is an agent's plus one.
type world struct {
	agents [agentCount]struct {
		generation              int
		live, pending, restated bool
	}
	holders [len(zones)]int
	writers [treeCount]int
}

func (w world) step(in ask) (world, answer) {
	a, self := &w.agents[in.agent], in.agent+1
	refuse := func(code proto.Code) (world, answer) { return w, answer{code: code} }
	switch {
	case in.verb == join:
	case !a.live || a.generation != in.generation:
		return refuse(proto.CodeRetired)
	case a.pending && in.verb != accept && in.verb != release:
		return refuse(proto.CodeNotAccepted)
	}
	switch in.verb {
	case join:
		if a.live {
			return refuse(proto.CodeNameInUse)
		}
		if in.tree != readOnly {
			if writer := w.writers[in.tree]; writer != 0 && writer != self {
				return refuse(proto.CodeNotWriter)
			}
			w.writers[in.tree] = self
		}
		a.generation, a.live, a.restated = a.generation+1, true, false
		return w, answer{generation: a.generation, mustAccept: a.pending}
	case claim:
		for zone, holder := range w.holders {
			if holder != 0 && holder != self && overlap(zone, in.zone) {
				return refuse(proto.CodeClaimed)
			}
		}
		w.holders[in.zone] = self
	case release:
		if w.holders[in.zone] != self {
			return refuse(proto.CodeFailed)
		}
		w.holders[in.zone] = 0
	case handOver:
		a.live, a.pending = false, true
	case accept:
		if a.generation == 1 || a.restated {
			return refuse(proto.CodeRefused)
		}
		a.pending, a.restated = false, true
	case leave:
		a.live = false
		for _, table := range [][]int{w.holders[:], w.writers[:]} {
			for i := range table {
				if table[i] == self {
					table[i] = 0
				}
			}
		}
	}
	return w, answer{}
}

var model = porcupine.Model{
	Init: func() any { return world{} },
	Step: func(state, input, output any) (bool, any) {
		next, expected := state.(world).step(input.(ask))
		return output == expected || output == unknown, next
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprintf("%+v → %+v", input, output) },
}
