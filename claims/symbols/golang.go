package symbols

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
)

type goOutline struct {
	file    *token.File
	symbols []Symbol
}

// outlineGo also returns the offsets of the syntax errors.
func outlineGo(text []byte) (_ []Symbol, faults []int, _ error) {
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
