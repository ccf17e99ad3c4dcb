package symbols_test

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
)

// sample reads a file of testdata, or skips the test if this build cannot outline it.
func sample(t *testing.T, path string) []byte {
	if filepath.Ext(path) == ".go" {
		path += ".txt"
	} else if !symbols.TreeSitter {
		t.Skip("needs cgo")
	}
	content, err := os.ReadFile(filepath.Join("testdata", path))
	require.NoError(t, err)
	return content
}

func asWindowsSavesIt(content []byte) []byte {
	return append([]byte("\ufeff"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))...)
}

// Each line of an outline is a name, then how its text starts and ends.
var outlines = map[string]string{
	"cart.go": `
		Cart | // Cart holds | []T }
		Cart.Add | // Add appends | item) }
		Cart.String | func (Cart | }
		Store | // Store keeps | }
		Store.Get | // Get finds | error
		Store.Put | Put() | // trailing
		ID | ID = | string
		Banner | const Banner | two` + "`" + `
		low | var low | 3
		high | var low | 3
		init | func init | {}
		init | func init | low++ }`,
	"cart.py": `
		LIMIT | LIMIT | # trailing
		Pair | type Pair | T]
		Cart | # About carts | return 1
		Cart.add | # About add | check(item)
		Cart.add.check | def check | return x
		Cart.total | # About total | return 0
		Cart.total | @total.setter | ...
		Cart.Line | class Line | return 1
		Cart.Line.price | def price | return 1
		fallback | # About fallback | pass
		home | def home | "C:"`,
	"cart.js": `
		Cart | /** About carts | }
		Cart.add | // About add | }
		Cart.add.check | const check | local;
		Cart.[Symbol.iterator] | @bound | {}
		Cart.#total | get | 0; }
		Cart.onClick | onClick | </b>;
		api | export const | };
		api.load | load | {}
		api.save | "save" | {}
		low | low | 1
		high | high | 2;
		ids | function* | // trailing
		Cart.clear | Cart.prototype | {};
		make | module.exports | Cart();
		default | export default | {}`,
	"cart.ts": `
		Cart | /** About carts | }
		Cart.constructor | constructor | {}
		Cart.add | add(item: | void;
		Cart.add | add(items: | void;
		Cart.add | // About add | {}
		Cart.total | abstract | number;
		Cart.onClick | onClick | e;
		Store | export interface | }
		Store.get | get | >>;
		Id | export type | };
		Mode | const enum | }
		parse | export function | Id;
		parse | export function | text; }
		gtag | declare | void;
		Shop.Tax | namespace | }
		Shop.Tax.rate | export const | 0.2;`,
	"cart.tsx": `
		Props | type | };
		List | // About the list | });
		List.toggle | const toggle | open);
		Page | export default | }`,
	"cart.rs": `
		Cart | /// About carts | }
		Cart | impl<T: Clone> | }
		Cart.LIMIT | const | 10;
		Cart.add | /// About add | }
		Cart.add.check | fn check | {}
		Cart.type | fn r#type | }
		Cart | impl<'a | }
		Cart.fmt | fn fmt | Ok(()) }
		Priced | trait | }
		Priced.Unit | type | Unit;
		Priced.price | fn price | u32;
		Priced | impl Priced | }
		Priced.price | fn price | { 0 }
		cart | macro_rules! | }
		tests | #[cfg(test)] | }
		tests.adds | #[test] | {}`,
	"Cart.java": `
		Cart | /** About carts | }
		Cart.Cart | public Cart | {}
		Cart.add | /** About add | }
		Cart.add.run | public void run | {}
		Cart.add | void add(T a | {}
		Cart.Line | record | }
		Cart.Line.Line | Line | {}
		Cart.Mode | enum | } }
		Cart.Mode.stops | boolean | HARD; }
		Cart.Store | interface | }
		Cart.Store.get | Cart<?> | ();
		Cart.Audit | @interface | }
		Cart.Audit.value | String | ();`,
}

func TestOutline(t *testing.T) {
	for path, outline := range outlines {
		t.Run(path, func(t *testing.T) {
			clean := sample(t, path)
			want := strings.Split(strings.TrimSpace(outline), "\n")
			for _, content := range [][]byte{clean, asWindowsSavesIt(clean)} {
				got, err := symbols.Outline("src/"+strings.ToUpper(path), content)
				require.NoError(t, err)
				require.Len(t, got, len(want))
				for i, s := range got {
					parts := strings.Split(strings.TrimSpace(want[i]), " | ")
					text := string(content[s.Start:s.End])
					assert.Equal(t, parts[0], s.Name)
					assert.True(t, strings.HasPrefix(text, parts[1]) && strings.HasSuffix(text, parts[2]), "%s is %q", s.Name, text)

					zone, err := claims.Parse(path + "::" + s.Name)
					require.NoError(t, err)
					assert.Equal(t, claims.Symbol(path, s.Name), zone)
				}
			}
		})
	}
}

