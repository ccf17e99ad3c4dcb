package install

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// DecodeTOML gives an error with the line and a remedy.
func DecodeTOML[T any](content []byte, into *T) error {
	_, text, _ := SplitText(content)
	err := toml.Unmarshal(text, into)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return unreadable("it is not valid TOML: line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	} else if err != nil {
		return unreadable("it is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	return nil
}

// WithoutKey drops the lines that define a dotted key or anything beneath it
// from valid TOML, and keeps every other byte.
func WithoutKey(text, key string) string {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var kept strings.Builder
	var table string
	done := 0
	for parser.NextExpression() {
		expression := parser.Expression()
		var names []string
		start, end := -1, 0
		for parts := expression.Key(); parts.Next(); {
			raw := parts.Node().Raw
			if names = append(names, string(parts.Node().Data)); start < 0 {
				start = int(raw.Offset)
			}
			end = int(raw.Offset + raw.Length)
		}
		name := strings.Join(names, ".") + "."
		if expression.Kind == unstable.KeyValue {
			name, end = table+name, int(expression.Raw.Offset+expression.Raw.Length)
		} else {
			table = name
		}
		if !strings.HasPrefix(name, key+".") {
			continue
		}
		before := text[done : strings.LastIndexByte(text[:start], '\n')+1]
		if expression.Kind != unstable.KeyValue {
			before = withoutLastBlankLine(before)
		}
		kept.WriteString(before)
		if done = len(text); strings.Contains(text[end:], "\n") {
			done = end + strings.IndexByte(text[end:], '\n') + 1
		}
	}
	return kept.String() + text[done:]
}

func withoutLastBlankLine(text string) string {
	for _, lineEnd := range []string{"\r\n", "\n"} {
		if strings.HasSuffix(text, lineEnd+lineEnd) {
			return strings.TrimSuffix(text, lineEnd)
		}
	}
	return text
}
