package broker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// zone turns an argument into a stored zone, and returns the file or folder at its start.
func (c *call) zone(typed proto.Zone, claiming bool) (proto.Zone, resolvedPath, error) {
	text := string(typed)
	if strings.TrimSpace(text) == "" || len(text) > 4*proto.MaxZoneBytes || strings.ContainsRune(text, 0) {
		_, err := claims.Parse(strings.TrimSpace(text))
		return "", resolvedPath{}, cmp.Or(err, outside(text))
	}
	start, pattern := c.splitPattern(text)
	at, ok := c.locate(start, true)
	if !ok {
		return "", at, outside(text)
	}
	if err := misspelt(at, start); err != nil && pattern == "" && claiming {
		return "", at, err
	}
	zone := string(claims.Literal(at.path))
	switch {
	case strings.HasPrefix(pattern, "::"):
	case pattern != "" || at.isDir() || strings.HasSuffix(start, "/"):
		zone += "/"
	}
	parsed, err := claims.Parse(zone + pattern)
	return parsed, at, err
}

// splitPattern parts a zone into a real path and the glob or symbol after it.
// Special characters in the name of something that exists are taken as they are.
func (c *call) splitPattern(text string) (start, pattern string) {
	exists := func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.dir(), path)
		}
		_, err := os.Lstat(path)
		return err == nil
	}
	for rest := text; rest != ""; {
		segment, after, more := strings.Cut(rest, "/")
		if (strings.ContainsAny(segment, `*?{}\`) || strings.Contains(segment, "::")) && !exists(start+segment) {
			if file, _, isSymbol := strings.Cut(segment, "::"); isSymbol && file != "" && !strings.ContainsAny(file, `*?{}\`) {
				return start + file, rest[len(file):]
			}
			return cmp.Or(start, "."), rest
		}
		if start, rest = start+segment, after; more {
			start += "/"
		}
	}
	return start, ""
}

// misspelt refuses a path that is not there, and only goes on from a file that is:
// with a symbol after the wrong mark, a line number, or a second path.
func misspelt(at resolvedPath, typed string) error {
	if _, err := os.Lstat(at.absolute()); err == nil {
		return nil
	}
	for i, mark := range at.path {
		if !strings.ContainsRune(":#, /(", mark) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(at.tree.Root, at.path[:i])); err != nil || !info.Mode().IsRegular() || mark == ' ' && filepath.Ext(at.path[:i]) == "" {
			continue
		}
		file, rest := strings.TrimSuffix(strings.TrimSuffix(typed, "/"), at.path[i:]), strings.Trim(at.path[i+1:], " ()")
		refusal := proto.Errorf(proto.CodeInvalid, "there is no %s, though there is a file %s", display.OneLine(typed, 200), file)
		switch {
		case mark == ',' || mark == ' ':
			return refusal.WithHint("Give each zone as an argument of its own.")
		case strings.Trim(rest, "0123456789Ll:-,") == "":
			return refusal.WithHint("Lines cannot be claimed. Name the file, or a symbol in it:  %s", display.ShellWord(file+"::NAME"))
		}
		return refusal.WithHint("A symbol follows two colons:  %s", display.ShellWord(file+"::"+rest))
	}
	return nil
}

// zones reads a request's zones. A symbol that is being claimed must exist.
func (c *call) zones(typed []proto.Zone, claiming bool) (zones []proto.Zone, warnings []string, err error) {
	if len(typed) > proto.MaxZonesPerAsk {
		return nil, nil, proto.Errorf(proto.CodeLimit, "the request has %d zones; the limit is %d", len(typed), proto.MaxZonesPerAsk).
			WithHint("Name a directory or a glob in place of its files.")
	}
	seen := map[proto.Zone]bool{}
	for _, text := range typed {
		zone, at, err := c.zone(text, claiming)
		if err != nil {
			return nil, nil, err
		}
		if _, symbol, _ := claims.Split(zone); symbol != "" && claiming {
			why, err := findSymbol(at, symbol)
			if err != nil {
				return nil, nil, err
			}
			if why != "" {
				zone = claims.Literal(at.path)
				warnings = append(warnings, fmt.Sprintf("The claim covers the whole of %s, since Baton %s.", zone, why))
			}
		}
		if !seen[zone] {
			zones, seen[zone] = append(zones, zone), true
		}
	}
	return zones, warnings, nil
}

// findSymbol refuses a symbol that a file does not have, or says why it cannot tell.
func findSymbol(file resolvedPath, name string) (unknowable string, err error) {
	content, err := os.ReadFile(file.absolute())
	if err != nil {
		return "", proto.Errorf(proto.CodeNotFound, "%s cannot be read, so it has no symbol %s", file.path, name).
			WithHint("Claim the file itself:  baton claim %s", display.ShellWord(file.path))
	}
	outline, err := symbols.Outline(file.path, content)
	var names, nearest []string
	for _, symbol := range outline {
		if symbol.Name == name {
			return "", nil
		}
		names = append(names, symbol.Name)
	}
	if err != nil {
		return err.Error(), nil
	}
	for len(nearest) < 3 && len(names) > 0 {
		best, _ := display.Nearest(name, names)
		nearest, names = append(nearest, best), slices.DeleteFunc(names, func(other string) bool { return other == best })
	}
	missing := proto.Errorf(proto.CodeNotFound, "%s has no symbol %s", file.path, name)
	if len(nearest) == 0 {
		return "", missing.WithHint("It has none at all. Claim the file itself:  baton claim %s", display.ShellWord(file.path))
	}
	return "", missing.WithHint("The nearest names are %s.", display.List(nearest))
}
