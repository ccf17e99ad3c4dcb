package note

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Relative rewrites the absolute paths in text that lie inside root as relative
// ones. Root itself becomes a dot, unless one follows it.
func Relative(text, root string) string {
	if root = path.Clean(root); !path.IsAbs(root) || root == "/" {
		return text
	}
	var out strings.Builder
	done := 0
	for from := 0; ; {
		at := strings.Index(text[from:], root)
		if at < 0 {
			return out.String() + text[done:]
		}
		start := from + at
		from = start + len(root)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		if start > 0 && (continuesName(before) && !unspaced(before) || strings.ContainsRune("/.~}$", before)) && !strings.HasSuffix(text[:start], `\n`) {
			continue
		}
		// After "host:" the path is on another machine, or is a mount point.
		if previous, _ := utf8.DecodeLastRuneInString(text[:max(start-1, 0)]); before == ':' && isWordRune(previous) {
			continue
		}
		rest := strings.TrimLeft(text[from:], "/")
		next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "."))
		slash := len(rest) < len(text)-from
		switch {
		case slash && strings.HasPrefix(rest, "..") && !continuesName(next):
		case slash && (continuesName(next) || strings.ContainsRune("[({*$", next) && !strings.HasPrefix(rest, "** ")):
			out.WriteString(text[done:start])
			done = len(text) - len(rest)
		case !slash && strings.HasPrefix(rest, "."):
		case slash || !continuesName(next) && !unspaced(next):
			out.WriteString(text[done:start] + ".")
			done = from
		}
	}
}

func continuesName(r rune) bool { return isWordRune(r) || strings.ContainsRune("_-@+", r) }

// pathsIn returns the words of a line that can only be relative paths: those
// with a folder and an extension, and in backticks also folders.
func pathsIn(row string) []string {
	var paths []string
	for i, span := range strings.Split(row, "`") {
		quoted := i%2 == 1
		words := strings.FieldsFunc(span, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'|,;，。、（）：`, r) })
		for _, word := range words {
			if _, target, link := strings.Cut(word, "]("); link {
				word = target
			}
			word = strings.TrimRight(strings.TrimLeft(word, "(*["), ".:)*]!?")
			if strings.Contains(word, "://") {
				continue
			}
			word, _, _ = strings.Cut(word, ":")
			word, _, _ = strings.Cut(word, "#")
			if isPath(word, quoted && len(words) == 1) {
				paths = append(paths, strings.TrimPrefix(word, "./"))
			}
		}
	}
	return paths
}

func isPath(word string, quoted bool) bool {
	first, _, nested := strings.Cut(word, "/")
	if !nested || first == "" || len(word) > 300 || strings.ContainsAny(word, `*?{}<>$=~@\…`) || strings.Contains(word, "..") ||
		!strings.ContainsFunc(word, unicode.IsLetter) {
		return false
	}
	// A dot in the first name makes it a host, or a choice such as a.go/b.go.
	if strings.Contains(first[1:], ".") {
		return false
	}
	if strings.HasSuffix(word, "/") {
		return quoted || strings.Count(word, "/") > 1
	}
	extension := strings.TrimPrefix(path.Ext(word), ".")
	name := path.Base(word)
	product := extension == "js" && unicode.IsUpper(rune(name[0])) && !quoted
	return extension != "" && len(extension) <= 6 && !product && extension[0] >= 'a' && extension[0] <= 'z' &&
		strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}
