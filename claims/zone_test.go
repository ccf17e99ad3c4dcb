package claims_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

var canonical = map[string]proto.Zone{
	".":                      "./",
	"./":                     "./",
	"a/..":                   "./",
	"./r//a.go":              "r/a.go",
	"src/auth/.":             "src/auth/",
	"src/auth/../*.go":       "src/*.go",
	"src/***/":               "src/**/",
	"cafe\u0301.go::E\u0301": "caf\u00e9.go::\u00c9",
	"app/[id]/(x)/page.tsx":  "app/[id]/(x)/page.tsx",
	`app/\[id\]/a\ b`:        "app/[id]/a b",
	"{a,b/{c,d}}/*.{go,}":    "{a,b/{c,d}}/*.{go,}",
	"{{name}}/setup.py":      `\{\{name\}\}/setup.py`,
	`{a\,b,c}\,\*`:           `{a\,b,c},\*`,
	`a\::b`:                  `a\:\:b`,
	"./cart.go::Cart.Add":    "cart.go::Cart.Add",
	"cart.rs::Cart::add":     "cart.rs::Cart.add",
	"cart.js::Cart.#total":   "cart.js::Cart.#total",
}

func TestParseGivesTheCanonicalForm(t *testing.T) {
	for text, want := range canonical {
		zone, err := claims.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, zone, text)
	}
}

var refusals = map[string][]string{
	"empty path":          {"", "::A", "{a,}"},
	"absolute":            {"/etc/passwd", "{/etc,a}"},
	"outside":             {"..", "a/../../b"},
	`".." in a choice`:    {"{..,a}/b", ".{.,a}/b"},
	`".." after a glob`:   {"**/../a"},
	"control character":   {"a\x00", "a\nb", "a.go\r", "\x1b[2J", "a\u202eb"},
	"not UTF-8":           {"a\xfa"},
	"unbalanced":          {"{a,b", "a}", "{a,{b}"},
	"escapes nothing":     {`src\auth`, `a\`},
	"glob or a directory": {"*.go::A", "src/::A", ".::A", "{a,b}.go::A"},
	"no valid symbol":     {"a.go::", "a.go::A.", "a.go::A..b", "a.go::A*", "a.go::A b", "a.go::(*A).B", "a.go:::A"},
}

func TestParseRefusesWithCauseAndRemedy(t *testing.T) {
	for cause, texts := range refusals {
		for _, text := range texts {
			_, err := claims.Parse(text)
			require.ErrorContains(t, err, cause, "%q", text)
			assert.Equal(t, proto.CodeInvalid, proto.AsError(err).Code)
			assert.NotEmpty(t, proto.AsError(err).Hint)
			assert.Equal(t, display.Printable(err.Error()), err.Error())
		}
	}
}

func TestParseLimitsAtAndPastTheirEdge(t *testing.T) {
	for _, c := range []struct{ at, past, named string }{
		{strings.Repeat("a", 1024), strings.Repeat("a", 1025), "1024"},
		{strings.Repeat("{a,b}", 6), "{" + strings.Repeat("{a,b}", 6) + ",c}", "64"},
		{"{" + strings.Repeat("a,", 63) + "a}", strings.Repeat("{a,b}", 200), "64"},
		{strings.Repeat("{}", 256), strings.Repeat("{}", 257), "1024"},
	} {
		_, err := claims.Parse(c.at)
		require.NoError(t, err)
		_, err = claims.Parse(c.past)
		assert.True(t, proto.HasCode(err, proto.CodeLimit), c.past)
		assert.ErrorContains(t, err, c.named)
	}
}

func TestLiteralAndSplitKeepAnyName(t *testing.T) {
	for _, name := range []string{"a.go", "a*?.go", "{a,b}", `a\b`, "a::b", "a:::b", "a:", "new\nline", "[id]/x"} {
		path, symbol, literal := claims.Split(claims.Symbol(name, "A.b"))
		assert.Equal(t, []any{name, "A.b", true}, []any{path, symbol, literal})
		assert.True(t, claims.Covers(claims.Literal(name), name, false), name)
	}
	assert.False(t, claims.Covers(claims.Literal("a*"), "ab", false))
	assert.False(t, claims.Covers(claims.Literal("a\xfa"), "ab", false))

	path, _, literal := claims.Split(`a\{/*.go`)
	assert.Equal(t, `a\{/*.go`, path)
	assert.False(t, literal)
}

func FuzzZone(f *testing.F) {
	for text := range canonical {
		f.Add(text, "**/*.go", true)
	}
	for _, texts := range refusals {
		f.Add(texts[0], texts[len(texts)-1], false)
	}
	f.Fuzz(func(t *testing.T, text, other string, foldCase bool) {
		// The table must survive even text that Parse never saw.
		table := claims.NewTable(foldCase)
		table.Put(proto.Claim{Agent: "a", Zone: proto.Zone(text)})
		table.Touching(claims.Literal(other))
		table.Delete("a", proto.Zone(text))
		require.Zero(t, table.Len())

		zone, err := claims.Parse(text)
		if err != nil {
			require.NotEmpty(t, proto.AsError(err).Hint)
			return
		}
		again, err := claims.Parse(string(zone))
		require.NoError(t, err)
		require.Equal(t, zone, again)
		if path, symbol, literal := claims.Split(zone); literal && symbol == "" {
			require.Equal(t, zone, claims.Literal(path))
		}
		second, err := claims.Parse(other)
		if err != nil {
			second = zone
		}
		witness, ok, err := claims.Overlap(zone, second, foldCase)
		_, back, backErr := claims.Overlap(second, zone, foldCase)
		if err != nil || backErr != nil {
			return
		}
		require.Equal(t, ok, back)
		require.True(t, ok || zone != second, "a zone overlaps itself")
		if ok && norm.NFC.IsNormalString(witness) {
			require.True(t, utf8.ValidString(witness) && isPath(witness), witness)
			require.True(t, claims.Covers(zone, witness, foldCase) && claims.Covers(second, witness, foldCase), witness)
		}
	})
}