func TestOutlineSaysWhyItCannot(t *testing.T) {
	withTreeSitter := func(cause string) string {
		if symbols.TreeSitter {
			return cause
		}
		return "without cgo"
	}
	for _, c := range []struct{ path, content, cause string }{
		{"a.rb", "def a; end", "language"},
		{"a.go", "package a\n\nfunc (\n", "syntax error on line"},
		{"a.go", "package a\r\n<<<<<<< HEAD\r\n", "syntax error on line 2"},
		{"a.go", "package a" + strings.Repeat("\n", 4<<20), "4 MiB"},
		{"a.py", "a = 1\n) = (\n", withTreeSitter("syntax error on line 2")},
		{"a.java", "class A {}\n) int (", withTreeSitter("syntax error on line 2")},
		{"a.ts", "\xff\xfec\x00l\x00", withTreeSitter("syntax error")},
		{"a.js", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), withTreeSitter("nested")},
	} {
		_, err := symbols.Outline(c.path, []byte(c.content))
		require.ErrorContains(t, err, c.cause)
		assert.Contains(t, proto.AsError(err).Hint, "whole file", c.path)
	}
}

// Every line that starts a function must lie in a symbol of that name, whose
// text must parse by itself; and a change inside one must name it alone.
func TestOutlineOfNetHTTP(t *testing.T) {
	root, err := exec.Command("go", "list", "-f", "{{.Dir}}", "net/http").Output()
	require.NoError(t, err)
	tree, files, functions := os.DirFS(strings.TrimSpace(string(root))), 0, 0
	require.NoError(t, fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		require.NoError(t, err)
		outline, err := symbols.Outline(path, content)
		require.NoError(t, err)
		files++

		parsed, err := parser.ParseFile(token.NewFileSet(), path, content, parser.SkipObjectResolution)
		require.NoError(t, err)
		edited := false
		for _, decl := range parsed.Decls {
			function, ok := decl.(*ast.FuncDecl)
			if !ok || function.Name.Name == "_" {
				continue
			}
			functions++
			at := int(function.Pos() - parsed.FileStart)
			i := slices.IndexFunc(outline, func(s symbols.Symbol) bool { return s.Start <= at && at < s.End })
			require.GreaterOrEqual(t, i, 0, "%s in %s", function.Name, path)
			s := outline[i]
			receiver, name, isMethod := strings.Cut(s.Name, ".")
			require.Equal(t, function.Recv != nil, isMethod, s.Name)
			if isMethod {
				require.Contains(t, string(content[at:function.Name.Pos()-parsed.FileStart]), receiver)
			} else {
				name = s.Name
			}
			require.Equal(t, function.Name.Name, name)
			_, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+string(content[s.Start:s.End]), parser.SkipObjectResolution)
			require.NoError(t, err, s.Name)

			if !edited && function.Body != nil {
				edited = true
				names, err := symbols.Changed(path, content, slices.Concat(content[:s.End-1], []byte("/**/"), content[s.End-1:]))
				require.NoError(t, err)
				require.Equal(t, []string{s.Name}, names)
			}
		}
		return nil
	}))
	t.Logf("%d files, %d functions", files, functions)
	assert.Greater(t, functions, 1000)
}

func FuzzOutline(f *testing.F) {
	paths := slices.Sorted(maps.Keys(outlines))
	for i, path := range paths {
		content, err := os.ReadFile(filepath.Join("testdata", strings.Replace(path, ".go", ".go.txt", 1)))
		require.NoError(f, err)
		f.Add(uint8(i), content)
	}
	f.Fuzz(func(t *testing.T, language uint8, content []byte) {
		path := paths[int(language)%len(paths)]
		outline, err := symbols.Outline(path, content)
		if err != nil {
			return
		}
		created, err := symbols.Changed(path, nil, content)
		require.NoError(t, err)
		for _, s := range outline {
			require.True(t, 0 <= s.Start && s.Start < s.End && s.End <= len(content), s)
			require.Contains(t, created, s.Name)
		}
	})
}

func TestASyntaxErrorBlursOnlyWhatItTouches(t *testing.T) {
	sources := map[string]string{"a.go": "package a\n\nfunc Odd() { x := := 1 }\n\nfunc Add() { one() }\n\nfunc Total() { two() }\n"}
	if symbols.TreeSitter {
		sources["a.rs"] = "fn Odd(#[a] #[b] x: u8) {}\n\nfn Add() { one() }\n\nfn Total() { two() }\n"
		sources["a.py"] = "def Odd():\n    x = = 1\n\ndef Add():\n    one()\n\ndef Total():\n    two()\n"
	}
	for path, source := range sources {
		changed, err := symbols.Changed(path, []byte(source), []byte(strings.Replace(source, "one()", "uno()", 1)))
		require.NoError(t, err, path)
		assert.Equal(t, []string{"Add"}, changed, path)
		changed, err = symbols.Changed(path, []byte(source), []byte(strings.Replace(source, "x", "y", 1)))
		require.NoError(t, err, path)
		assert.Equal(t, []string{"Odd"}, changed, path)
	}
}
