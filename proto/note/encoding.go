package note

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/baton/baton/proto"
)

// Decode turns a file into text with LF line ends. It is read as UTF-8, or as UTF-16
// after a byte order mark. What is then not text is refused with a *proto.Error.
func Decode(raw []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	switch {
	case bytes.ContainsFunc(text, func(r rune) bool { return r < '\a' }): // Pasted terminal output has the later control characters.
		return "", proto.Errorf(proto.CodeInvalid, "the file holds binary data, or UTF-16 with no byte order mark").
			WithHint("Check that it is the right file, and save it as plain text in UTF-8.")
	case err != nil || !utf8.Valid(raw) && bytes.ContainsRune(text, utf8.RuneError):
		return "", proto.Errorf(proto.CodeInvalid, "the file is neither valid UTF-8 nor valid UTF-16").
			WithHint("Save it as UTF-8, or convert it, as in:  iconv -f WINDOWS-1252 -t UTF-8 FILE")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}
