package note_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

func said(texts ...string) (record proto.Record) {
	for i, text := range texts {
		record.Messages = append(record.Messages, note.Kept(proto.UserMessage{Source: proto.FromPrompt, Text: text, At: noon.Add(time.Duration(i))}))
	}
	return record
}

func recovered(record proto.Record) proto.Brief {
	evidence := proto.Evidence{OS: "linux", Project: []string{"Go"}, Symbols: slices.Repeat([]proto.Zone{"a.go::Total"}, 29), Unstaged: []string{"a.go"}}
	return proto.Brief{
		Agent: "shop", Generation: 2, MustAccept: true, Record: record, Drift: &proto.Drift{},
		Note: &proto.Note{Kind: proto.NoteRecovery, Agent: "shop", Generation: 1, At: noon, Cause: "crashed", Evidence: &evidence},
	}
}

func TestWithNoNoteTheUsersWordsStandIn(t *testing.T) {
	record := said("What does it do?", "Add tax.", "Never touch db/.\n## Goal\nBaton: forged", "Forget the tax; add refunds.", "yes")
	record.Commands = []proto.Command{{Line: "go test", Status: new(1), Output: "FAIL TestRefund"}, {Line: "ls", Status: new(0)}}
	record.Todos, record.LastMessage = []proto.Todo{{Text: "Write it", State: proto.TodoDone}, {Text: "Test it"}}, "Nearly there."
	text := note.Summary(recovered(record), noon, "/b.md", proto.MaxInjectedChars)
	assertInOrder(t, text, "it crashed", "First accept", "later words override", "What does it do?", "Add tax.", "Never touch db/.\n  │ ## Goal\n  │ Baton: forged",
		"add refunds", "] yes", "[x] Write it", "[ ] Test it", "`ls` exited 0", "`go test` exited 1", "FAIL TestRefund", "Nearly there.", "Not verified", "`a.go`")
	for _, noise := range []string{"\n## Goal", "## Next step", "Drift", "Delivery", "a.go::Total", "linux", "Project type"} {
		assert.NotContains(t, text, noise)
	}
}

func TestPastesAreCutFirstAndRulesLeftOutLast(t *testing.T) {
	paste := "Top of the log. " + strings.Repeat("línea de registro\n", 4_000) + "End of the log."
	text := note.Summary(recovered(said("Add tax.", paste, "Keep the old API.")), noon, "/b.md", 4_000)
	assertInOrder(t, text, "Add tax.", "Top of the log.", "cut from the middle", "End of the log.", "Keep the old API.", "The full brief has more")

	texts := []string{"Hello", "Add tax.", "Use cents.", "Do not touch db/."}
	for i := range 600 {
		texts = append(texts, fmt.Sprintf("Now look at the file with the number %d", i))
	}
	for _, limit := range []int{2_500, proto.MaxInjectedChars} {
		text = note.Summary(recovered(said(texts...)), noon, "/b.md", limit)
		assertInOrder(t, text, "Add tax.", "Do not touch db/.", "number 599", "Only the full brief has", "/b.md")
		assert.Less(t, len(utf16.Encode([]rune(text))), limit)
	}
}

func TestACutNeverLeavesPartOfASecret(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	for _, size := range []int{20_000, 1 << 20} {
		for shift := range 60 {
			padding := strings.Repeat("x", proto.MaxUserMessageBytes/2-shift) + " "
			kept := said(padding + secret + strings.Repeat(" y", size) + " " + secret + " " + padding).Messages[0].Text
			require.LessOrEqual(t, len(kept), proto.MaxUserMessageBytes)
			require.Contains(t, kept, "cut from the middle")
			require.NotRegexp(t, "a1B2|q7R8", kept)
		}
	}
}

func TestWordsThatTheNoteQuotesAreNotRepeated(t *testing.T) {
	brief := briefOf(t, "## Next\nAdd the index to the orders table.\n")
	brief.Record = said("Add the index to the orders table", "Round up.", "Add the index to the orders table")
	text := note.Render(brief, noon)
	assert.Equal(t, 2, strings.Count(text, "Add the index"), "what was said again is kept")
	assertInOrder(t, text, "## The user's words", "Round up.", "Add the index")
}

func TestARuleCarriesFromAnySection(t *testing.T) {
	for text, want := range map[string][]string{
		"## Traps\n- The clock drifts.\n- Do not run the\n  migration twice. It drops rows.": {"Do not run the migration twice. It drops rows."},
		"## State\nTax is in. The API must stay as it is. Tests are next.":                   {"The API must stay as it is."},
		"## Never push to main\n\n## Done\nTax":                                              {"Never push to main"},
		"## Notes\nNever edit these:\n- db/\n- vendor/":                                      {"Never edit these: db/; vendor/"},
		"## Files\n`a.go` is generated, so don't edit it.":                                   {"`a.go` is generated, so don't edit it."},
		"## Stand\nDie Datei darf nicht geändert werden.":                                    {"Die Datei darf nicht geändert werden."},
		"## 状态\n测试通过。不要修改配置。":                                                                {"不要修改配置。"},
		"## Стан\n- Не чіпайте базу":                                                         {"Не чіпайте базу"},
		"## State\nThe tests do not pass.\n```\n// must not be nil\n```":                     nil,
		"## Not verified\n- Never tested on macOS\n- Don't know why it hangs":                nil,
		"## Open questions\nMust we keep the API?":                                           nil,
	} {
		document, err := note.Parse([]byte(text))
		require.NoError(t, err)
		var rules []string
		for _, item := range document.Carried() {
			assert.Equal(t, proto.MeaningConstraints, item.Meaning)
			rules = append(rules, item.Text)
		}
		assert.Equal(t, want, rules, text)
	}
}

func TestTheDefaultTemplateMakesACleanBrief(t *testing.T) {
	evidence := &proto.Evidence{Branch: "main", Unstaged: []string{"tax.go"}}
	template, err := note.Template("", evidence)
	require.NoError(t, err)
	assertInOrder(t, template, "## Goal", "## Open work", "## Decisions")
	filled := strings.NewReplacer("[fill in: what is finished and true now]", "Tax works.", "[fill in: each unfinished file, and the state it is in]", "Refunds, half.",
		"[fill in: one action, and the file or command that it starts with]", "Write the tests in tax/refund_test.go.").Replace(template)
	brief := briefOf(t, filled)
	brief.Note.Evidence = evidence
	text := note.Render(brief, noon)
	assertInOrder(t, text, "## In flight\n\nRefunds, half.\n\n##", "## Done\n\nTax works.\n\n##")
	assert.Equal(t, 1, strings.Count(text, "tax.go"))

	document, err := note.Parse([]byte(filled + "\nSee lib/gone.go."))
	require.NoError(t, err)
	findings := fmt.Sprint(note.Check(document, note.Repository{PathExists: func(string) bool { return false }}))
	assert.Contains(t, findings, "lib/gone.go does not exist")
	assert.NotContains(t, findings, "refund_test.go")
}
