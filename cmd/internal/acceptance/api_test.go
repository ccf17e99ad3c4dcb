package acceptance_test

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
)

// keptNames are those that docs/protocol.md promises, besides its operations.
var keptNames = []string{
	"broker.Open", "broker.Broker.Close", "broker.Broker.Done", "client.Dial", "client.Call", "client.Client.Close",
	"note.Parse", "note.Check", "note.Refusal", "note.Document.Part", "proto.AsError", "proto.HasCode", "proto.Error.Error", "proto.Error",
}

// declared is one name's lines of the API.
type declared struct {
	pkg   string
	lines []string
}

// TestTheExportedAPIIsKept records the promised names, with every type and constant that they lead to.
func TestTheExportedAPIIsKept(t *testing.T) {
	manual, err := os.ReadFile(moduleRoot + "/docs/protocol.md")
	require.NoError(t, err)
	_, operations, _ := strings.Cut(string(manual), "## Operations")
	operations, _, _ = strings.Cut(operations, "\n## ")
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(operations, -1) {
		documented = append(documented, strings.Split(row[1], "`, `")...)
	}

	wanted, names := slices.Clone(keptNames), map[string]declared{}
	declaration := regexp.MustCompile(`^(?:func|type|const|var) ([\w.]+)(?: (\w+))?(?:.* = "(.*)"$)?`)
	eachSourceFile(t, func(pkg, _ string, file *ast.File) {
		if under(pkg, "cmd") || strings.Contains(pkg, "/internal") {
			return
		}
		for _, decl := range file.Decls {
			for _, line := range exported(decl) {
				parts := declaration.FindStringSubmatch(line)
				name := parts[1]
				switch {
				case strings.HasPrefix(line, "type"):
					name, _, _ = strings.Cut(name, ".")
				case parts[2] == "Op" && slices.Contains(documented, parts[3]):
					wanted = append(wanted, "proto."+name)
				case strings.HasPrefix(line, "const") && parts[2] != "" && parts[2] != "Op":
					name = parts[2] // It is kept with its type.
				}
				name = file.Name.Name + "." + name
				names[name] = declared{pkg, append(names[name].lines, line)}
			}
		}
	})
	require.Len(t, wanted, len(keptNames)+len(documented), "every documented operation has its Go name")
	for _, name := range wanted {
		require.Contains(t, names, name)
	}

	var lines []string
	mention := regexp.MustCompile(`(?:[a-z]+\.)?[A-Z]\w*`)
	for len(wanted) > 0 {
		name := wanted[0]
		found := names[name]
		delete(names, name)
		wanted = wanted[1:]
		for _, line := range found.lines {
			lines = append(lines, found.pkg+": "+line+"\n")
			_, signature, _ := strings.Cut(line, declaration.FindStringSubmatch(line)[1])
			for _, other := range mention.FindAllString(signature, -1) {
				if !strings.Contains(other, ".") {
					other = path.Base(found.pkg) + "." + other
				}
				wanted = append(wanted, other)
			}
		}
	}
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
		if len(field.Names) == 0 && kind != strings.ToLower(kind) {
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
