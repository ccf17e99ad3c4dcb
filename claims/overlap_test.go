package claims_test

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

// TestMain seeds the property tests; -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b     proto.Zone
		foldCase bool
		witness  string // empty for no overlap
	}{
		{"lib", "lib/foo.ts", false, "lib/foo.ts"},
		{"lib", "lib/", false, "lib/x"},
		{"{lib,src}", "lib/*.ts", false, "lib/x.ts"},
		{"src/foo", "src/foobar.ts", false, ""},
		{"src/a*.go", "src/*b.go", false, "src/ab.go"},
		{"u/**", "u/.env", false, "u/.env"},
		{"README.md", "**/*.go", false, ""},
		{"src/", "**/*.go", false, "src/x.go"},
		{"./", "a", false, "a"},
		{"src/*", "src/a/b", false, ""},
		{"src/*/", "src/a/b", false, "src/a/b"},
		{"a/**/b", "a/b", false, "a/b"},
		{"a/**/b", "a/xb", false, ""},
		{"src/**.go", "src/a/b.go", false, "src/a/b.go"},
		{"a**", "a", false, "a"},
		{"a?b", "a/b", false, ""},
		{"?.go", "é.go", false, "é.go"},
		{".?", "?.", false, ""},
		{"app/[id]/*", "app/i/x", false, ""},
		{"*.{go,ts}", "a.{ts,js}", false, "a.ts"},
		{"src/{,gen}/a", "src/a", false, "src/a"},
		{"SRC/", "src/a", false, ""},
		{"Src/É*", "**/*.GO", true, "Src/É.GO"},
		{"ΟΔΟΣ/", "οδος/A", true, "οδος/A"},
		{"c.go::Cart", "c.go::Cart.Add", false, "c.go"},
		{"c.go::Cart", "c.go::CartItem", false, ""},
		{"c.go::Cart.Add", "c.go::Cart.Remove", false, ""},
		{"c.go::Cart", "c.go::cart", true, ""},
		{"c.go::Cart", "d.go::Cart", false, ""},
		{"c.go::Cart", "*.go", false, "c.go"},
	} {
		for _, pair := range [][2]proto.Zone{{c.a, c.b}, {c.b, c.a}} {
			witness, ok, err := claims.Overlap(pair[0], pair[1], c.foldCase)
			require.NoError(t, err)
			assert.Equal(t, c.witness != "", ok, pair)
			assert.Equal(t, c.witness, witness, pair)
		}
	}
}

func TestCovers(t *testing.T) {
	assert.True(t, claims.Covers("lib", "lib/a.ts", false))
	assert.False(t, claims.Covers("lib/a.ts", "lib", false))
	assert.True(t, claims.Covers("caf\u00e9/", "CAFE\u0301/a", true))
	assert.True(t, claims.Covers("a.go::A", "a.go", false))
	assert.False(t, claims.Covers("a.go", "*.go", false))
}

// Two zones that take many steps to tell apart: only one has a slash.
var (
	intricate = proto.Zone(strings.Repeat("{a,b}", 6) + strings.Repeat("*a", 400) + "*")
	tangled   = proto.Zone(strings.Repeat("*a", 400) + "*/*")
)

func TestOverlapRefusesPastTheBudget(t *testing.T) {
	_, _, err := claims.Overlap(intricate, tangled, false)
	assert.True(t, proto.HasCode(err, proto.CodeLimit), err)
}

func isPath(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "/"), func(s string) bool { return s == "" || s == "." || s == ".." })
}

// allPaths lists every path of up to five of the characters that zones draws from.
func allPaths() []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < 5; i++ {
		for _, c := range "aB./" {
			texts = append(texts, texts[i]+string(c))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return !isPath(text) })
}

// model is a zone as the list of its choices, which the generator knows without
// any parser. Package regexp does its matching.
type model struct {
	zone    proto.Zone
	choices []string
}

