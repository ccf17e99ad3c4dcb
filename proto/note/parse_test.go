package note_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

func parse(t testing.TB, text string) note.Document {
	t.Helper()
	doc, err := note.Parse([]byte(text))
	require.NoError(t, err)
	return doc
}

func sample(t testing.TB, name string) string {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(raw)
}

// samples maps each sample's name to a phrase of its next step.
func samples(t testing.TB) map[string]string {
	steps := map[string]string{}
	for _, row := range strings.Split(strings.TrimRight(sample(t, "expected.tsv"), "\n"), "\n")[1:] {
		name, step, _ := strings.Cut(row, "\t")
		steps[name] = step
	}
	require.Len(t, steps, 10)
	return steps
}

func asUTF16(order binary.AppendByteOrder, text string) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

func TestSamplesGiveTheirNextStepHoweverTheyAreWritten(t *testing.T) {
	for name, step := range samples(t) {
		text := sample(t, name)
		for variant, text := range map[string]string{
			"as it is":     text,
			"upper case":   strings.ToUpper(text),
			"lower case":   strings.ToLower(text),
			"blank lines":  "\n\n" + strings.ReplaceAll(text, "\n\n", "\n\n\n") + "\n\n",
			"double space": strings.ReplaceAll(text, "\n", "\n\n"),
			"a title":      "# Notes from Tuesday\n\n" + text,
			"end spaces":   strings.ReplaceAll(text, "\n", " \n"),
			"indented":     "    " + strings.ReplaceAll(text, "\n", "\n    "),
			"in a fence":   "````markdown\n" + text + "````\n",
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				doc := parse(t, text)
				assert.Contains(t, strings.ToLower(doc.NextStep), strings.ToLower(step))
				assert.Equal(t, step == "", doc.NextStep == "", doc.NextStep)
				assert.NoError(t, note.Refusal(note.Check(doc, note.Repository{}), false))
				assert.Empty(t, lostWords(doc))
			})
		}
	}
}

func TestEncodingsGiveTheSameDocument(t *testing.T) {
	texts := []string{"## 下一步\n修复一个登录问题\n", "## Наступні кроки\nВиправити вхід\n", "Next: x"}
	for name := range samples(t) {
		texts = append(texts, sample(t, name))
	}
	for _, text := range texts {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		saved := []string{
			"\ufeff" + text, crlf, strings.ReplaceAll(text, "\n", "\r"),
			asUTF16(binary.LittleEndian, "\ufeff"+crlf), asUTF16(binary.BigEndian, "\ufeff"+text),
		}
		for _, raw := range saved {
			assert.Equal(t, parse(t, text), parse(t, raw))
		}
	}
}

func TestBinaryAndOversizeAreRefused(t *testing.T) {
	for _, raw := range []string{
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", "\x7fELF\x02\x01\x01\x00\x00\x00", strings.Repeat("\x00", 64),
		"Next: fix it\x00 now.", "\x00\x01\x00\x02\x00\x03\x00\x04", "\x01\x02\x03\x04abc", "\xff\xfeN\x00\x00\xd8b\x00", "Next: caf\xe9", "\ufeffNext: caf\xe9", asUTF16(binary.LittleEndian, "Next: x"),
	} {
		_, err := note.Parse([]byte(raw))
		assert.True(t, proto.HasCode(err, proto.CodeInvalid), "%q", raw)
		assert.Contains(t, proto.AsError(err).Hint, "UTF-8")
	}
	parse(t, "Next: fix \x1b[31mred\x1b[0m\a")
	parse(t, strings.Repeat("a", proto.MaxNoteBytes))
	_, err := note.Parse([]byte(strings.Repeat("a", proto.MaxNoteBytes+1)))
	assert.True(t, proto.HasCode(err, proto.CodeLimit))
	assert.ErrorContains(t, err, "256 KiB")
}

