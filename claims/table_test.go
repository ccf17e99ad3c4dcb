package claims_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

func hard(agent proto.Name, zone proto.Zone) proto.Claim {
	return proto.Claim{Agent: agent, Zone: zone, Mode: proto.Hard}
}

func soft(agent proto.Name, zone proto.Zone) proto.Claim {
	return proto.Claim{Agent: agent, Zone: zone, Mode: proto.Soft}
}

func asks(agent proto.Name, mode proto.Mode, zones ...proto.Zone) proto.Waiter {
	return proto.Waiter{ID: proto.RequestID(fmt.Sprint(agent, zones)), Agent: agent, Mode: mode, Zones: zones}
}

func tableOf(held ...proto.Claim) *claims.Table {
	table := claims.NewTable(false)
	for _, claim := range held {
		table.Put(claim)
	}
	return table
}

func claimsIn(conflicts []proto.Conflict) []proto.Claim {
	var list []proto.Claim
	for _, conflict := range conflicts {
		list = append(list, conflict.Claim)
	}
	return list
}

func TestTableKeepsOneClaimForEachAgentAndZone(t *testing.T) {
	table := claims.NewTable(true)
	for _, claim := range []proto.Claim{soft("b", "z"), soft("b", "a.go::F"), soft("b", "a.go::f"), soft("a", "z"), hard("b", "A.go::F")} {
		table.Put(claim)
	}
	assert.Equal(t, []proto.Claim{soft("a", "z"), hard("b", "A.go::F"), soft("b", "a.go::f"), soft("b", "z")}, table.All())
	got, ok := table.Get("b", "a.GO::F")
	assert.True(t, ok)
	assert.Equal(t, hard("b", "A.go::F"), got)

	table.Delete("a", "Z")
	table.Delete("nobody", "z")
	_, ok = table.Get("a", "z")
	assert.False(t, ok)
	assert.Equal(t, table.All(), table.Of("b"))
	assert.Equal(t, []int{3, 3, 0}, []int{table.Len(), table.CountOf("b"), table.CountOf("a")})
}

func TestTouching(t *testing.T) {
	add, cart, remove := hard("a", "src/c.go::Cart.Add"), soft("b", "src/c.go::Cart"), hard("c", "src/c.go::Cart.Remove")
	directory := soft("d", "src/")
	table := tableOf(directory, remove, cart, add, hard("e", "*.go"))
	assert.Equal(t, []proto.Claim{add, cart, remove, directory}, claimsIn(table.Touching(claims.Literal("src/c.go"))))
	assert.Equal(t, []proto.Claim{add, cart, directory}, claimsIn(table.Touching(claims.Symbol("src/c.go", "Cart.Add"))))
	assert.Equal(t, []proto.Claim{add, cart, remove, directory}, claimsIn(table.Touching("src/")))
	assert.Equal(t, []proto.Conflict{{Zone: `src/\*`, Claim: directory, Witness: "src/*"}}, table.Touching(claims.Literal("src/*")))
}

func TestJudgeLimitsAtAndPastTheirEdge(t *testing.T) {
	files := make([]proto.Zone, proto.MaxClaims)
	for i := range files {
		files[i] = proto.Zone(fmt.Sprint(i))
	}
	table := tableOf()
	limited := func(ask proto.Waiter) bool {
		_, err := table.Judge(ask)
		return proto.HasCode(err, proto.CodeLimit)
	}
	assert.False(t, limited(asks("a", proto.Hard, files[:proto.MaxZonesPerAsk]...)))
	assert.True(t, limited(asks("a", proto.Hard, files[:proto.MaxZonesPerAsk+1]...)))

	table.Put(hard("a", tangled))
	assert.True(t, limited(asks("b", proto.Hard, intricate)))
	table.Delete("a", tangled)

	for _, file := range files[1:] {
		table.Put(soft("a", file))
	}
	assert.False(t, limited(asks("b", proto.Hard, "./", "./")), "the whole repository, once")
	assert.True(t, limited(asks("b", proto.Hard, "x", "y")))
	table.Put(soft("a", files[0]))
	assert.False(t, limited(asks("a", proto.Hard, files[0])), "an upgrade adds no claim")
}

