// Package shell reads from a command line or a patch what it would change,
// without running it. It knows no client, and nothing of what is allowed.
package shell

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

const (
	// maxParserDepth keeps the parser's recursion within the stack.
	maxParserDepth = 20_000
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
	// searches is set while a search in a word is worth running.
	searches bool
	*findings
	dir       string
	variables map[string]string
	depth     int
	// pushed holds the folders that popd goes back to.
	pushed []string
	// piped is what the command before a pipe prints, where that is known.
	piped string
	// dotGlob makes * match names that begin with a dot.
	dotGlob bool
}

// findings is what a shell and its subshells have seen.
type findings struct {
	ctx     context.Context
	request Reading
	// staging is what git add has been given so far.
	staging    proto.CommitUse
	listed     map[listing]bool
	statements int
	// ranOther means that a program has run whose writes are not known.
	ranOther bool
}

// listing is a change that the request has already.
type listing struct {
	path string
	link bool
}

// Reading is what a tool call would do.
type Reading struct {
	proto.EditRequest
	// Act is what it has Baton do that is not for a subagent, if anything.
	Act proto.Act
	// Unread says why a part of it could not be read.
	Unread string
}

// Read describes what a command plainly does to files, worktrees, refs and the
// stash. Where only the disk can tell, it looks, for at most half of ctx's time.
func Read(ctx context.Context, dir, command string) Reading {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	s := shell{findings: &findings{ctx: ctx, listed: map[listing]bool{}}, dir: dir, variables: map[string]string{}}
	if home, err := os.UserHomeDir(); err == nil {
		s.variables["HOME"] = home
	}
	s.script(command)
	return s.request
}

func (s *shell) subshell() *shell {
	return &shell{findings: s.findings, dir: s.dir, variables: maps.Clone(s.variables), depth: s.depth, dotGlob: s.dotGlob}
}

func (s *shell) script(text string) {
	if s.depth++; s.depth > maxShellDepth {
		s.request.Unread = "the command nests its shells too deeply to be read"
		return
	}
	// A shell runs the lines before a syntax error, so those count.
	for statement, err := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(text)}) {
		if err != nil {
			s.request.Unread = "the command cannot be read as bash: " + display.OneLine(err.Error(), 200)
			return
		}
		s.walk(statement)
	}
}

// shallowReader ends a text, however long, only where its nesting would overflow the parser's stack.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxParserDepth, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.Reader.Read(p)
}

func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if s.statements++; s.statements > maxStatements {
				s.request.Unread = "the command is too long to be followed to its end"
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
				consumer := s.subshell()
				consumer.piped = s.printed(node)
				consumer.walk(node.Y)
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
	for _, item := range s.searchedWords(over.Items...) {
		s.variables[over.Name.Value] = item
		s.walkAll(clause.Do)
	}
	return true
}

func (s *shell) statement(statement *syntax.Stmt) {
	input := s.piped
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrInOut, syntax.RdrAll, syntax.AppAll:
			s.writes(s.words(redirect.Word)...)
		case syntax.DplOut:
			if target := last(s.words(redirect.Word)); strings.Trim(target, "0123456789-") != "" { // else a descriptor
				s.writes(target)
			}
		case syntax.RdrIn:
			input = s.content(last(s.words(redirect.Word)))
		case syntax.WordHdoc:
			input = strings.Join(s.words(redirect.Word), " ")
		case syntax.Hdoc, syntax.DashHdoc:
			input = heredoc(statement)
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		s.assign(command.Args)
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			s.assign(command.Assigns)
		}
		words := s.words(command.Args...)
		if slices.Contains(words, unknown) && s.changesFiles(words) {
			words = s.searchedWords(command.Args...)
		}
		if len(command.Assigns) > 0 { // they hold for this command only
			s = s.subshell()
			s.assign(command.Assigns)
		}
		s.call(words, input)
	}
}

// tree is the worktree around the current folder, or zero.
func (s *shell) tree() project.Tree {
	tree, _ := project.Locate(s.dir)
	return tree
}

// path makes a word absolute, or unknown.
func (s *shell) path(word string) string {
	if word == "" || strings.Contains(word, unknown) || s.dir == unknown && !filepath.IsAbs(word) {
		return unknown
	}
	return Within(s.dir, word)
}

// Within makes a path absolute, from dir.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// writes notes files that are opened for writing, which goes through a symlink.
func (s *shell) writes(words ...string) {
	for _, word := range words {
		s.change(s.path(word), false)
	}
}

// replaces notes names that are removed or replaced, which leaves a symlink's target alone.
func (s *shell) replaces(words ...string) {
	for _, word := range words {
		s.change(s.path(word), !namesTarget(word))
	}
}

// namesTarget reports whether a word that names a symlink stands for the folder behind it.
func namesTarget(word string) bool {
	return strings.HasSuffix(word, "/") || filepath.Base(word) == "."
}

func (s *shell) change(path string, link bool) {
	if key := (listing{path, link}); path != unknown && !isDevice(path) && !isIdleGlob(path) && !s.listed[key] {
		s.listed[key] = true
		s.request.Changes = append(s.request.Changes, proto.Change{Path: path, Link: link})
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

func heredoc(statement *syntax.Stmt) string {
	var text strings.Builder
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			_ = syntax.NewPrinter().Print(&text, redirect.Hdoc)
		}
	}
	return text.String()
}

// content reads a file that a command takes as its input, such as a patch.
func (s *shell) content(word string) string {
	if info, err := os.Stat(s.path(word)); err != nil || !info.Mode().IsRegular() || info.Size() > 16*MaxContentBytes {
		return ""
	}
	content, _ := os.ReadFile(s.path(word))
	return string(content)
}
