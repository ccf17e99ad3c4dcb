package note_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

func TestMask(t *testing.T) {
	key := strings.Repeat("aB3x9", 8)
	for text, secret := range map[string]string{
		"use ghp_" + key + ", then push":                      key,
		"sk-ant-api03-" + key:                                 key,
		"AKIA" + "IOSFODNN7EXAMPLE":                           "IOSFODNN7EXAMPLE",
		"postgres://app:PASSWORD@host":                        "PASSWORD",
		"mysql -u root -pS3cretPw9 db":                        "S3cretPw9",
		"postgres://app:pa/ss9word@db/x":                      "ss9word",
		"redis://:p@ss@localhost":                             "p@ss",
		"https://" + key + "@example.com/repo":                key,
		"export STRIPE_SECRET_KEY='opensesame'":               "opensesame",
		`{"password": "opensesame"}`:                          "opensesame",
		"the password is hunter2hunter2.":                     "hunter2hunter2",
		"curl -H 'Authorization: Bearer " + key + "'":         key,
		"curl -s -u me:opensesame https://example.com":        "opensesame",
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + key + "\n": key,
	} {
		masked := note.Mask(text)
		assert.NotContains(t, masked, secret)
		assert.Equal(t, 1, strings.Count(masked, note.Masked), masked)
		assert.Equal(t, masked, note.Mask(masked))
	}
	assert.Equal(t, "redis://:[secret removed]@cache2.example.com/0 now", note.Mask("redis://:hunter2pass@cache2.example.com/0 now"))
	for _, text := range []string{
		"mysql -u root -p db", "Fix the token refresh in src/auth/token2.go", "postgres://app:$PASSWORD@host", "password = readPassword()", "API_KEY=$API_KEY",
		"See http://localhost:8080/users/@me", "Revert 3f2a9c1e3f2a9c1e3f2a9c1e3f2a9c1e3f2a9c1e", "The secret is that it must pass tests",
	} {
		assert.Equal(t, text, note.Mask(text))
	}
}

func TestASummaryKeepsTheNewestItemsAndSaysWhatItLeftOut(t *testing.T) {
	brief := proto.Brief{Agent: "auth", Note: &proto.Note{NextStep: "Go on"}}
	for n := 1; n <= 300; n++ {
		brief.Carried = append(brief.Carried, proto.Carried{ID: proto.CarriedID(fmt.Sprint("c", n)), Meaning: proto.MeaningConstraints, Agent: "auth", Text: fmt.Sprintf("Rule %d holds", n)})
	}
	text := note.Summary(brief, time.Now(), "brief.md", 4_000)
	assert.Contains(t, text, "Rule 300 holds")
	assert.Contains(t, text, fmt.Sprintf("Left out here: %d older items", 300-strings.Count(text, "- [c")))
}
