package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

func scratch(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

// spell lists an edit's files, and then its trees with a leading @, relative to dir.
func spell(dir string, edit proto.EditRequest) string {
	var words []string
	for _, change := range edit.Changes {
		words = append(words, strings.TrimPrefix(change.Path, dir+"/"))
	}
	for _, tree := range edit.Trees {
		words = append(words, "@"+strings.TrimPrefix(strings.TrimPrefix(tree, dir), "/"))
	}
	return strings.Join(words, " ")
}

func TestCapturedEdits(t *testing.T) {
	for file, want := range map[string]string{
		"claude/PreToolUse.Edit":            "src/cart.go",
		"claude/PreToolUse.NotebookEdit":    "nb.ipynb",
		"claude/PreToolUse.Write.subagent":  "sub.go",
		"claude/PreToolUse.Bash":            "",
		"codex/PreToolUse.apply_patch":      "src/new.go src/basket.go src/cart.go",
		"codex/PreToolUse.Bash.apply_patch": "viashell",
		"gemini/BeforeTool.replace":         "src/cart.go",
		"gemini/BeforeTool.write_file":      "src/new.go",
	} {
		payload, err := os.ReadFile(filepath.Join("testdata", file+".json"))
		require.NoError(t, err)
		e, err := adapter.ParseEvent(payload)
		require.NoError(t, err)
		client := clients.Find(proto.ClientKind(filepath.Dir(file)))
		assert.Equal(t, adapter.BeforeTool, client.Interpret(e).Moment, file)
		assert.Equal(t, want, spell(e.Dir, client.Read(t.Context(), e).EditRequest), file)
	}
}

func TestContextUse(t *testing.T) {
	const (
		reply  = `{"type":"assistant","message":{"usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300}}}` + "\n"
		count  = `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":9},"last_token_usage":{"input_tokens":4},"model_context_window":100}}}` + "\n"
		record = `{"type":"token_usage_record","payload":{"usage":{"input_tokens":5}}}` + "\n"
	)
	for name, c := range map[string]struct {
		kind           proto.ClientKind
		transcript     string
		tokens, window int
	}{
		"cached tokens count":   {claude.Kind, reply + `{"type":"user"}` + "\n", 321, 0},
		"a half-written line":   {claude.Kind, reply + reply[:60], 321, 0},
		"an API error":          {claude.Kind, reply + `{"type":"assistant","message":{"usage":{"input_tokens":0}}}`, 321, 0},
		"after a compaction":    {claude.Kind, reply + `{"type":"system","compactMetadata":{"postTokens":7}}`, 7, 0},
		"behind a large result": {claude.Kind, reply + `{"type":"user","x":"` + strings.Repeat("x", 300<<10) + `"}`, 321, 0},
		"beyond the tail":       {claude.Kind, reply + strings.Repeat("x", 5<<20), 0, 0},
		"the last, not the sum": {codex.Kind, record + count, 4, 100},
		"a newer record":        {codex.Kind, count + record, 5, 100},
		"gemini":                {gemini.Kind, `{"type":"gemini","tokens":{"input":8}}` + "\r\n" + `{"$set":{}}`, 8, 0},
		"another's format":      {gemini.Kind, reply, 0, 0},
	} {
		want := proto.ContextUse{Tokens: c.tokens, Window: c.window, Source: string(c.kind) + " transcript"}
		if c.tokens == 0 {
			want.Source = "unavailable"
		}
		assert.Equal(t, want, clients.ContextUse(c.kind, filepath.Join(scratch(t, map[string]string{"t": c.transcript}), "t")), name)
	}
	assert.Equal(t, "unavailable", clients.ContextUse(claude.Kind, t.TempDir()).Source)
	assert.Equal(t, "unavailable", clients.ContextUse(claude.Kind, "").Source)
}

func FuzzPayload(f *testing.F) {
	captured, err := filepath.Glob("testdata/*/*.json")
	require.NoError(f, err)
	for _, file := range captured {
		payload, err := os.ReadFile(file)
		require.NoError(f, err)
		f.Add(payload, `for f in {a,b}; do sed -i "s/$f/x/" $f >> log; done; git -C .. mv a b`)
	}
	dir := scratch(f, map[string]string{"a": "x\n", "src/cart.go": "package cart\n\nconst Max = 1\n"})
	f.Fuzz(func(t *testing.T, payload []byte, command string) {
		if strings.Contains(string(payload)+command, "/*") || strings.Contains(string(payload)+command, "find") {
			t.Skip("a glob or a search that may walk the whole disk")
		}
		edits := []proto.EditRequest{shell.Read(t.Context(), dir, command).EditRequest, {Changes: shell.Patch(dir, command)}}
		for _, client := range clients.All() {
			client.ContextUse(payload)
			if e, err := adapter.ParseEvent(payload); err == nil {
				e.Dir = dir
				edits = append(edits, client.Read(t.Context(), e).EditRequest)
			}
		}
		for _, edit := range edits {
			for _, request := range claims.SplitEdit(edit) {
				require.LessOrEqual(t, len(request.Changes), proto.MaxZonesPerAsk)
				for _, change := range request.Changes {
					require.True(t, filepath.IsAbs(change.Path), change.Path)
				}
			}
		}
	})
}
