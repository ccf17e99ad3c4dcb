package note

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// Document is a note that has been read.
type Document struct {
	// Text is the whole note as UTF-8 with LF line ends.
	Text     string
	Sections []proto.Section
	// NextStep is the next step, else the open work, less what is finished. It
	// is empty where the note has neither, says "None" or holds a placeholder.
	NextStep string
}

// Parse reads a note written in Markdown, plain text, tags, JSON or YAML, in any
// encoding that Decode reads. Text that it does not recognise goes into sections
// of proto.MeaningOther. It fails, with a *proto.Error, only for binary data and
// for more than proto.MaxNoteBytes.
func Parse(raw []byte) (Document, error) {
	if len(raw) > proto.MaxNoteBytes {
		return Document{}, proto.Errorf(proto.CodeLimit, "a note may have at most %d KiB (%d bytes); this one has %d bytes",
			proto.MaxNoteBytes>>10, proto.MaxNoteBytes, len(raw)).
			WithHint("Move logs and long listings into files, and name those files in the note.")
	}
	text, err := Decode(raw)
	if err != nil {
		return Document{}, err
	}
	parts := read(text)
	doc := Document{Text: text, NextStep: nextStep(parts), Sections: make([]proto.Section, len(parts))}
	for i, p := range parts {
		doc.Sections[i] = p.Section
	}
	return doc, nil
}

// read takes a "State" for what is done, where another section has what is in flight.
func read(text string) []part {
	parts := readAnyFormat(text)
	isState := func(p part) bool { return fold(p.Title, "") == "state" }
	if at := slices.IndexFunc(parts, isState); at >= 0 && slices.ContainsFunc(parts, func(p part) bool { return p.Meaning == proto.MeaningInFlight && !isState(p) }) {
		parts[at].Meaning = proto.MeaningDone
	}
	return parts
}

func readAnyFormat(text string) []part {
	text = unwrap(plainMarkup(text))
	if parts, ok := readJSON(text); ok {
		return parts
	}
	if header, body := readFrontMatter(text); header != nil {
		return append(header, readOutline(body)...)
	}
	if parts, ok := readYAML(text); ok && slices.ContainsFunc(parts, func(p part) bool { return p.sense.isWork() || isCarried(p.Meaning) }) {
		return parts
	}
	return readOutline(text)
}

// unwrap blanks a fence around the whole note, as it is copied from a chat.
func unwrap(text string) string {
	trimmed := strings.TrimSpace(text)
	first, rest, _ := strings.Cut(trimmed, "\n")
	language := strings.TrimLeft(first, "`")
	fence := first[:len(first)-len(language)]
	inner, closed := strings.CutSuffix(rest, "\n"+fence)
	named := slices.Contains([]string{"markdown", "md", "json", "yaml", "yml"}, strings.ToLower(language))
	if len(fence) < 3 || !closed || !named && (language != "" || strings.Contains(inner, fence)) {
		return text
	}
	return text[:strings.Index(text, first)] + "\n" + inner
}

// Part returns the text of all the sections that have a meaning.
func (d Document) Part(meaning proto.Meaning) string {
	var texts []string
	for _, section := range d.Sections {
		if section.Meaning == meaning {
			texts = append(texts, section.Text)
		}
	}
	return joinBlocks(texts)
}

// joinBlocks puts a blank line between the texts that are not empty.
func joinBlocks(texts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
