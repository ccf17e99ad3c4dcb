package note

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/baton/baton/proto"
)

// Decode turns a file into UTF-8 with LF line ends and no byte order mark. It
// reads UTF-8, UTF-16 with or without a mark, and Windows-1252, and returns a
// *proto.Error for binary data.
func Decode(raw []byte) (string, error) {
	var text string
	if order := utf16Order(raw); order != nil {
		units := make([]uint16, len(raw)/2)
		for i := range units {
			units[i] = order.Uint16(raw[2*i:])
		}
		text = string(utf16.Decode(units))
	} else {
		text = decodeBytes(raw)
	}
	if isBinary(text) {
		return "", proto.Errorf(proto.CodeInvalid, "the file holds binary data, not text").
			WithHint("Check that it is the right file, and save it as plain text in UTF-8.")
	}
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n"), nil
}

// utf16Order returns nil for anything but UTF-16. Without a mark, the sign is
// the zero byte of each space, line end and Latin letter, always on one side.
func utf16Order(raw []byte) binary.ByteOrder {
	switch {
	case len(raw)%2 != 0:
		return nil
	case bytes.HasPrefix(raw, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(raw, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}
	var little, big, blanks int
	for i := 0; i < len(raw); i += 2 {
		low, high := raw[i], raw[i+1]
		switch {
		case high == 0 && low < utf8.RuneSelf:
			little++
		case low == 0 && high < utf8.RuneSelf:
			big++
		}
		if low == ' ' || high == ' ' {
			blanks++
		}
	}
	// Text in single bytes with a stray zero has far more spaces than zeros.
	switch most := max(little, big); {
	case most < 2 || most*40 < len(raw) || most*2 < blanks:
		return nil
	case little > 2*big:
		return binary.LittleEndian
	case big > 2*little:
		return binary.BigEndian
	}
	return nil
}

// decodeBytes reads each byte that is not UTF-8 as Windows-1252, so a file that
// two editors have touched keeps the letters of both.
func decodeBytes(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(raw[0])
		}
		text.WriteRune(r)
		raw = raw[size:]
	}
	return text.String()
}

// isBinary tolerates the control characters of pasted terminal output.
func isBinary(text string) bool {
	var all, odd int
	for _, r := range text {
		all++
		switch {
		case r == 0:
			return true
		case r < '\a', r > '\r' && r < ' ' && r != '\x1b':
			odd++
		}
	}
	return odd > 2 && odd*25 > all
}
