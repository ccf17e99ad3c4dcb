package claims

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const (
	wholeRepository = "./"
	symbolMark      = "::"
)

// Parse checks a zone written relative to the repository root and returns its
// canonical form: NFC, cleaned, with a slash after a directory. The whole
// repository is "./". A backslash makes a special character ordinary, and
// braces with no comma between them are ordinary too, as in a shell.
func Parse(text string) (proto.Zone, error) {
	if err := checkText(text); err != nil {
		return "", err
	}
	text = norm.NFC.String(text)
	path, symbol, hasSymbol := cutSymbol(text)
	pattern, err := parsePath(path)
	if err != nil {
		return "", about(text, err)
	}
	zone := spell(pattern)
	if hasSymbol {
		if symbol, err = parseSymbol(pattern, symbol); err != nil {
			return "", about(text, err)
		}
		zone += symbolMark + symbol
	}
	// Escapes and NFC can make the stored form longer than what was typed.
	if err := checkText(zone); err != nil {
		return "", err
	}
	return proto.Zone(zone), nil
}

// Literal returns the zone of exactly this root-relative path, whatever
// characters it has. Bytes that are not UTF-8 become U+FFFD, as they do in JSON.
func Literal(path string) proto.Zone {
	return proto.Zone(spell(tidy(normal(path))))
}

// Symbol returns the zone of one symbol, such as Cart.Add, in a root-relative file.
func Symbol(path, name string) proto.Zone {
	return Literal(path) + symbolMark + proto.Zone(normal(name))
}

// Split separates a zone's path from its symbol, if it has one. When the zone
// has no glob, literal is true and the path is unescaped; a directory keeps
// its final slash.
func Split(zone proto.Zone) (path, symbol string, literal bool) {
	path, symbol, _ = cutSymbol(string(zone))
	if pattern, err := scan(path); err == nil && !hasOperator(pattern) {
		return pattern, symbol, true
	}
	return path, symbol, false
}

func checkText(text string) error {
	switch {
	case len(text) > proto.MaxZoneBytes:
		return proto.Errorf(proto.CodeLimit, "a zone may have at most %d bytes; this one has %d", proto.MaxZoneBytes, len(text)).
			WithHint("Claim a directory, or pass several shorter zones.")
	case !utf8.ValidString(text):
		return about(text, invalid("is not UTF-8", "Claim its directory, or put ? in place of the odd byte."))
	case strings.ContainsAny(text, "\n\t") || display.Printable(text) != text:
		return about(text, invalid("has a control character", "Pass one zone in each argument, or put ? in place of the character."))
	}
	return nil
}

// parsePath returns the clean pattern for the part of a zone before its symbol.
func parsePath(path string) (string, *proto.Error) {
	pattern, err := scan(path)
	if err != nil {
		return "", err
	}
	if err := checkStart(pattern); err != nil {
		return "", err
	}
	if pattern, err = clean(pattern); err != nil {
		return "", err
	}
	choices, err := expand(pattern)
	if err != nil {
		return "", err
	}
	for _, choice := range choices {
		if err := checkStart(choice); err != nil {
			return "", err
		}
		if strings.Contains("/"+choice+"/", "/../") {
			return "", invalid(`has ".." in a choice`, "Write each path as a zone of its own.")
		}
	}
	return pattern, nil
}

func checkStart(pattern string) *proto.Error {
	switch {
	case pattern == "":
		return invalid("has an empty path", "Name a file, a directory or a glob; . is the whole repository.")
	case pattern[0] == '/':
		return invalid("is an absolute path", "Give a path inside the repository, such as src/auth/.")
	}
	return nil
}

// clean resolves the empty, "." and ".." segments that lie outside braces.
func clean(pattern string) (string, *proto.Error) {
	var kept []string
	directory := false
	for _, segment := range splitOutsideBraces(pattern, '/') {
		directory = segment == "" || segment == "." || segment == ".."
		switch {
		case !directory:
			kept = append(kept, segment)
		case segment != "..":
		case len(kept) == 0:
			return "", invalid("lies outside the repository", "Give a path inside the repository, such as src/auth/.")
		case hasOperator(kept[len(kept)-1]):
			return "", invalid(`has ".." after a glob`, `Write the path without "..".`)
		default:
			kept = kept[:len(kept)-1]
		}
	}
	return join(kept, directory), nil
}

// tidy drops the empty and "." segments of a path or of one choice.
func tidy(path string) string {
	if framed := "/" + path + "/"; !strings.Contains(framed, "//") && !strings.Contains(framed, "/./") {
		return path
	}
	var kept []string
	directory := false
	for segment := range strings.SplitSeq(path, "/") {
		if directory = segment == "" || segment == "."; !directory {
			kept = append(kept, segment)
		}
	}
	return join(kept, directory)
}

func join(segments []string, directory bool) string {
	switch {
	case len(segments) == 0:
		return wholeRepository
	case directory:
		return strings.Join(segments, "/") + "/"
	}
	return strings.Join(segments, "/")
}

// parseSymbol also takes Cart::add, which is how Rust spells Cart.add.
func parseSymbol(pattern, symbol string) (string, *proto.Error) {
	if hasOperator(pattern) || strings.HasSuffix(pattern, "/") {
		return "", invalid("names a symbol in a glob or a directory", "A symbol belongs to one file, as in src/cart.go::Cart.Add.")
	}
	symbol = strings.ReplaceAll(symbol, symbolMark, ".")
	if strings.Contains("."+symbol+".", "..") || strings.ContainsAny(symbol, `*?{}()\/:,`) || strings.ContainsFunc(symbol, unicode.IsSpace) {
		return "", invalid("has no valid symbol after ::", "Write one name, as in src/cart.go::Total or src/cart.go::Cart.Add. A type covers its methods.")
	}
	return symbol, nil
}

// cutSymbol splits a zone at the first "::" that is not escaped.
func cutSymbol(zone string) (path, symbol string, found bool) {
	for i := 0; i+1 < len(zone); i++ {
		if zone[i] == '\\' {
			i++
		} else if zone[i] == ':' && zone[i+1] == ':' {
			return zone[:i], zone[i+len(symbolMark):], true
		}
	}
	return zone, "", false
}

func normal(text string) string { return norm.NFC.String(validUTF8(text)) }

func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// invalid makes an error whose message still lacks its subject; see about.
func invalid(fault, hint string) *proto.Error {
	return &proto.Error{Code: proto.CodeInvalid, Message: fault, Hint: hint}
}

func about(zone string, err *proto.Error) error {
	return proto.Errorf(err.Code, "the zone %q %s", zone, err.Message).WithHint("%s", err.Hint)
}