func TestIndexAgreesWithAScan(t *testing.T) {
	agents := rapid.SampledFrom([]proto.Name{"a", "b"})
	paths := rapid.SampledFrom(allPaths())
	zone := rapid.OneOf(
		rapid.Map(zones(), func(m model) proto.Zone { return m.zone }),
		rapid.Map(paths, claims.Literal),
		rapid.SampledFrom([]proto.Zone{"./", "a::T", "a::T.m", "A::U", "a/a", "a/a/a", "**/a/**", "*aa*", "é*", "É"}),
	)
	rapid.Check(t, func(t *rapid.T) {
		foldCase := rapid.Bool().Draw(t, "foldCase")
		table := claims.NewTable(foldCase)
		for range 40 {
			table.Put(hard(agents.Draw(t, "agent"), zone.Draw(t, "held")))
			if rapid.IntRange(0, 2).Draw(t, "release") == 2 {
				claim := rapid.SampledFrom(table.All()).Draw(t, "released")
				table.Delete(claim.Agent, claim.Zone)
			}
			asked, path := zone.Draw(t, "asked"), paths.Draw(t, "path")
			var blockers, touched []proto.Conflict
			for _, claim := range table.All() {
				if witness, ok, _ := claims.Overlap(asked, claim.Zone, foldCase); ok {
					blockers = append(blockers, proto.Conflict{Zone: asked, Claim: claim, Witness: witness})
				}
				if claims.Covers(claim.Zone, path, foldCase) {
					touched = append(touched, proto.Conflict{Zone: claims.Literal(path), Claim: claim, Witness: path})
				}
			}
			verdict, err := table.Judge(asks("c", proto.Hard, asked))
			require.NoError(t, err)
			require.Equal(t, blockers, verdict.Blockers)
			require.Equal(t, touched, table.Touching(claims.Literal(path)))
		}
	})
}

func TestQueriesRunTogether(t *testing.T) {
	table := tableOf(hard("a", "src/"))
	table.Enqueue(asks("b", proto.Hard, "**/*.go"))
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			assert.Equal(t, []proto.Name{"b"}, blockers(t, table, asks("c", proto.Hard, "c.go")))
			assert.Len(t, table.Touching("src/a.go"), 1)
			assert.Nil(t, table.Deadlock(asks("c", proto.Hard, "src/a.go")))
			_, ok := table.NextGrantable()
			assert.False(t, ok)
		})
	}
	readers.Wait()
}

// crowded returns a table of n claims, a tenth of them globs of five kinds.
func crowded(n int) *claims.Table {
	globs := []string{"**/*.ext%d", "src/mod%d/**", "src/**/*.{a,b}%d", "**/gen%d/**", "src/**/test%d_*.go"}
	table := claims.NewTable(true)
	for i := range n {
		zone := fmt.Sprintf("src/pkg%d/file%d.go", i%100, i)
		if i%10 == 0 {
			zone = fmt.Sprintf(globs[i/10%len(globs)], i)
		}
		table.Put(hard(proto.Name(fmt.Sprint("agent", i%50)), proto.Zone(zone)))
	}
	return table
}

func BenchmarkTable(b *testing.B) {
	judging := func(zone proto.Zone) func(*claims.Table) int {
		ask := asks("me", proto.Hard, zone)
		return func(table *claims.Table) int {
			verdict, _ := table.Judge(ask)
			return len(verdict.Blockers)
		}
	}
	sizes := []int{10, 10_000}
	tables := []*claims.Table{crowded(sizes[0]), crowded(sizes[1])}
	for _, c := range []struct {
		name      string
		conflicts int
		run       func(*claims.Table) int
	}{
		{"check-free", 0, func(t *claims.Table) int { return len(t.Touching("src/pkg7/other.go")) }},
		{"check-held", 1, func(t *claims.Table) int { return len(t.Touching("src/pkg7/file7.go")) }},
		{"check-glob", 1, func(t *claims.Table) int { return len(t.Touching("src/pkg7/other.ext0")) }},
		{"judge-file", 0, judging("src/pkg7/other.go")},
		{"judge-glob", 0, judging("docs/*.md")},
		{"claim-and-release", 0, func(t *claims.Table) int {
			verdict, _ := t.Judge(proto.Waiter{Agent: "me", Mode: proto.Hard, Zones: []proto.Zone{"src/pkg7/other.go"}})
			t.Put(hard("me", "src/pkg7/other.go"))
			t.Delete("me", "src/pkg7/other.go")
			return len(verdict.Blockers)
		}},
	} {
		for i, table := range tables {
			b.Run(fmt.Sprintf("%s/%d", c.name, sizes[i]), func(b *testing.B) {
				require.Equal(b, c.conflicts, c.run(table))
				for b.Loop() {
					c.run(table)
				}
			})
		}
	}
}
