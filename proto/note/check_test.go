package note_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

const (
	sound = "## Next step\nAdd the index in db/schema.sql.\n## Not verified\nNothing.\n"
	// noise is made up, and joined to a prefix at run time so that no scanner takes it for a key.
	noise = "q7Zk2Lm9Xw4Rt6Yb1Nc8Vd3Hs5Jf0GpAe2Ui"
)

func repository() note.Repository {
	return note.Repository{
		PathExists:   func(path string) bool { return strings.HasPrefix(path, "db/") },
		CommitExists: func(id string) bool { return id == "a1b2c3d" },
		Changed:      []string{"db/schema.sql"},
	}
}

func TestEachWarningHasANoteThatTripsItAndANearMiss(t *testing.T) {
	for _, c := range []struct {
		rule        proto.Rule
		line        int
		trips, miss string
	}{
		{"conversation_reference", 6, sound + "## State\nAs discussed, it is slow.", sound + "## State\nIt is slow above 5 rows; see docs."},
		{"missing_path", 6, sound + "## Files\n`src/gone.go:12`", sound + "## Files\nand/or, React/Next.js, a.io/x.html, src/*.go\nCreate src/new.go"},
		{"missing_commit", 6, sound + "## Done\nIn 9f8e7d6.", sound + "## Done\nIn a1b2c3d: 1234567 rows defaced, #ff00aa11, 550e8400-e29b, ed25519."},
		{"missing_commit", 6, sound + "## Done\nCommit deadbeef.", sound + "## Done\nThe marker is deadbeef."},
		{"unmentioned_file", 1, strings.Replace(sound, "db/schema.sql", "`Orders`", 1), strings.Replace(sound, "schema.sql", "", 1)},
		{note.RuleNoNextStep, 1, "## Next\nNone\n## Not verified\ndb/schema.sql", "## Open work\nTest it.\n## Not verified\ndb/schema.sql"},
		{"vague_next_step", 1, "Next: Continue the refactor.\nNot verified: db/schema.sql", "Next: Continue the refactor in cart.go.\nNot verified: db/schema.sql"},
		{"transcript", 6, sound + "## Log\nUser: fix it\nAssistant: sure", sound + "## Log\nUser: postgres\nModel: small"},
		{"memoir", 6, sound + "## Notes\nFirst I read it. Then I tried a lock. Finally I fixed it.", sound + "## Worklog\nFirst I read it. Then I tried a lock. Finally I fixed it."},
		{"decision_without_reason", 7, sound + "## Decisions\n- Use Go because it is there.\n- Use Postgres.", sound + "## Decisions\n- Use Postgres: we need joins."},
		{"no_not_verified", 1, "Next: index db/schema.sql", "Next: index db/schema.sql\nUntested: the migration"},
		{"figure_without_command", 6, sound + "## State\n42 tests pass.", sound + "## State\n42 tests pass (`go test ./...`)."},
		{"credential", 6, sound + "## Login\npassword: hunter2abc", sound + "## Login\npassword: in the vault"},
	} {
		t.Run(string(c.rule), func(t *testing.T) {
			findings := note.Check(parse(t, c.trips), repository())
			require.Len(t, findings, 1)
			assert.Equal(t, c.rule, findings[0].Rule)
			assert.Equal(t, c.line, findings[0].Line)
			assert.NoError(t, note.Refusal(findings, false))
			refusal := proto.AsError(note.Refusal(findings, true))
			assert.Equal(t, proto.CodeInvalid, refusal.Code)
			assert.Contains(t, refusal.Message, fmt.Sprintf("line %d: %s", c.line, findings[0].Message))
			assert.NotEmpty(t, refusal.Hint)
			assert.Empty(t, note.Check(parse(t, c.miss), repository()))
		})
	}
}