func TestTitlesOfTheNextStep(t *testing.T) {
	for _, title := range []string{
		"Do these first", "Remaining tasks", "Where to pick up", "To resume", "What's left", "TODO", "Known issues / next steps",
		"3) Suggested next actions (in order)", "🔜 Up next", "For the next session", "What is not done yet",
		"Nächste Schritte", "Offene Punkte", "Prochaines étapes", "Reste à faire", "Proximos pasos", "Próximos passos",
		"Наступні кроки", "Что дальше", "三、下一步计划", "待办事项", "次にやること", "残タスク", "다음 단계", "남은 작업",
		"Was zuerst zu tun ist", "Ce qui reste ouvert", "À faire en premier", "Qué hacer ahora", "Cómo seguir", "Lo que queda",
		"С чего начать", "残っている作業", "먼저 할 것",
	} {
		for _, shape := range []string{"## %\n", "**%**\n", "%\n--------\n", "======\n%\n======\n"} {
			text := "# Shop\n\n" + strings.Replace(shape, "%", "Done", 1) + "The cart.\n\n" +
				strings.Replace(shape, "%", title, 1) + "Add the index.\n\n" + strings.Replace(shape, "%", "Gotchas", 1) + "It is slow.\n"
			assert.Equal(t, "Add the index.", parse(t, text).NextStep, text)
		}
	}
}

func TestShapesOfTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"## Next: add the index\n## Done\nx":                                        "add the index",
		"## Done\nx\n## Next step is adding the orders index":                       "Next step is adding the orders index",
		"## Next\n```\nmake index\n```":                                             "```\nmake index\n```",
		"## Next\nAdd it\n---\n## Done\nx":                                          "Add it",
		"## Next\n### Fix the tests\n**Files:** a.go\n## Done\nx":                   "### Fix the tests\n**Files:** a.go",
		"## Status\nFine.\n### Next steps\nAdd it\n### Other\ny":                    "Add it",
		"## Done\n```\nunclosed\n## Next\nAdd it":                                   "Add it",
		"## Next\n1. ~~Old~~ done\n   detail\n2. New":                               "2. New",
		"## Next\n- ~~Use Redis~~ use the table":                                    "- ~~Use Redis~~ use the table",
		"## Next\nNone.\n## Open items\n- Add it":                                   "- Add it",
		"## Next\nNone of the tests pass; fix a.go":                                 "None of the tests pass; fix a.go",
		"## Next\nNothing, but check the deploy":                                    "Nothing, but check the deploy",
		"## Next.js set-up\nVersion 15.\n## Next\nAdd it":                           "Add it",
		"# Next session\nDate: today\n## Done\nx\n## Remaining\nAdd it":             "Add it",
		"# Next session\nAdd it\n## Completed in v2\nx":                             "Add it",
		"# Next session plan: the shop\n## Status\nx\n## Next\nAdd it":              "Add it",
		"Done: the cart. Next: add it":                                              "add it",
		"NEXT STEPS\n- Add it\n\nENVIRONMENT\nLinux":                                "- Add it",
		"Next\n~~~~~~\nAdd it\n\nDone\n~~~~~~\nx":                                   "Add it",
		"╔══════╗\n║ NEXT ║\n╚══════╝\nAdd it":                                      "Add it",
		"| Key | Value |\n|---|---|\n| Next step | Add it |\n| Owner | me |":        "Add it",
		"> **Next:** add it":                                                        "add it",
		"下一步：添加索引":                                                                  "添加索引",
		"<handoff><goal>Ship</goal><nextStep>Add it</nextStep></handoff>":           "Add it",
		"---\nstatus: complete\nnext_action: Add it\n---\n# Shop":                   "Add it",
		`{"goal": "Ship", "next_step": "Add it\n\ud83d\ude80"}`:                     "Add it\n🚀",
		`{"handoff": {"nextSteps": ["Add it", "Test it"]}}`:                         "- Add it\n- Test it",
		"goal: Ship\nnext_step: |\n  Add it\n  # now\ndone:\n  - x":                 "Add it\n# now",
		"next: fix issue #12":                                                       "fix issue #12",
		"The cart works. The next step is to add it.\n\nThanks.":                    "",
		"## Status\n- [x] Cart\n- [ ] Index":                                        "- [ ] Index",
		"## Next\n- [x] a\n- ~~b~~":                                                 "",
		"## Next\n_Nothing queued._ It all shipped.":                                "",
		"## Next\n[describe the next step]":                                         "",
		"## Next (done)\nOld\n## Next — DONE\nOlder\n## TODO\nAdd it":               "Add it",
		"## Next\nComplete: the form":                                               "Complete: the form",
		"## Offen\n1. ~~Alt~~ ist umgesetzt\n2. Neu":                                "2. Neu",
		"## Files to read next time\n- a.go\n## TODO\nAdd it":                       "Add it",
		"## Steps to release\nTag it\n## Steps to reproduce\nClick":                 "Tag it",
		"## Where we left off\nOn main.\n## Remaining\nAdd it":                      "Add it\n\nOn main.",
		"## Status\n- [ ] Add the\n  index\n- [x] Cart\n  and tax":                  "- [ ] Add the\n  index",
		"Ya compila. Falta probarlo:\n\n```\nmake\n\nls\n```\n\nFin.":               "",
		"| Part | To do |\n|---|---|\n| Cart | done |\n| Tax | TODO |":              "| Tax | TODO |",
		"Falta el índice en la copia antigua.":                                      "",
		"## Pending, not committed\na.go\n## Waiting for Ops\nAdd it":               "Add it\n\na.go",
		"## Tax\n- Next: VAT\n## Unfinished: fix these first\nAdd it":               "Add it\n\nVAT",
		"##\u00a0Next\n-\u00a0[x]\u00a0a\n-\u00a0Add 5\u00a0kB":                     "- Add 5\u00a0kB",
		"## Done\nx\n\x1b[1;32m## Next\x1b[0m\nAdd it":                              "Add it",
		"--- \nnext_step: Add it \n--- \n# Shop":                                    "Add it",
		"## Next\nTBD":                                                              "",
		"## Next\n<!-- one\nstep -->":                                               "",
		"## Next steps - for the operator\nNone":                                    "",
		"## Workflow\n```\n# Next steps\nNext: no\n```":                             "",
		`{"next_step": null, "done": "x"}`:                                          "",
		"## Nächste Schritte\nKeine.":                                               "",
		"## Next\nNo further action required.\n## How to resume\nRun the server.":   "",
		"## Next\n- [x] a\n## How to resume\nRun the server.\n## Remaining\nAdd it": "Add it\n\nRun the server.",
	} {
		doc := parse(t, text)
		assert.Equal(t, want, doc.NextStep, text)
		assert.Empty(t, lostWords(doc), text)
	}
}

