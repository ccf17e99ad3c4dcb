package note_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// lostWords returns the words of a note that are in no section. It excuses
// escapes, which JSON and YAML respell, colour codes, and the word that opens a fence.
func lostWords(doc note.Document) []string {
	var kept strings.Builder
	for _, section := range doc.Sections {
		kept.WriteString(strings.ToLower(section.Title + "\n" + section.Text + "\n"))
	}
	var lost []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(colourCode.ReplaceAllString(doc.Text, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\\'
	}) {
		if !strings.Contains(kept.String(), word) && !strings.Contains(word, `\`) && !strings.Contains(strings.ToLower(doc.Text), "```"+word) {
			lost = append(lost, word)
		}
	}
	return lost
}

func exercise(t *testing.T, raw []byte) {
	doc, err := note.Parse(raw)
	if err != nil {
		require.Equal(t, 2, proto.AsError(err).Code.ExitCode())
		return
	}
	require.True(t, utf8.ValidString(doc.Text))
	require.Empty(t, lostWords(doc), "%q", raw)
	for _, finding := range note.Check(doc, repository()) {
		require.True(t, finding.Line >= 1 && finding.Line <= strings.Count(doc.Text, "\n")+1, "%q", raw)
	}
	brief := proto.Brief{Note: &proto.Note{Text: doc.Text}, Carried: doc.Carried()}
	require.Less(t, utf8.RuneCountInString(note.Summary(brief, noon, "f", 600)), 600)
}

func FuzzParse(f *testing.F) {
	for name := range samples(f) {
		f.Add([]byte(sample(f, name)))
	}
	f.Add([]byte(`{"goal": "a", "state": {"next": ["b", {"c": 1}]}}`))
	f.Add([]byte("goal: a # b\nnext:\n  - c: &d e\n"))
	f.Fuzz(exercise)
}

// jumble joins pieces of markup at random, with a word of its own between some.
func jumble(random *rand.Rand) string {
	pieces := []string{
		"\n", "\n", "\n", "\n\n", "# ", "## ", "### ", "Next", "Goal", "Constraints", "Done", "Other", ": ", "**", "- ", "1. ", "  ", "\t", "```", "```verbatim\n",
		"~~~~~", "~~", "---", "===", "<next>", "</next>", "<!--", "-->", "|", "> ", "[x] ", ". ", " — ", "(", ")", "下一步：", "None",
	}
	var text strings.Builder
	for i := range random.IntN(30) {
		if random.IntN(5) == 0 {
			fmt.Fprintf(&text, " w%dx ", i)
		}
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestNoTextIsLostFromJumbledMarkup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		exercise(t, []byte(jumble(random)))
	}
}

func TestComposedPartsAreReadBack(t *testing.T) {
	meanings := []proto.Meaning{
		"goal", "done", "in_flight", "next_step", "open_work", "decisions", "rejected", "constraints", "open_questions",
		"not_verified", "traps", "files", "commands", "results", "delivery", "links", "worklog", "other",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		parts := map[proto.Meaning]string{}
		for range 4 {
			parts[meanings[random.IntN(len(meanings))]] = strings.TrimSpace(jumble(random))
		}
		raw, err := note.Compose(parts)
		require.NoError(t, err)
		doc := parse(t, string(raw))
		for _, meaning := range meanings {
			require.Equal(t, parts[meaning], doc.Part(meaning), "%q", raw)
		}
	}
	_, err := note.Compose(map[proto.Meaning]string{"nxt": "x"})
	assert.Contains(t, proto.AsError(err).Hint, "next_step")
}

// BenchmarkHostile reads, checks and renders each input at a quarter of the
// limit and at the limit. Equal MB/s at both sizes means linear time.
func BenchmarkHostile(b *testing.B) {
	for _, c := range []struct{ name, head, unit string }{
		{"ordinary", "", sample(b, "kit.md")},
		{"brackets", "## Next\n", "[a]("},
		{"emphasis", "## Next\n", "**a _"},
		{"quotes", "# a\n", "> "},
		{"lists", "# a\n", "- + "},
		{"blank-in-lists", "# a\n- - - - - - - a", "\n"},
		{"fences", "## Next\n", "````a\n```\n"},
		{"tags", "</next>", "<next>"},
		{"comments", "", "<!--\n"},
		{"labels", "", "Next: a. "},
		{"headings", "", "## Goal\na\n"},
		{"decisions", "## Decisions\n", "- a\n"},
		{"sentences", "a:", ". "},
		{"ids", "commit ", "12345678 a/b.c "},
		{"orders", "## Monday\n", "- add a\n"},
		{"buried", "## Done\n", "left to port from a b c d:\n\n"},
		{"owed", "## Done\n", "it still needs a\n"},
		{"json", "", `{"a":`},
		{"yaml-keys", "", "next: a\n"},
		{"yaml-depth", "next:\n", "- "},
	} {
		for _, size := range []int{proto.MaxNoteBytes / 4, proto.MaxNoteBytes} {
			text := c.head + strings.Repeat(c.unit, (size-len(c.head))/len(c.unit))
			if c.name == "json" {
				text = strings.Repeat(c.unit, size/32) + "1" + strings.Repeat("}", size/32)
			}
			b.Run(fmt.Sprintf("%s/%dKiB", c.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					doc := parse(b, text)
					note.Check(doc, repository())
					note.Render(proto.Brief{Note: &proto.Note{Text: doc.Text}, Carried: doc.Carried()}, noon)
				}
			})
		}
	}
}
