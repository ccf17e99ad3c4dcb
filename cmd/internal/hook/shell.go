package hook

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/baton/baton/proto"
)

const (
	// maxScriptBytes keeps the parser's recursion within the stack.
	maxScriptBytes = 256 << 10
	// maxShellDepth bounds sh -c within sh -c.
	maxShellDepth = 4
	// maxStatements bounds the unrolling of loops.
	maxStatements = 20_000
	// unknown stands for a word, or a folder, that only running the command would tell.
	unknown = "\x00"
)

// shell follows a command line without running it. It sees what is written
// plainly, and passes over the rest.
type shell struct {
	*findings
	dir       string
	variables map[string]string
	depth     int
	// pushed holds the folders that popd goes back to.
	pushed []string
}

// findings is what a shell and its subshells have seen.
type findings struct {
	request    proto.EditRequest
	listed     map[string]bool
	statements int
}

// shellEdit lists the files that a command plainly writes, and the folders in
// which it runs a git command that changes the tree or the index.
func shellEdit(dir, command string) proto.EditRequest {
	s := shell{findings: &findings{listed: map[string]bool{}}, dir: dir, variables: map[string]string{}}
	if home, err := os.UserHomeDir(); err == nil {
		s.variables["HOME"] = home
	}
	s.script(command)
	return s.request
}

func (s *shell) subshell() *shell {
	return &shell{findings: s.findings, dir: s.dir, variables: maps.Clone(s.variables), depth: s.depth}
}

func (s *shell) script(text string) {
	if s.depth++; s.depth > maxShellDepth {
		return
	}
	// A shell runs the lines before a syntax error, so those count.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text[:min(len(text), maxScriptBytes)])) {
		if err == nil {
			s.walk(statement)
		}
	}
}

func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if s.statements++; s.statements > maxStatements {
				return false
			}
			s.statement(node)
		case *syntax.Subshell:
			s.subshell().walkAll(node.Stmts)
			return false
		case *syntax.CmdSubst:
			s.subshell().walkAll(node.Stmts)
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				s.subshell().walk(node.X)
				s.subshell().walk(node.Y)
				return false
			}
		case *syntax.ForClause:
			return !s.loop(node)
		}
		return true
	})
}

func (s *shell) walkAll(statements []*syntax.Stmt) {
	for _, statement := range statements {
		s.walk(statement)
	}
}

func (s *shell) loop(clause *syntax.ForClause) bool {
	over, plain := clause.Loop.(*syntax.WordIter)
	if !plain {
		return false
	}
	for _, item := range s.words(over.Items...) {
		s.variables[over.Name.Value] = item
		s.walkAll(clause.Do)
	}
	return true
}

func (s *shell) statement(statement *syntax.Stmt) {
	input := ""
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrInOut, syntax.RdrAll, syntax.AppAll:
			s.writes(s.words(redirect.Word)...)
		case syntax.DplOut:
			if target := last(s.words(redirect.Word)); strings.Trim(target, "0123456789-") != "" { // else a descriptor
				s.writes(target)
			}
		case syntax.Hdoc, syntax.DashHdoc:
			if redirect.Hdoc != nil {
				var text strings.Builder
				_ = syntax.NewPrinter().Print(&text, redirect.Hdoc)
				input = text.String()
			}
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		s.assign(command.Args)
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			s.assign(command.Assigns)
		}
		s.call(s.words(command.Args...), input)
	}
}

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
	return &expand.Config{Env: expand.FuncEnviron(s.variable), ReadDir2: os.ReadDir}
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

// path makes a word absolute, or unknown.
func (s *shell) path(word string) string {
	if word == "" || strings.Contains(word, unknown) || s.dir == unknown && !filepath.IsAbs(word) {
		return unknown
	}
	return within(s.dir, word)
}

func (s *shell) writes(words ...string) {
	for _, word := range words {
		if path := s.path(word); path != unknown && !isDevice(path) && !isIdleGlob(path) && !s.listed[path] {
			s.listed[path] = true
			s.request.Changes = append(s.request.Changes, proto.Change{Path: path})
		}
	}
}

// isIdleGlob knows a pattern that matched nothing, as in rm -f *.tmp.
func isIdleGlob(path string) bool {
	if !strings.Contains(filepath.Base(path), "*") {
		return false
	}
	_, err := os.Lstat(path)
	return err != nil
}

func isDevice(path string) bool {
	return filepath.Dir(path) == "/dev" || filepath.Dir(path) == "/dev/fd"
}
