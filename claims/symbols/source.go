package symbols

import (
	"bytes"
	"slices"
)

// source is a file without its BOM and with LF for each CRLF, so that no
// parser and no comparison has to know how it was saved.
type source struct {
	text []byte
	bom  int
	crs  []int // the offsets in text before which a CR was dropped
}

func newSource(content []byte) source {
	rest := bytes.TrimPrefix(content, []byte("\ufeff"))
	s := source{text: make([]byte, 0, len(rest)), bom: len(content) - len(rest)}
	for {
		line, after, found := bytes.Cut(rest, []byte("\r\n"))
		if s.text = append(s.text, line...); !found {
			return s
		}
		s.crs = append(s.crs, len(s.text))
		s.text, rest = append(s.text, '\n'), after
	}
}

// original turns an offset in text into one in the file as it was saved.
func (s source) original(offset int) int {
	dropped, _ := slices.BinarySearch(s.crs, offset)
	return s.bom + offset + dropped
}
