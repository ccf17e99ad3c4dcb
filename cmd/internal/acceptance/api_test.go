package acceptance_test

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/cmd/internal/batontest"
)

// TestTheExportedAPIIsKept records every exported name with its type, and each field's tag.
func TestTheExportedAPIIsKept(t *testing.T) {
	var lines []string
	eachSourceFile(t, func(pkg, _ string, file *ast.File) {
		if under(pkg, "cmd") || strings.Contains(pkg, "/internal") {
			return
		}
		for _, declaration := range file.Decls {
			for _, line := range exported(declaration) {
				lines = append(lines, pkg+": "+line+"\n")
			}
		}
	})
	slices.Sort(lines)
	batontest.Golden(t, "testdata/api.golden", strings.Join(slices.Compact(lines), ""))
}

func exported(declaration ast.Decl) (lines []string) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		receiver := ""
		if d.Recv != nil {
			receiver = strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*") + "."
		}
		if d.Name.IsExported() && (receiver == "" || ast.IsExported(receiver)) {
			lines = append(lines, "func "+receiver+d.Name.Name+strings.TrimPrefix(types.ExprString(d.Type), "func"))
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.TypeSpec:
				lines = append(lines, exportedType(s)...)
			case *ast.ValueSpec:
				lines = append(lines, exportedValues(d.Tok.String(), s)...)
			}
		}
	}
	return lines
}

func exportedValues(keyword string, spec *ast.ValueSpec) (lines []string) {
	for i, name := range spec.Names {
		line := keyword + " " + name.Name
		if spec.Type != nil {
			line += " " + types.ExprString(spec.Type)
		}
		if i < len(spec.Values) {
			line += " = " + types.ExprString(spec.Values[i])
		}
		if name.IsExported() {
			lines = append(lines, line)
		}
	}
	return lines
}

func exportedType(spec *ast.TypeSpec) []string {
	if !spec.Name.IsExported() {
		return nil
	}
	fields, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{"type " + spec.Name.Name + " " + types.ExprString(spec.Type)}
	}
	lines := []string{"type " + spec.Name.Name + " struct"}
	for _, field := range fields.Fields.List {
		kind := types.ExprString(field.Type)
		if field.Tag != nil {
			tag, _, _ := strings.Cut(strings.Trim(field.Tag.Value, "`"), " help:")
			kind += " " + tag
		}
		if len(field.Names) == 0 {
			lines = append(lines, fmt.Sprintf("type %s embeds %s", spec.Name.Name, kind))
		}
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, fmt.Sprintf("type %s.%s %s", spec.Name.Name, name.Name, kind))
			}
		}
	}
	return lines
}