func zones() *rapid.Generator[model] {
	// No two pieces put stars side by side, which would make them one operator.
	piece := rapid.SampledFrom([]string{"a", "a", "a", "A", "b", "B", ".a", "?", "*a", "*.", "**b"})
	segment := rapid.OneOf(
		rapid.SampledFrom([]string{"a", "b", "*", "**", "a*", ".*", "a**"}),
		rapid.Map(rapid.SliceOfN(piece, 1, 2), func(pieces []string) string { return strings.Join(pieces, "") }),
	)
	path := rapid.Map(rapid.SliceOfN(segment, 1, 3), func(segments []string) string { return strings.Join(segments, "/") })
	return rapid.Custom(func(t *rapid.T) model {
		before := rapid.SampledFrom([]string{"", "", "a/", "**/"}).Draw(t, "before")
		after := rapid.SampledFrom([]string{"", "", "", "/", "/b"}).Draw(t, "after")
		options := rapid.SliceOfN(path, 1, 2).Draw(t, "options")
		text := options[0]
		if len(options) > 1 {
			text = "{" + strings.Join(options, ",") + "}"
		}
		zone, err := claims.Parse(before + text + after)
		require.NoError(t, err)
		m := model{zone: zone}
		for _, option := range options {
			m.choices = append(m.choices, before+option+after)
		}
		return m
	})
}

func matcher(choice string, foldCase bool) func(string) bool {
	expression := ""
	for segment := range strings.SplitAfterSeq(choice, "/") {
		switch segment {
		case "**/":
			expression += "(.+/)?"
		case "":
			expression += ".+"
		default:
			expression += strings.NewReplacer("**", ".*", "*", "[^/]*", "?", "[^/]", ".", `\.`).Replace(segment)
		}
	}
	if foldCase {
		expression = "(?i)" + expression
	}
	return regexp.MustCompile("^(" + expression + ")$").MatchString
}

func isPlain(choice string) bool {
	return !strings.ContainsAny(choice, "*?") && !strings.HasSuffix(choice, "/")
}

func liesBeneath(text, plain string, foldCase bool) bool {
	if foldCase {
		text, plain = strings.ToLower(text), strings.ToLower(plain)
	}
	return isPlain(plain) && strings.HasPrefix(text, plain+"/")
}

func TestOverlapAgreesWithBruteForce(t *testing.T) {
	paths := allPaths()
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		foldCase := rapid.Bool().Draw(t, "foldCase")
		drawn := rapid.SliceOfN(zones(), 5, 5).Draw(t, "zones")
		matchers, matched := map[string]func(string) bool{}, map[string][]bool{}
		for _, m := range drawn {
			for _, choice := range m.choices {
				matchers[choice], matched[choice] = matcher(choice, foldCase), make([]bool, len(paths))
				for i, path := range paths {
					matched[choice][i] = matchers[choice](path)
				}
			}
		}
		for i, path := range paths {
			want := slices.ContainsFunc(drawn[0].choices, func(c string) bool { return matched[c][i] || liesBeneath(path, c, foldCase) })
			if claims.Covers(drawn[0].zone, path, foldCase) != want {
				t.Fatalf("Covers(%s, %s) should be %v", drawn[0].zone, path, want)
			}
		}
		for _, a := range drawn {
			for _, b := range drawn {
				witness, ok, err := claims.Overlap(a.zone, b.zone, foldCase)
				require.NoError(t, err)
				_, back, _ := claims.Overlap(b.zone, a.zone, foldCase)
				require.Equal(t, ok, back, "%s and %s", a.zone, b.zone)
				found, proven := false, false
				for _, x := range a.choices {
					for _, y := range b.choices {
						xAbove, yAbove := liesBeneath(y, x, foldCase), liesBeneath(x, y, foldCase)
						found = found || xAbove || yAbove
						for i := range paths {
							found = found || matched[x][i] && matched[y][i]
						}
						proven = proven || isPath(witness) && (xAbove || matchers[x](witness)) && (yAbove || matchers[y](witness))
					}
				}
				require.True(t, ok || !found, "%s and %s overlap", a.zone, b.zone)
				require.Equal(t, ok, proven, "%q as witness of %s and %s", witness, a.zone, b.zone)
				verdicts[ok]++
			}
		}
	})
	assert.Greater(t, min(verdicts[true], verdicts[false]), 200, "the generator must give both verdicts")
}
