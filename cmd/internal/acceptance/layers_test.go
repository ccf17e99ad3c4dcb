package acceptance_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients"
)

const (
	module     = "github.com/baton/baton/"
	moduleRoot = "../../.."
)

// layers go from the top down. A package belongs to the longest prefix that it has.
var layers = [][]string{
	{"cmd/baton"},
	{"cmd/internal"},
	{"broker"},
	{"broker/internal"},
	{"proto/client"},
	{"worktree/land"},
	{"worktree/internal"},
	{"worktree/saved"},
	{"claims/symbols", "worktree/git"},
	{"claims", "inbox", "worktree"},
	{"proto/project", "proto/note"},
	{"proto"},
	{"proto/display"},
}

var (
	tables = []string{"claims", "inbox", "worktree"}
	impure = []string{"os", "net", "io/fs", "sync", "syscall", "context", "log", "math/rand", "crypto/rand"}
)

func under(path, prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") }

func layerOf(pkg string) int {
	layer, longest := -1, 0
	for i, prefixes := range layers {
		for _, prefix := range prefixes {
			if under(pkg, prefix) && len(prefix) > longest {
				layer, longest = i, len(prefix)
			}
		}
	}
	return layer
}

// objection says why a package may not import a path, or is empty.
func objection(pkg, imported string) string {
	own, internal := strings.CutPrefix(imported, module)
	first, _, _ := strings.Cut(imported, "/")
	pure := slices.Contains(tables, pkg) || pkg == "broker/internal/state"
	switch {
	case layerOf(pkg) < 0:
		return "it is in no layer"
	case pkg == "proto" && !internal && strings.Contains(first, "."):
		return "proto uses the standard library only"
	case pure && slices.ContainsFunc(impure, func(p string) bool { return under(imported, p) }),
		pure && internal && !slices.Contains([]string{"proto", "proto/note", "proto/display"}, own) && !slices.Contains(tables, own):
		return "it must stay pure"
	case internal && layerOf(own) < layerOf(pkg):
		return "imports point down"
	case slices.Contains(tables, pkg) && slices.Contains(tables, own):
		return "no table imports another"
	}
	return ""
}

func eachSourceFile(t *testing.T, visit func(pkg, path string, file *ast.File)) {
	files := 0
	require.NoError(t, filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		files++
		pkg, _ := filepath.Rel(moduleRoot, filepath.Dir(path))
		visit(pkg, path, file)
		return nil
	}))
	require.Greater(t, files, 100)
}

func TestImportsPointDown(t *testing.T) {
	eachSourceFile(t, func(pkg, path string, file *ast.File) {
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			assert.Empty(t, objection(pkg, imported), "%s imports %s", path, imported)
		}
	})
}

func TestAWrongImportIsCaught(t *testing.T) {
	for pkg, imported := range map[string]string{
		"proto/client":          module + "broker",
		"broker":                module + "cmd/internal/cli",
		"broker/internal/state": module + "worktree/git",
		"claims":                module + "inbox",
		"inbox":                 "os/exec",
		"proto":                 "github.com/google/uuid",
		"util":                  "fmt",
	} {
		assert.NotEmpty(t, objection(pkg, imported), "%s imports %s", pkg, imported)
	}
}

// mayNameClients are help texts and examples, the benchmark's input, and notes as other tools write them.
var mayNameClients = []string{"cmd/internal/clients", "cmd/internal/bench", "cmd/internal/e2e", "proto/note", "worktree/git/note.go"}

// namedClient finds a client in a file's names, imports and strings, apart from those of a command's help.
func namedClient(file *ast.File) (found string) {
	ast.Inspect(file, func(node ast.Node) bool {
		text := ""
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			key, _ := node.Key.(*ast.Ident)
			return key == nil || !slices.Contains([]string{"Short", "Long", "Example"}, key.Name)
		case *ast.Field:
			node.Tag = nil // the help of an MCP tool
		case *ast.Ident:
			text = node.Name
		case *ast.BasicLit:
			text = node.Value
		}
		for _, kind := range clients.Kinds() {
			// A short name counts only as a word of its own.
			lower := strings.ToLower(text)
			if len(kind) > 2 && strings.Contains(lower, string(kind)) || slices.Contains(strings.FieldsFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) }), string(kind)) {
				found = text
			}
		}
		return true
	})
	return found
}

func TestOnlyItsOwnFolderNamesAClient(t *testing.T) {
	named := 0
	eachSourceFile(t, func(_, path string, file *ast.File) {
		path, _ = filepath.Rel(moduleRoot, path)
		if found := namedClient(file); found != "" {
			named++
			assert.True(t, slices.ContainsFunc(mayNameClients, func(prefix string) bool { return under(path, prefix) }), "%s has %s", path, found)
		}
	})
	assert.Greater(t, named, len(clients.Kinds()))
}
