package shell

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/baton/baton/proto"
)

func (s *shell) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value := unknown
		if assignment.Value != nil && !assignment.Append && s.plain(assignment.Value.Parts) {
			if text, err := expand.Literal(s.expansion(), assignment.Value); err == nil && len(text) <= proto.MaxLineBytes {
				value = text
			}
		}
		s.variables[assignment.Name.Value] = value
	}
}

// words expands quotes, braces, globs and the variables that the command itself set.
func (s *shell) words(words ...*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		expanded := []string{unknown}
		if s.plain(word.Parts) {
			if known, err := expand.Fields(s.expansion(), word); err == nil {
				expanded = known
			}
		}
		fields = append(fields, expanded...)
	}
	return fields
}

func (s *shell) expansion() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(s.variable), ReadDir2: os.ReadDir, DotGlob: s.dotGlob,
		CmdSubst: func(out io.Writer, command *syntax.CmdSubst) error {
			_, err := io.WriteString(out, s.output(command))
			return err
		},
	}
}

// output knows what a search prints, and the usual ways to ask for a folder.
func (s *shell) output(command *syntax.CmdSubst) string {
	if len(command.Stmts) != 1 || s.dir == unknown {
		return unknown
	}
	var text strings.Builder
	if call, ok := command.Stmts[0].Cmd.(*syntax.CallExpr); ok {
		if s.searches {
			if printed, ok := s.matches(s.subshell().words(call.Args...)); ok {
				return printed
			}
		}
		for _, word := range call.Args {
			text.WriteString(word.Lit() + " ")
		}
	}
	switch text.String() {
	case "pwd ":
		return s.dir
	case "git rev-parse --show-toplevel ":
		return cmp.Or(s.tree().Root, unknown)
	case "git rev-parse --git-common-dir ":
		return cmp.Or(s.tree().CommonDir, unknown)
	}
	return unknown
}

func (s *shell) variable(name string) string {
	if name == "PWD" {
		return s.dir
	}
	return s.variables[name]
}

func (s *shell) plain(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !s.plain(part.Parts)
		case *syntax.CmdSubst:
			return s.output(part) == unknown
		case *syntax.ParamExp:
			if part.Param == nil || part.Excl || part.Length || part.Index != nil || part.Slice != nil || part.Repl != nil || part.Exp != nil {
				return true
			}
			value := s.variable(part.Param.Value)
			return value == "" || value == unknown
		}
		return true
	})
}

func isUnknown(word string) bool { return strings.Contains(word, unknown) }