func TestNotesWithoutContentAreRefused(t *testing.T) {
	for text, rule := range map[string]proto.Rule{
		"":                                   "empty",
		" \n\t\n":                            "empty",
		"# Handoff\n":                        "empty",
		"{}":                                 "empty",
		"## Goal\n\n## Next steps\n- \n":     "unfilled_template",
		"## Goal\n<the goal>\n## Next\nTODO": "unfilled_template",
		`{"goal": "", "next_step": "..."}`:   "unfilled_template",
		"# Handoff: [task]\n**Date:** YYYY-MM-DD\n## Files\n| File | Role |\n|-|-|\n| [path] | [role] |\n## Next\n1. {{step}}\n<!-- say more -->": "unfilled_template",
	} {
		findings := note.Check(parse(t, text), note.Repository{})
		require.Len(t, findings, 1, text)
		assert.Equal(t, rule, findings[0].Rule, text)
		assert.Error(t, note.Refusal(findings, false))
	}
	for _, text := range []string{
		"ok", "Done.", "DONE", "All done", "WIP", "# Fix the login redirect loop", "# Fix login", "## Next\nNone", "## Goal\n[goal]\n## Done\nThe cart.", "[WIP] cart", "完成",
	} {
		assert.NoError(t, note.Refusal(note.Check(parse(t, text), note.Repository{}), false), text)
	}
}

func TestCredentialsAreRefusedAndNeverQuoted(t *testing.T) {
	for _, secret := range []string{
		"ghp_" + noise, "sk-ant-api03-" + noise, "sk_live_" + noise, "AKIA" + strings.ToUpper(noise[:16]), "xoxb-12-" + noise,
		"postgres://app:" + noise[:12] + "@db.shop.net/x", "API_KEY=" + noise, "Authorization: Bearer " + noise,
		"AWS_SECRET_ACCESS_KEY=" + noise[:20] + "/" + noise[20:], "eyJ" + noise + ".eyJ" + noise + "." + noise,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + noise,
	} {
		findings := note.Check(parse(t, sound+"```\n"+secret+"\n```\nsee x/"+noise+".txt "+secret), repository())
		err := note.Refusal(findings, false)
		require.Error(t, err, secret)
		assert.Equal(t, 6, findings[0].Line)
		assert.NotContains(t, strings.ToLower(fmt.Sprint(findings, err)), strings.ToLower(noise[:8]))
	}
	for _, harmless := range []string{
		"sk_test_xxxx", "sk_test_" + strings.Repeat("x", 24), "ghp_" + strings.Repeat("X", 36), "AKIAIOSFODNN7EXAMPLE", "API_KEY=your-key-here",
		"postgres://postgres:postgres@localhost/x", "TOKEN=${GITHUB_TOKEN}", "task-runner-configuration-for-the-whole-project",
		"token: src/auth/token2.go", "-----BEGIN PRIVATE" + " KEY----- starts the file", "secret: shop-prod-db-credentials-2026", "token = getAccessTokenForOAuth2User",
	} {
		assert.NoError(t, note.Refusal(note.Check(parse(t, sound+harmless), repository()), false), harmless)
	}
}

func TestCommitLookupsAreBounded(t *testing.T) {
	text := sound
	for i := range 500 {
		text += fmt.Sprintf("abc%04d abc%04d\n", i, i)
	}
	asked := map[string]int{}
	note.Check(parse(t, text), note.Repository{CommitExists: func(id string) bool { asked[id]++; return true }})
	assert.Len(t, asked, 32)
	assert.Equal(t, 1, asked["abc0000"])
}

func TestTemplatesAreRefusedUntilSomethingIsFilledIn(t *testing.T) {
	require.Len(t, note.Formats(), 5)
	for _, format := range append(note.Formats(), "") {
		for _, evidence := range []*proto.Evidence{nil, {}, fullEvidence()} {
			template, err := note.Template(format, evidence)
			require.NoError(t, err)
			doc := parse(t, template)
			assert.Empty(t, doc.NextStep)
			assert.Empty(t, doc.Carried())
			assert.ErrorContains(t, note.Refusal(note.Check(doc, repository()), false), "unfilled template")
			if evidence != nil && evidence.Branch != "" {
				assert.Contains(t, template, "`cart`")
				assert.Contains(t, template, "`db/schema.sql`")
			}
			steps := 0
			rows := strings.Split(template, "\n")
			for i, row := range rows {
				if strings.HasPrefix(row, "[fill in") {
					filled := parse(t, strings.Join(rows[:i], "\n")+"\nAdd it.\n"+strings.Join(rows[i+1:], "\n"))
					assert.NoError(t, note.Refusal(note.Check(filled, repository()), false))
					steps += strings.Count(filled.NextStep, "Add it.")
				}
			}
			assert.Positive(t, steps, format)
		}
	}
	_, err := note.Template("nope", nil)
	assert.Contains(t, proto.AsError(err).Hint, "aura")
}
