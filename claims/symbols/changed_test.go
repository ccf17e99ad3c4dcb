package symbols_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/claims/symbols"
)

func TestChanged(t *testing.T) {
	for _, c := range []struct{ edit, path, from, to, want string }{
		{"a method", "cart.go", "c.items, item", "c.items, item, item", "Cart.Add"},
		{"a doc comment", "cart.go", "Add appends", "Add grows", "Cart.Add"},
		{"a field", "cart.go", "items []T", "items []T; n int", "Cart"},
		{"an import", "cart.go", `import "fmt"`, "import \"fmt\"\nimport \"os\"", ""},
		{"a rename", "cart.go", ") Add(", ") Push(", "Cart.Add Cart.Push"},
		{"a blank line in a string", "cart.go", "one\n", "one\n\n", "Banner"},
		{"a new interface method", "cart.go", "\t\tPut()", "\t\tDrop()\n\n\t\tPut()", "Store.Drop"},
		{"a shared declaration", "cart.go", "1, 2, 3", "1, 5, 3", "high low"},
		{"one of two of a name", "cart.go", "func init() {}\n", "", "init"},
		{"a nested function", "cart.py", "return x", "return -x", "Cart.add.check"},
		{"indentation", "cart.py", "\n        check(item)", "\n            check(item)", "Cart.add Cart.add.check"},
		{"a decorator", "cart.py", "@property", "@cached", "Cart.total"},
		{"a comment above a method", "cart.py", "About total", "The sum", "Cart.total"},
		{"a comment after a class", "cart.py", "About fallback", "Unused", "fallback"},
		{"a field", "cart.py", "size = 3", "size = 4", "Cart"},
		{"a new last method", "cart.py", "return 1\n", "return 1\n\n    # New.\n    def clear(self):\n        pass\n", "Cart.clear"},
		{"a new first method", "cart.py", "    # About add", "    def clear(self): pass\n\n    # About add", "Cart.clear"},
		{"a removed method", "cart.js", "  onClick = () => <b>é</b>;\n", "", "Cart.onClick"},
		{"a new method in an object", "cart.js", "  load() {},\n", "  load() {},\n  drop() {},\n", "api.drop"},
		{"a method with no usable name", "cart.js", `name"() {}`, `name"() { 1 }`, "api"},
		{"a lost export", "cart.js", "export const api", "const api", "api"},
		{"an overload", "cart.ts", "items: T[]): void", "items: Set<T>): void", "Cart.add"},
		{"a method's decorator", "cart.ts", "@log()", "@trace()", "Cart.add"},
		{"a class's decorator", "cart.ts", "@Injectable()", "@Component()", "Cart"},
		{"a renamed interface", "cart.ts", "interface Store", "interface Shelf", "Shelf Shelf.get Store Store.get"},
		{"a handler", "cart.tsx", "!open", "true", "List.toggle"},
		{"markup", "cart.tsx", "é", "e", "List"},
		{"an attribute", "cart.rs", "#[inline]", "#[cold]", "Cart.add"},
		{"an impl's bounds", "cart.rs", "T: Clone", "T: Copy", "Cart"},
		{"the file's own doc", "cart.rs", "The shop", "A shop", ""},
		{"a first nested function", "cart.rs", "fn adds() {}", "fn adds() {\n        fn inner() {}\n    }", "tests.adds.inner"},
		{"a new overload", "Cart.java", "    public Cart() {}\n", "    public Cart() {}\n\n    Cart(int n) {}\n", "Cart.Cart"},
		{"a new method on the same line", "Cart.java", "get(); }", "get(); void put(); }", "Cart.Store.put"},
	} {
		t.Run(c.path+"/"+c.edit, func(t *testing.T) {
			before := sample(t, c.path)
			require.Equal(t, 1, strings.Count(string(before), c.from))
			after := []byte(strings.Replace(string(before), c.from, c.to, 1))
			for _, pair := range [][2][]byte{{before, after}, {after, before}, {asWindowsSavesIt(before), after}} {
				names, err := symbols.Changed(c.path, pair[0], pair[1])
				require.NoError(t, err)
				assert.Equal(t, c.want, strings.Join(names, " "))
			}
		})
	}
}

func TestChangedWholeFiles(t *testing.T) {
	file := []byte("package a\n\nfunc B() {\n}\n\nfunc A() {}\n")
	for _, c := range []struct {
		edit          string
		before, after []byte
		want          []string
	}{
		{"created", nil, file, []string{"A", "B"}},
		{"deleted", file, nil, []string{"A", "B"}},
		{"emptied", file, []byte("\n"), []string{"A", "B"}},
		{"saved on Windows", file, asWindowsSavesIt(file), nil},
		{"reordered", file, []byte("package a\nfunc A() {}\nfunc B() {\n}"), nil},
	} {
		names, err := symbols.Changed("a.go", c.before, c.after)
		require.NoError(t, err)
		assert.Equal(t, c.want, names, c.edit)
	}
}
