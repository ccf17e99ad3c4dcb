package symbols

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
)

type goOutline struct {
	file    *token.File
	symbols []Symbol
}

// outlineGo also returns the offsets of the syntax errors.
func outlineGo(text []byte) (symbols []Symbol, faults []int, err error) {
	if symbols, faults, err = parseGo(text); len(faults) == 0 {
		return symbols, nil, err
	}
	// After an error the parser may skip whole declarations, so each is read by itself.
	symbols, faults = nil, nil
	bounds, header := declarationBounds(text), ""
	for i, start := range bounds[:len(bounds)-1] {
		found, own, err := parseGo(append([]byte(header), text[start:bounds[i+1]]...))
		if err != nil {
			return nil, nil, err
		}
		shift := start - len(header)
		for _, s := range found {
			symbols = append(symbols, Symbol{Name: s.Name, Start: s.Start + shift, End: s.End + shift})
		}
		if header = "package p\n"; len(own) > 0 {
			faults = append(faults, own[0]+shift)
		}
	}
	return symbols, faults, nil
}

// declarationBounds cuts a file before each declaration that begins a line, and its comments.
func declarationBounds(text []byte) []int {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var tokens scanner.Scanner
	tokens.Init(file, text, nil, 0)
	bounds, end := []int{0}, 0
	for {
		position, kind, literal := tokens.Scan()
		at := file.Offset(position)
		switch {
		case kind == token.EOF:
			return append(bounds, len(text))
		case literal == "\n":
			continue
		case slices.Contains([]token.Token{token.FUNC, token.TYPE, token.VAR, token.CONST}, kind) && end > 0 && at >= end && text[at-1] == '\n':
			bounds = append(bounds, end+bytes.IndexByte(text[end:at], '\n')+1)
		}
		end = at + max(len(literal), 1)
	}
}

func parseGo(text []byte) (_ []Symbol, faults []int, _ error) {
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", text, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, fault := range list {
			faults = append(faults, fault.Pos.Offset)
		}
	} else if err != nil {
		return nil, nil, err
	}
	o := goOutline{file: files.File(parsed.FileStart)}
	for _, decl := range parsed.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			scope := ""
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				scope = receiverScope(decl.Recv.List[0].Type)
			}
			o.add(scope, decl.Name, decl, decl.Doc, nil)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				o.addSpec(decl, spec)
			}
		}
	}
	return o.symbols, faults, nil
}

// addSpec gives a lone spec its whole declaration, and one in a group its own lines.
func (o *goOutline) addSpec(decl *ast.GenDecl, spec ast.Spec) {
	add := func(name *ast.Ident, doc, comment *ast.CommentGroup) {
		if decl.Lparen.IsValid() {
			o.add("", name, spec, doc, comment)
		} else {
			o.add("", name, decl, decl.Doc, comment)
		}
	}
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			add(name, spec.Doc, spec.Comment)
		}
	case *ast.TypeSpec:
		add(spec.Name, spec.Doc, spec.Comment)
		if methods, ok := spec.Type.(*ast.InterfaceType); ok {
			for _, method := range methods.Methods.List {
				for _, name := range method.Names {
					o.add(spec.Name.Name+".", name, method, method.Doc, method.Comment)
				}
			}
		}
	}
}

func (o *goOutline) add(scope string, name *ast.Ident, node ast.Node, doc, comment *ast.CommentGroup) {
	if name.Name == "_" {
		return
	}
	start, end := node.Pos(), node.End()
	if doc != nil {
		start = doc.Pos()
	}
	if comment != nil {
		end = comment.End()
	}
	// One that is never closed has no end of its own.
	if end <= start {
		end = o.file.Pos(o.file.Size())
	}
	o.symbols = append(o.symbols, Symbol{Name: scope + name.Name, Start: o.file.Offset(start), End: o.file.Offset(end)})
}

// receiverScope returns "List." for a receiver such as *List[T].
func receiverScope(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name + "."
		}
	}
	return ""
}
