package note_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTitlesAreReadByTheirKindsOfWord(t *testing.T) {
	for _, title := range []string{
		"Recommended actions", "Suggested order of work", "Proposed fixes", "Required manual steps", "Owner actions", "Priorities for the week",
		"Work queue", "The way forward", "Where to go from here", "Things to investigate", "Before merging", "What you need to do",
		"Next three concrete steps", "Gotchas and open items", "Questions and follow-ups",
		"Release (not done yet)", "Empfohlene Reihenfolge", "Travaux prévus",
		"Рекомендовані завдання", "Дальнейшая работа", "建议的工作", "开发计划", "推奨タスク", "これからの予定", "권장 작업",
	} {
		text := "# Shop\n## Done\nThe cart.\n## " + title + "\nAn index for orders.\n## Key files\na.go\n"
		assert.Equal(t, "An index for orders.", parse(t, text).NextStep, title)
	}
	for _, title := range []string{
		"Completed roadmap", "Manual fixes applied", "Required environment", "Open source licences", "Recommended setup steps", "Pricing plan", "Possible improvements", "Product roadmap", "Mejoras sugeridas",
		"Future directions", "已完成的计划",
	} {
		assert.Empty(t, parse(t, "# Shop\n## Done\nThe cart.\n## "+title+"\nAn index for orders.\n").NextStep, title)
	}
}

func TestThePlainestCandidateComesFirst(t *testing.T) {
	for text, want := range map[string]string{
		"## Next steps\nTax\n## Do this first\nIndex":                             "Index\n\nTax",
		"## Future ideas\nTax\n## Remaining\nIndex":                               "Index",
		"## Previous next steps\nTax\n## Next steps\nIndex":                       "Index",
		"## 2026-03-01\n### Next\nTax\n## 2026-03-09\n### Next\nIndex":            "Index\n\nTax",
		"## 2026-03-09\n### Next\nIndex\n## 2026-03-01\n### Next\nTax":            "Index\n\nTax",
		"## Next\nIndex\n## Log 2026-03-09\n### Next\nTax":                        "Index\n\nTax",
		"## Start here\n1. Index\n\n**Next action:** tax":                         "1. Index\n\n**Next action:** tax",
		"## Next\n- Cart ✅ done\n- ✅ Done: tax\n- ✅ Complete the index":           "- ✅ Complete the index",
		"## The cart (shipped, with a follow-up)\nIt adds up.":                    "",
		"## To resume\nStart it.\n## Remaining\nIndex":                            "Index\n\nStart it.",
		"## How to pick up\nClone it.\n## Work plan\nIndex":                       "Index\n\nClone it.",
		"## Resume instructions\nClone it.\n## Next steps\nIndex":                 "Index\n\nClone it.",
		"## Changes made (not yet pushed, follow-up)\nCart\n## Open items\nIndex": "Index",
		"## Done and not done\nTax\n## Remaining\nIndex":                          "Index\n\nTax",
		"## Tax engine (the next milestone after this)\nTax\n## Remaining\nIndex": "Index\n\nTax",
		"## Pending\nTax\n## Roadmap (next)\nIndex":                               "Index\n\nTax",
		"## Previous next steps\nTax":                                             "Tax",
		"## Notes for the next agent\nIt is slow.\n## Open tasks\nIndex":          "Index\n\nIt is slow.",
		"## Cart\n- Next: VAT\n## Remaining\nIndex":                               "VAT\n\nIndex",
		"## Status\n- [ ] Index\n## Future work\nTax":                             "- [ ] Index",
		"## Status\nFine. The next step is the index.\n## Open items\nTax":        "Tax",
		"It is new. Your first job is the index.\n## Not started\nTax":            "Tax",
		"## Open, but not part of this work\nTax\n## Remaining\nIndex":            "Index",
		"## Later\nTax\n## Your mission\nIndex":                                   "Index",
	} {
		assert.Equal(t, want, parse(t, text).NextStep, text)
	}
}

func TestMarksShowTheStepAndProseDoesNot(t *testing.T) {
	for text, want := range map[string]string{
		"## On Monday\n1. Add the index\n2. Deploy it":                                "",
		"## Am Montag\n1. Den Index anlegen\n2. Den Export prüfen":                    "",
		"## El lunes\n- Crear el índice\n- Probar la copia":                           "",
		"## 月曜\n- 索引を追加する\n- 画面を確認する":                                                 "",
		"## Status\n- ✅ Cart\n- ⬜ Index":                                              "- ⬜ Index",
		"| Part | State |\n|---|---|\n| Cart | done |\n| Tax | 🚧 half |":              "| Tax | 🚧 half |",
		"## Done\nThe cart.\n## In progress\nThe index, in a.go":                      "",
		"## Done\n- The cart\n- Tax, though VAT still needs\n  a rate\n- Mail":        "",
		"## В понедельник\n- Пересобрать индекс\n- Выгрузить заказы":                  "",
		"The cart works. The index is next, after lunch.":                             "",
		"The button is next to the cart.":                                             "",
		"This file says what is done and what is next.":                               "",
		"- The index is next.\n- The cart works.":                                     "",
		"## Setup\n1. Create a database\n2. Run the server":                           "",
		"## Done\n- Add the index\n- Fix the cart":                                    "",
		"## Health\n- Build: passing\n- Test: passing":                                "",
		"## Shop\n- The cart works\n- Tax works\n- Open orders show":                  "",
		"## Status\nComplete\n## On Monday\n1. Add the index\n2. Deploy it":           "",
		"Nothing is left.\n## On release\n1. Bump the version\n2. Push the tag":       "",
		"## In progress\nThe index\n## Next step\n[one action]":                       "",
		"## In progress\nNothing.":                                                    "",
		"## Next\nNone.\n## Summary\nThe cart is waiting for its first real customer": "",
	} {
		doc := parse(t, text)
		assert.Equal(t, want, doc.NextStep, text)
		assert.Empty(t, lostWords(doc), text)
	}
}

func TestDeferredWorkAndPlaceholdersAreNeverTheStep(t *testing.T) {
	for _, rest := range []string{
		"Future ideas: rewrite it in Rust", "## Future ideas\nRewrite it in Rust", "## Someday\n- [ ] Rewrite it in Rust", "## Backlog\n- Rust",
		"## Next steps (optional)\nRust", "## Summary\nIt works.\n\nPossible future improvements:\n- Rust", "## Next step\nNone.\n## Nice to have\nRust",
		"## Next steps\nNone.\n### Future ideas\n- [ ] Rust", "## Next steps\nFuture ideas: rewrite it in Rust", "## Next steps\n**Later:**\n- Rust\n- Go",
		"## Out of scope\n- [ ] Rust", "## Won't do\n- [ ] Rust", "## Not planned\n- [ ] Rust", "## Possible follow-ups\n- [ ] Rust",
		"## Next step\n(to be filled in)", "Next step: _To be determined by the next session_", "## Next steps\n- (fill in later)",
	} {
		doc := parse(t, "# Shop\n## Done\nThe cart is finished.\n\n"+rest)
		assert.Empty(t, doc.NextStep, rest)
	}
	for _, text := range []string{"## Next steps and future work\nIndex", "## Next step\nIndex\n## Future ideas\nRust", "## Next step\nIndex\nLater: Rust"} {
		assert.Equal(t, "Index", parse(t, text).NextStep, text)
	}
	assert.NotEmpty(t, parse(t, "## Next step\nFix optional fields: they panic").NextStep)
	assert.NotEmpty(t, parse(t, "Next step: to be added to the index are the orders").NextStep)
}
