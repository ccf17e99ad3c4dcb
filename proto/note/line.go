package note

import (
	"bytes"
	"sort"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// line is one line of a text, with what Markdown makes of it.
type line struct {
	text  string
	start int
	// heading is the number of # signs, if the line is a heading.
	heading int
	// code is set inside a fence and on the fence's own two lines.
	code bool
	// comment is set where the line holds nothing but an HTML comment.
	comment bool
	// unclosed is set on a fence that never ends, which is read as text.
	unclosed bool
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }
func (l line) prose() bool { return !l.code && !l.comment }
func (l line) end() int    { return l.start + len(l.text) }

// maxNesting bounds lists and quotes, each level of which rereads its line.
const maxNesting = 8

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// blockParser has no inline parsers: sections keep their source text, and
// brackets and emphasis are where Markdown gets slow.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 1),
		util.Prioritized[parser.BlockParser](shallow{parser.NewListParser()}, 2),
		util.Prioritized(parser.NewListItemParser(), 3),
		util.Prioritized(parser.NewCodeBlockParser(), 4),
		util.Prioritized(parser.NewATXHeadingParser(), 5),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
		util.Prioritized[parser.BlockParser](shallow{parser.NewBlockquoteParser()}, 7),
		util.Prioritized(parser.NewParagraphParser(), 8),
	))
})

// scan splits a text into lines and finds its headings, fences and comments.
func scan(source string) []line {
	lines := make([]line, 0, strings.Count(source, "\n")+1)
	start := 0
	for row := range strings.SplitSeq(source, "\n") {
		lines = append(lines, line{text: row, start: start})
		start += len(row) + 1
	}
	if strings.Contains(source, "#") || strings.Contains(source, "```") || strings.Contains(source, "~~~") {
		// A fence left open would hide the rest of the note, so it is read again without.
		for range 3 {
			if markBlocks(lines) {
				break
			}
		}
	}
	markComments(lines, strings.LastIndex(source, "-->"))
	return lines
}

// markBlocks reports false if it met a fence that is still open at the end.
func markBlocks(lines []line) bool {
	margin := commonIndent(lines)
	var source bytes.Buffer
	starts := make([]int, len(lines))
	for i := range lines {
		lines[i].heading, lines[i].code = 0, false
		starts[i] = source.Len()
		if !lines[i].unclosed && !lines[i].blank() && !tildeUnderline(lines, i) {
			source.WriteString(lines[i].text[margin:])
		}
		source.WriteByte('\n')
	}
	closed := true
	_ = ast.Walk(blockParser().Parse(source.Bytes()), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch block := node.(type) {
		case *ast.Heading:
			lines[sort.SearchInts(starts, node.Pos()+1)-1].heading = block.Level
		case *ast.CodeBlock:
			if block.CodeBlockKind != ast.CodeBlockKindFenced {
				break
			}
			first := sort.SearchInts(starts, node.Pos()+1) - 1
			last := first + len(block.Value.Segments()) + 1
			if last >= len(lines) {
				lines[first].unclosed, closed = true, false
				break
			}
			if !isFence(lines[last].text) {
				last--
			}
			for i := first; i <= last; i++ {
				lines[i].code = true
			}
		}
		return ast.WalkContinue, nil
	})
	return closed
}

// tildeUnderline tells a title's underline from a fence, which is shorter.
func tildeUnderline(lines []line, i int) bool {
	row := strings.TrimSpace(lines[i].text)
	return i > 0 && len(row) > 4 && strings.Trim(row, "~") == "" && !lines[i-1].blank()
}

func isFence(row string) bool {
	row = strings.TrimLeft(row, " \t>")
	return strings.HasPrefix(row, "```") || strings.HasPrefix(row, "~~~")
}

func markComments(lines []line, lastClose int) {
	inside := false
	for i, l := range lines {
		row := strings.TrimSpace(l.text)
		if !inside && (l.code || !strings.HasPrefix(row, "<!--") || l.start > lastClose) {
			continue
		}
		_, after, closed := strings.Cut(row, "-->")
		inside = !closed
		if after == "" {
			lines[i].comment, lines[i].heading = true, 0
		}
	}
}

func indentOf(row string) int { return len(row) - len(strings.TrimLeft(row, " \t")) }

func commonIndent(lines []line) int {
	margin := -1
	for _, l := range lines {
		if !l.blank() && (margin < 0 || indentOf(l.text) < margin) {
			margin = indentOf(l.text)
		}
	}
	return max(margin, 0)
}

// cutBullet removes the indent and the list marker, and says if there was one.
func cutBullet(row string) (string, bool) {
	row = strings.TrimLeft(row, " \t")
	for _, marker := range []string{"- ", "* ", "+ ", "-\t", "•", "・", "– "} {
		if rest, ok := strings.CutPrefix(row, marker); ok {
			return strings.TrimLeft(rest, " \t"), true
		}
	}
	rest := strings.TrimLeft(row, "0123456789")
	if digits := len(row) - len(rest); digits > 0 && digits < 4 {
		for _, marker := range []string{". ", ") ", "、"} {
			if rest, ok := strings.CutPrefix(rest, marker); ok {
				return strings.TrimLeft(rest, " \t"), true
			}
		}
	}
	return row, false
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasWord(text string) bool { return strings.ContainsFunc(text, isWordRune) }

// isRule reports whether a line is drawn across the page, such as ---- or ╔══╗.
func isRule(row string) bool {
	strokes := 0
	for _, r := range row {
		switch {
		case strings.ContainsRune("-=_*~#+—", r), r >= '\u2500' && r <= '\u259f':
			strokes++
		case r != ' ' && r != '\t':
			return false
		}
	}
	return strokes >= 3
}

// isTableRule reports whether a line is the one under a table's header.
func isTableRule(row string) bool {
	return strings.Contains(row, "|") && strings.Contains(row, "-") && strings.Trim(row, "|-: \t") == ""
}

// trimBlock removes the blank lines around a text but not its first indent.
func trimBlock(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	first := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:first], '\n')+1:]
}
