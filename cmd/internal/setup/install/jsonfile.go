package install

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFile is a settings file that is edited in place: every byte outside the
// entries that are added or removed stays as it is.
type jsonFile struct {
	root                  hujson.Value
	mark, lineEnd, indent string
}

// JSONNode is an object or array of a jsonFile, with the way back to the root.
type JSONNode struct {
	file   *jsonFile
	parent *JSONNode
	value  hujson.ValueTrimmed
}

// JSONStep edits a JSON file in place.
func JSONStep(what, file string, mode fs.FileMode, put, take func(root *JSONNode) error) Step {
	return FileStep(what, file, mode, editJSON(put), editJSON(take))
}

func editJSON(edit func(root *JSONNode) error) Rewrite {
	return func(content []byte) ([]byte, error) {
		file, err := parseJSON(content)
		if err != nil {
			return nil, err
		}
		before := file.root.String()
		if err := edit(&JSONNode{file: file, value: file.root.Value}); err != nil {
			return nil, err
		}
		switch after := file.root.String(); {
		case after == before:
			return content, nil
		case strings.Join(strings.Fields(after), "") == "{}":
			return nil, nil
		default:
			return []byte(file.mark + after), nil
		}
	}
}

func parseJSON(content []byte) (*jsonFile, error) {
	mark, text, lineEnd := SplitText(content)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}" + lineEnd)
	}
	root, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return nil, unreadable("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, unreadable("it is not a JSON object")
	}
	for value := range root.All() {
		if entries := membersOf(value.Value); len(entries) > 0 && entries[len(entries)-1].value.AfterExtra != nil {
			return nil, unreadable("it is not valid JSON: line %d: a comma before a closing bracket",
				1+bytes.Count(text[:entries[len(entries)-1].value.EndOffset], []byte("\n")))
		}
	}
	file := &jsonFile{root: root, mark: mark, lineEnd: lineEnd, indent: "  "}
	if len(object.Members) > 0 {
		lead := string(object.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(lead, '\n'); i >= 0 && strings.TrimSpace(lead[i:]) == "" {
			file.indent = lead[i+1:]
		}
	}
	return file, nil
}

// ReadJSON decodes a settings file. One that is missing leaves into as it is.
func ReadJSON[T any](file string, into *T) error {
	content, err := readIfPresent(file)
	if err != nil {
		return err
	}
	parsed, err := parseJSON(content)
	if err != nil {
		return err
	}
	return decode(parsed.root.Value, into)
}

func decode[T any](value hujson.ValueTrimmed, into *T) error {
	plain := hujson.Value{Value: value}.Clone()
	plain.Minimize()
	return json.Unmarshal(plain.Pack(), into)
}

// holds reports whether value says the same as want, whatever its layout.
func holds[T any](value hujson.ValueTrimmed, want T) bool {
	var got T
	return value != nil && decode(value, &got) == nil && reflect.DeepEqual(got, want)
}

// jsonMember is a member or an element. Its lead is the space and comments before it.
type jsonMember struct {
	name  string
	lead  *hujson.Extra
	value *hujson.Value
}

func membersOf(value hujson.ValueTrimmed) []jsonMember {
	var entries []jsonMember
	switch v := value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			member := &v.Members[i]
			entries = append(entries, jsonMember{member.Name.Value.(hujson.Literal).String(), &member.Name.BeforeExtra, &member.Value})
		}
	case *hujson.Array:
		for i := range v.Elements {
			entries = append(entries, jsonMember{"", &v.Elements[i].BeforeExtra, &v.Elements[i]})
		}
	}
	return entries
}

// tail is the space and comments before the closing bracket.
func (n *JSONNode) tail() *hujson.Extra {
	if object, ok := n.value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &n.value.(*hujson.Array).AfterExtra
}

func (n *JSONNode) margin() string {
	if n.parent == nil {
		return ""
	}
	return n.parent.margin() + n.file.indent
}

