//go:build cgo

package symbols

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	sitter "github.com/smacker/go-tree-sitter"
)

// TreeSitter says whether this build can outline languages other than Go.
const TreeSitter = true

const (
	// parseTimeout bounds tree-sitter's recovery from errors, which can be quadratic.
	parseTimeout = 5 * time.Second
	// maxDepth bounds the recursion, and the length of a nested name.
	maxDepth = 2_000
)

// outlineTree is the only way into tree-sitter.
func outlineTree(lang language, text []byte) (_ []Symbol, faults []int, _ error) {
	rules := grammarOf(lang)
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(rules.language)
	parser.SetOperationLimit(int(parseTimeout.Microseconds()))
	tree, err := parser.ParseCtx(context.Background(), nil, text)
	if err != nil {
		return nil, nil, fmt.Errorf("it was not parsed within %s: %w", parseTimeout, err)
	}
	defer tree.Close()
	root := tree.RootNode()
	w := treeWalk{rules: rules, text: text, cursor: sitter.NewTreeCursor(root)}
	defer w.cursor.Close()
	if err := w.visit(nil, "", 0); err != nil {
		return nil, nil, err
	}
	for i := range w.symbols {
		w.widen(&w.symbols[i])
	}
	return w.symbols, w.faults, nil
}

// node is a syntax node with what the grammars ask about its surroundings.
type node struct {
	*sitter.Node
	kind   string
	parent *node
	text   []byte // the whole file
}

// field returns the text of a named child, or "".
func (n *node) field(name string) string {
	if child := n.ChildByFieldName(name); child != nil {
		return child.Content(n.text)
	}
	return ""
}

// fieldKind returns the kind of a named child, or "".
func (n *node) fieldKind(name string) string {
	if child := n.ChildByFieldName(name); child != nil {
		return child.Type()
	}
	return ""
}

// statement returns n with the nodes that only dress it, such as "export".
func (n *node) statement() *node {
	for n.parent != nil && dresses(n.parent) {
		n = n.parent
	}
	return n
}

// remark is a comment, decorator or attribute, which may belong to a symbol beside it.
type remark struct {
	start, end int
	comment    bool
}

type treeWalk struct {
	rules   grammar
	text    []byte
	cursor  *sitter.TreeCursor
	symbols []Symbol
	remarks []remark // in order
	// faults are the offsets of syntax errors.
	faults []int
}

// visit outlines the node at the cursor and leaves the cursor there.
func (w *treeWalk) visit(parent *node, scope string, depth int) error {
	current := w.cursor.CurrentNode()
	if current.IsError() || current.IsMissing() || current.ChildCount() == 0 && current.HasError() {
		// What was recognised inside it has lost its surroundings, and so its full name.
		w.faults = append(w.faults, int(current.StartByte()))
		return nil
	}
	if !current.IsNamed() {
		return nil
	}
	if depth > maxDepth {
		return fmt.Errorf("its syntax is nested more than %d deep", maxDepth)
	}
	n := &node{Node: current, kind: current.Type(), parent: parent, text: w.text}
	if comment := strings.HasSuffix(n.kind, "comment"); comment || n.kind == "decorator" || n.kind == "attribute_item" {
		start, end := w.span(n)
		w.remarks = append(w.remarks, remark{start, end, comment})
		return nil
	}
	if name := w.rules.declares(n, scope); claimable(name) {
		start, end := w.span(n.statement())
		w.symbols = append(w.symbols, Symbol{Name: scope + name, Start: start, End: end})
		scope += name + "."
	}
	if !w.cursor.GoToFirstChild() {
		return nil
	}
	defer w.cursor.GoToParent()
	for more := true; more; more = w.cursor.GoToNextSibling() {
		if err := w.visit(n, scope, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *treeWalk) span(n *node) (start, end int) {
	start = int(n.StartByte())
	return start, start + len(bytes.TrimRight(w.text[start:n.EndByte()], " \t\n"))
}

// claimable reports whether a name can be written in a zone. A declaration with
// any other name, such as a quoted sentence, is part of the symbol around it.
func claimable(name string) bool {
	return !strings.Contains("."+name+".", "..") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_$#@-.[]", r)
	})
}

// widen adds what the grammars leave beside a declaration: the remarks directly
// above it, its semicolon and a comment on its last line. It goes by the text,
// since a grammar may hang a comment anywhere in the tree.
func (w *treeWalk) widen(s *Symbol) {
	for i := w.remarkFrom(s.Start) - 1; i >= 0 && w.introduces(w.remarks[i], s.Start); i-- {
		s.Start = w.remarks[i].start
	}
	if s.End < len(w.text) && w.text[s.End] == ';' {
		s.End++
	}
	if i := w.remarkFrom(s.End); i < len(w.remarks) {
		r := w.remarks[i]
		if r.comment && len(bytes.TrimLeft(w.text[s.End:r.start], " \t")) == 0 && w.endsLine(r.end) {
			s.End = r.end
		}
	}
}

func (w *treeWalk) remarkFrom(offset int) int {
	i, _ := slices.BinarySearchFunc(w.remarks, offset, func(r remark, offset int) int { return r.start - offset })
	return i
}

// introduces reports whether a remark belongs to what begins at start.
func (w *treeWalk) introduces(r remark, start int) bool {
	if r.end > start || len(bytes.TrimSpace(w.text[r.end:start])) > 0 {
		return false
	}
	if !r.comment {
		return true
	}
	// Rust's //! and a script's #! speak of the whole file.
	if text := w.text[r.start:r.end]; bytes.HasPrefix(text, []byte("//!")) || bytes.HasPrefix(text, []byte("#!")) {
		return false
	}
	if i := w.remarkFrom(r.start) - 1; i >= 0 && !w.remarks[i].comment && len(bytes.TrimSpace(w.text[w.remarks[i].end:r.start])) == 0 {
		return true // between a decorator and its declaration
	}
	before := bytes.TrimRight(w.text[:r.start], " \t")
	startsLine := len(before) == 0 || before[len(before)-1] == '\n'
	return startsLine && bytes.Count(w.text[r.end:start], []byte("\n")) <= 1
}

func (w *treeWalk) endsLine(offset int) bool {
	rest := bytes.TrimLeft(w.text[offset:], " \t")
	return len(rest) == 0 || rest[0] == '\n'
}
