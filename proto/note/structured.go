package note

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/baton/baton/proto"
)

// readJSON returns the sections of a note that is one JSON object.
func readJSON(source string) ([]part, bool) {
	if !strings.HasPrefix(strings.TrimSpace(source), "{") || !json.Valid([]byte(source)) {
		return nil, false
	}
	reader := jsonReader{Decoder: json.NewDecoder(strings.NewReader(source)), source: source, line: 1}
	reader.UseNumber()
	return keyedParts(reader.node(), 0), true
}

// jsonReader reads valid JSON into YAML's nodes, which keep order and lines.
type jsonReader struct {
	*json.Decoder
	source       string
	offset, line int
}

func (r *jsonReader) node() *yaml.Node {
	token, _ := r.Token()
	r.line += strings.Count(r.source[r.offset:r.InputOffset()], "\n")
	r.offset = int(r.InputOffset())
	node := &yaml.Node{Kind: yaml.SequenceNode, Line: r.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: fmt.Sprint(token)}
	}
	for r.More() {
		node.Content = append(node.Content, r.node())
	}
	_, _ = r.Token()
	return node
}

var yamlStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\s*(?:#.*|---)\n)*\s*["']?[\pL\w-]+["']?:\s`)
})

// readYAML returns the sections of a mapping whose keys are single words. Much
// prose is valid YAML by accident, so it declines whatever would lose a word.
func readYAML(source string) ([]part, bool) {
	// YAML's scanner slows down with the depth of brackets, and no note needs many.
	if strings.Count(source, "[")+strings.Count(source, "{") > 1000 || !yamlStart().MatchString(source) {
		return nil, false
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(source), &document) != nil || len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	root := document.Content[0]
	var parts []part
	remarks := []string{document.HeadComment, root.HeadComment, root.FootComment, document.FootComment}
	for i := 0; i < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		prose := value.Kind == yaml.ScalarNode && value.Style == 0 && strings.Contains(value.Value, ". ") && strings.Contains(value.Value, "\n")
		if key.Kind != yaml.ScalarNode || strings.Contains(key.Value, " ") || prose {
			return nil, false
		}
		remarks = append(remarks, key.HeadComment, key.FootComment)
		key.HeadComment, key.FootComment = "", ""
	}
	if text := joinBlocks(remarks); text != "" {
		if strings.Contains(text, "##") {
			return nil, false
		}
		parts = append(parts, part{Section: proto.Section{Meaning: proto.MeaningOther, Text: text, Line: 1}})
	}
	parts = append(parts, keyedParts(root, 0)...)
	return parts, keepsWords(source, parts)
}

// keepsWords reports whether the parts hold every word of source. A word with
// an escape in it changes its spelling, and is not looked for.
func keepsWords(source string, parts []part) bool {
	notWord := func(r rune) bool { return !isWordRune(r) }
	kept := map[string]int{}
	for _, p := range parts {
		for word := range strings.FieldsFuncSeq(p.Title+" "+p.Text, notWord) {
			kept[word]++
		}
	}
	for word := range strings.FieldsFuncSeq(source, func(r rune) bool { return r != '\\' && notWord(r) }) {
		if kept[word]--; kept[word] < 0 && !strings.Contains(word, `\`) {
			return false
		}
	}
	return true
}

// keyedParts makes a section of each key, and looks inside those that mean nothing.
func keyedParts(mapping *yaml.Node, depth int) []part {
	var parts []part
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		p := part{Section: proto.Section{Title: key.Value, Line: key.Line}, sense: meaningOfTitle(splitCamel(key.Value))}
		p.Meaning = p.sense.meaning
		if value.Kind == yaml.MappingNode && depth < 3 && (p.Meaning == proto.MeaningOther || p.Meaning == proto.MeaningInFlight) {
			parts = append(parts, p)
			for _, inner := range keyedParts(value, depth+1) {
				if inner.Meaning == proto.MeaningOther {
					inner.Meaning = p.Meaning
				}
				parts = append(parts, inner)
			}
			continue
		}
		var text strings.Builder
		writeValue(&text, value, 0)
		p.Text = trimBlock(joinBlocks([]string{key.HeadComment, key.LineComment, text.String(), key.FootComment}))
		parts = append(parts, p)
	}
	return parts
}

// writeValue spells a value as Markdown.
func writeValue(text *strings.Builder, node *yaml.Node, depth int) {
	newline := "\n" + strings.Repeat("  ", min(depth, maxNesting))
	switch node.Kind {
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if i > 0 || depth > 0 {
				text.WriteString(newline)
			}
			text.WriteString("- ")
			writeValue(text, item, depth+1)
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if i > 0 {
				text.WriteString(newline)
			}
			writeValue(text, node.Content[i], depth+1)
			text.WriteString(": ")
			writeValue(text, node.Content[i+1], depth+1)
		}
	default:
		text.WriteString(strings.ReplaceAll(strings.TrimRight(node.Value, "\n"), "\n", newline))
	}
	// In "fix issue #12" the number is part of the sentence, whatever YAML says.
	for _, remark := range []string{node.LineComment, node.HeadComment, node.FootComment} {
		if remark != "" {
			text.WriteString(" " + remark)
		}
	}
}

// readFrontMatter returns the sections of a YAML header, and source with the
// header's lines left blank so that line numbers hold.
func readFrontMatter(source string) ([]part, string) {
	if !strings.HasPrefix(strings.TrimLeft(source, "\n"), "---\n") {
		return nil, source
	}
	start := strings.Index(source, "---\n") + len("---")
	length := strings.Index(source[start:]+"\n", "\n---\n")
	if length < 0 {
		return nil, source
	}
	end := start + length
	parts, ok := readYAML(source[:end] + "\n")
	if !ok {
		return nil, source
	}
	for i, p := range parts {
		if !instructs(p.Meaning) && p.Meaning != proto.MeaningNotVerified || !p.sense.exact() || isMetadata(p) {
			parts[i].Meaning, parts[i].sense = proto.MeaningOther, titleMeaning{}
		}
	}
	end += len("\n---")
	return parts, strings.Repeat("\n", strings.Count(source[:end], "\n")) + source[end:]
}

// isMetadata reports whether a key of front matter files the note rather than
// describing the work, as "task: 12" and "plan: docs/plan.md" do.
func isMetadata(p part) bool {
	return p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningConstraints && !strings.ContainsAny(p.Text, " \n")
}
