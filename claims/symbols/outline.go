// Package symbols finds the named declarations in a source file, and which of
// them an edit changes. It reads Go with go/parser and, in a build with cgo,
// Python, JavaScript, TypeScript, TSX, Rust and Java with tree-sitter.
//
// It is given a file's content and never opens one. It knows nothing of claims
// or agents.
//
// Functions, types, methods, modules and top-level variables are symbols.
// Fields and local variables are part of the symbol around them.
package symbols

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/baton/baton/proto"
)

// maxFileBytes keeps a generated file from stalling an edit.
const maxFileBytes = 4 << 20

const wholeFileHint = "A claim on a symbol in this file covers the whole file."

// Symbol is one declaration. Overloads and Rust's impl blocks repeat a name.
type Symbol struct {
	// Name has the names of the enclosing symbols before it, as in Cart.Add.
	Name string
	// Start and End are the byte offsets of content[Start:End], which includes
	// the doc comment, decorators and a comment that ends the last line.
	Start, End int
}

type language int

const (
	langUnknown language = iota
	langGo
	langPython
	langJavaScript
	langTypeScript
	langTSX
	langRust
	langJava
)

func languageOf(path string) language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return langGo
	case ".py", ".pyi":
		return langPython
	case ".js", ".jsx", ".mjs", ".cjs":
		return langJavaScript
	case ".ts", ".mts", ".cts":
		return langTypeScript
	case ".tsx":
		return langTSX
	case ".rs":
		return langRust
	case ".java":
		return langJava
	}
	return langUnknown
}

// Outline lists a file's symbols in order, each before those inside it. The
// path's extension gives the language. The error is a [proto.Error] that says
// why there is no outline: the language, the size or the build. Where a syntax
// error may hide symbols, it comes together with those that were found.
func Outline(path string, content []byte) ([]Symbol, error) {
	file := newSource(content)
	symbols, hidden, err := outline(path, file.text)
	if len(hidden) > 0 {
		err = errSyntax(path, file.text, hidden[0])
	}
	for i, s := range symbols {
		symbols[i].Start, symbols[i].End = file.original(s.Start), file.original(s.End)
	}
	return symbols, err
}

// outline takes text that has no BOM or CRLF. Hidden are the stretches in which a syntax error may hide symbols.
func outline(path string, text []byte) (symbols []Symbol, hidden []stretch, err error) {
	var faults []int
	switch lang := languageOf(path); {
	case lang == langUnknown:
		return nil, nil, proto.Errorf(proto.CodeInvalid, "cannot outline %q: symbols are not known for its language", path).
			WithHint("%s Symbols work in Go, Python, JavaScript, TypeScript, TSX, Rust and Java.", wholeFileHint)
	case len(text) > maxFileBytes:
		return nil, nil, proto.Errorf(proto.CodeLimit, "cannot outline %q: it is larger than the limit of %d MiB", path, maxFileBytes>>20).
			WithHint(wholeFileHint)
	case len(bytes.TrimSpace(text)) == 0:
	case lang == langGo:
		symbols, faults, err = outlineGo(text)
	default:
		symbols, faults, err = outlineTree(lang, text)
	}
	if err != nil {
		return nil, nil, proto.Errorf(proto.CodeInvalid, "cannot outline %q: %v", path, err).WithHint(wholeFileHint)
	}
	for i := range symbols {
		symbols[i].Name = norm.NFC.String(symbols[i].Name)
	}
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	return symbols, hiddenBy(faults, text, symbols), nil
}