func TestCarriedItemsAreWordForWord(t *testing.T) {
	doc := parse(t, `# Shop
## Goal
Ship "the cart".

All of it.
## Constraints
- Keep the API
  as it is.
  - Even v1.
- ~~No Redis~~
- None of this goes to main.

Do not touch:
- legacy/
- vendor/
## Don't
- change the rounding
## Decisions
| Decision | Why |
|---|---|
| Postgres | joins |
### One queue
Order matters.
## Dead ends
N/A
## Traps
The clock.
## Fix the foreign key constraint on old orders
Later.
`)
	assert.Equal(t, []proto.Carried{
		{Meaning: proto.MeaningGoal, Text: "Ship \"the cart\".\n\nAll of it."},
		{Meaning: proto.MeaningConstraints, Text: "Keep the API\n  as it is.\n  - Even v1."},
		{Meaning: proto.MeaningConstraints, Text: "None of this goes to main."},
		{Meaning: proto.MeaningConstraints, Text: "Do not touch:\n- legacy/\n- vendor/"},
		{Meaning: proto.MeaningConstraints, Text: "Don't: change the rounding"},
		{Meaning: proto.MeaningDecisions, Text: "| Postgres | joins |"},
		{Meaning: proto.MeaningDecisions, Text: "One queue\nOrder matters."},
	}, doc.Carried())
}

func TestRelative(t *testing.T) {
	for text, want := range map[string]string{
		"/w/shop/a.go and `/w/shop/.env`":      "a.go and `.env`",
		"cd /w/shop && ls /w/shop/":            "cd . && ls ./",
		"(/w/shop/app/[id]/x.ts:12)":           "(app/[id]/x.ts:12)",
		"/w/shop-2/a /w/shopping /w/shop.old":  "/w/shop-2/a /w/shopping /w/shop.old",
		"/mnt/w/shop/a file:///w/shop/a":       "/mnt/w/shop/a file:///w/shop/a",
		"/w/shop/../other host:/w/shop/a":      "/w/shop/../other host:/w/shop/a",
		`{"files": "x\n/w/shop/a.go"}`:         `{"files": "x\na.go"}`,
		"修改/w/shop/a.go":                       "修改a.go",
		"see /w/shop/w/shop/a and /w/shop/b.c": "see w/shop/a and b.c",
	} {
		assert.Equal(t, want, note.Relative(text, "/w/shop/"))
	}
	assert.Equal(t, "/etc/hosts", note.Relative("/etc/hosts", ""))
	assert.Equal(t, "/etc/hosts", note.Relative("/etc/hosts", "/"))
}
