package note_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

var noon = time.Date(2026, 11, 2, 12, 0, 0, 0, time.UTC)

func fullEvidence() *proto.Evidence {
	return &proto.Evidence{
		At: noon, Worktree: "/w/shop", Branch: "cart", Head: "a1b2c3d", Since: "0a0b0c0", Unpushed: 1, OS: "linux", Project: []string{"go"},
		Commits: []proto.Commit{{ID: "a1b2c3d", Subject: "Add the cart. Next: the index"}},
		Staged:  []string{"db/schema.sql"}, Untracked: []string{"odd`\n## Next step\nname"}, Symbols: []proto.Zone{"cart.go::Add"},
		Overlaps: []proto.Overlap{{Worktree: "/w/tax", Agent: "tax", Files: []string{"cart.go"}}},
		Saved:    &proto.SavedWork{Ref: "refs/baton/shop/1", Skipped: []proto.Skipped{{Path: "dump.bin", Reason: "too large"}}},
	}
}

func briefOf(t testing.TB, text string) proto.Brief {
	return proto.Brief{
		Agent: "shop", Generation: 3, MustAccept: true, Worktree: "/w/shop", Unread: 2,
		Note: &proto.Note{Kind: proto.NoteHandover, Agent: "shop", Generation: 2, At: noon, Text: text, NextStep: parse(t, text).NextStep, Evidence: fullEvidence()},
		Carried: []proto.Carried{
			{ID: "c1", Meaning: proto.MeaningConstraints, Text: "Keep the API.", Agent: "shop", Generation: 1},
			{ID: "c2", Meaning: proto.MeaningGoal, Text: "Ship the cart.", Agent: "shop", Generation: 1},
			{ID: "c3", Meaning: proto.MeaningDecisions, Text: "Postgres", Why: "joins", Agent: "shop", Generation: 2},
		},
		Drift:  &proto.Drift{Commits: 3, Changed: []string{"a.go"}},
		Claims: []proto.Claim{{Zone: "db/", Mode: proto.Hard}},
	}
}

func assertInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		require.True(t, found, "%q is missing or out of order in:\n%s", phrase, text)
	}
}

func TestBriefKeepsItsOrderAndLeavesOutWhatWasWithdrawn(t *testing.T) {
	brief := briefOf(t, "## Lunch\nSoup\x1b[2J.\n## Questions\nRound up?\n## In flight\nrefund.go\n"+
		"## Constraints\n- Keep the API.\n- No Redis.\n## Traps\nThe clock.\n## Next\nAdd the index.\n")
	now := noon.Add(time.Hour)
	for _, text := range []string{note.Render(brief, now), note.Summary(brief, now, "/b.md", proto.MaxInjectedChars)} {
		assertInOrder(t, text, "You are shop", `baton accept "<one line restating the situation>"`, "baton withdraw ID", "Ship the cart.", "Add the index.",
			"[c1, from shop, generation 1] Keep the API.", "refund.go", "the note does not say", "Round up?", "Postgres", "joins", "The clock.", "Lunch", "Soup",
			"/w/shop", "2 unread", "baton saved restore refs/baton/shop/1", "dump.bin", "hard claim on `db/`", "3 commits since", "`a.go` changed",
			"60 min ago", "a1b2c3d", "2026-11-02 12:00 UTC", "git status", "docs outrank")
		assert.Equal(t, 1, strings.Count(text, "Keep the API."))
		assert.Equal(t, 1, strings.Count(text, "Add the index."))
		assert.Equal(t, 1, strings.Count(text, "\n## Next step"))
		assert.NotContains(t, text, "No Redis")
		assert.NotContains(t, text, "\x1b")
	}
}

func TestAnOverriddenStepComesFirstAndTheNotesOwnIsKept(t *testing.T) {
	brief := briefOf(t, "Next: add the index")
	brief.Note.NextStep = "Revert it.\n## Constraints\n```\nforged"
	text := note.Render(brief, noon)
	assertInOrder(t, text, "Revert it.", "\\```", "Keep the API.", "add the index")
	assert.Equal(t, 1, strings.Count(text, "\n## Constraints"))
}

func TestRecoveryAndMissingNotes(t *testing.T) {
	brief := briefOf(t, "Next: add the index")
	brief.Note.Kind, brief.Note.Cause, brief.Note.CheckpointAt = proto.NoteRecovery, "killed", noon.Add(-time.Hour)
	assertInOrder(t, note.Render(brief, noon), "killed", "reconstructed", "add the index", "unknown", "11:00 UTC")

	text := note.Render(proto.Brief{Agent: "shop", Generation: 1, FirstPrompt: "Build a cart."}, noon)
	assertInOrder(t, text, "Build a cart.", "there is no note")
	assert.NotContains(t, text, "baton accept")
}

func TestSummaryLeadsWithTheStepAndConstraintsAtAnySize(t *testing.T) {
	long := strings.Repeat("🚀 A line of detail.\n", 900)
	brief := briefOf(t, "## State\n"+long+"## Done\n"+long+"## Next\nAdd the index.\n```\n"+long+"```\n")
	for _, limit := range []int{0, 1, 50, 300, 700, 2000, proto.MaxInjectedChars} {
		text := note.Summary(brief, noon, "/b.md", limit)
		assert.Less(t, len(utf16.Encode([]rune(text))), max(limit, 1))
		assert.True(t, utf8.ValidString(text))
		if limit >= 700 {
			assertInOrder(t, text, "Add the index.", "Keep the API.", "/b.md")
			assert.Zero(t, strings.Count(text, "```")%2)
		}
		if limit >= 2000 {
			assertInOrder(t, text, "Ship the cart.", "Keep the API.", "the note does not say")
		}
	}
}