// Children lists what n holds. A nil node holds nothing.
func (n *JSONNode) Children() []*JSONNode {
	if n == nil {
		return nil
	}
	var children []*JSONNode
	for _, e := range membersOf(n.value) {
		children = append(children, &JSONNode{n.file, n, e.value.Value})
	}
	return children
}

// Find follows names down from n, or returns nil. Of two members with one name
// the last counts, as it does for the clients.
func (n *JSONNode) Find(names ...string) *JSONNode {
	if n == nil || len(names) == 0 {
		return n
	}
	for _, e := range slices.Backward(membersOf(n.value)) {
		if e.name == names[0] {
			return (&JSONNode{n.file, n, e.value.Value}).Find(names[1:]...)
		}
	}
	return nil
}

// Text is n's value if that is a string, and else empty.
func (n *JSONNode) Text() string {
	if n == nil || n.value.Kind() != '"' {
		return ""
	}
	return n.value.(hujson.Literal).String()
}

// Reach is Find, but makes what is missing: objects, and at the end a kind.
func (n *JSONNode) Reach(kind hujson.Kind, names ...string) (*JSONNode, error) {
	for i, name := range names {
		want, empty, noun := hujson.Kind('{'), "{}", "an object"
		if i == len(names)-1 && kind == '[' {
			want, empty, noun = '[', "[]", "a list"
		}
		if n.Find(name) == nil {
			if err := AddJSON(n, name, json.RawMessage(empty)); err != nil {
				return nil, err
			}
		}
		if n = n.Find(name); n.value.Kind() != want {
			return nil, unreadable("%s is not %s", strings.Join(names[:i+1], "."), noun)
		}
	}
	return n, nil
}

// AddJSON appends a member to an object, or an element to an array, laid out as its
// neighbours are.
func AddJSON[T any](n *JSONNode, name string, value T) error {
	tail := n.tail()
	comments := strings.TrimRight(string(*tail), " \t\r\n")
	closing := string(*tail)[len(comments):]
	if len(membersOf(n.value)) == 0 {
		closing = n.file.lineEnd + n.margin()
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	lead := comments
	if strings.Contains(closing, "\n") {
		encoder.SetIndent(n.margin()+n.file.indent, n.file.indent)
		lead += n.file.lineEnd + n.margin() + n.file.indent
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	parsed, err := hujson.Parse([]byte(strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", n.file.lineEnd)))
	if err != nil {
		return err
	}
	*tail = hujson.Extra(closing)
	switch v := n.value.(type) {
	case *hujson.Object:
		v.Members = append(v.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(lead), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: parsed.Value},
		})
	case *hujson.Array:
		v.Elements = append(v.Elements, hujson.Value{BeforeExtra: hujson.Extra(lead), Value: parsed.Value})
	}
	return nil
}

// Remove takes n out of its parent, and with it every parent that this empties.
func (n *JSONNode) Remove() {
	parent := n.parent
	entries := membersOf(parent.value)
	i := slices.IndexFunc(entries, func(e jsonMember) bool { return reflect.DeepEqual(e.value.Value, n.value) })
	next := parent.tail()
	if i+1 < len(entries) {
		next = entries[i+1].lead
	} else if i > 0 {
		// Anything after the last value would be written with a comma behind it.
		*next = slices.Concat(entries[i-1].value.AfterExtra, *next)
		entries[i-1].value.AfterExtra = nil
	}
	if comments := strings.TrimRight(string(*entries[i].lead), " \t\r\n"); comments != "" {
		if !strings.HasPrefix(string(*next), n.file.lineEnd) {
			comments += n.file.lineEnd
		}
		*next = hujson.Extra(comments + string(*next))
	}
	switch v := parent.value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
	if len(entries) == 1 && parent.parent != nil && len(bytes.TrimSpace(*parent.tail())) == 0 {
		parent.Remove()
	}
}
