//go:build cgo

package symbols

import (
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// grammar is what is particular to one language.
type grammar struct {
	language *sitter.Language
	// declares returns the name that a node declares within scope, or "".
	declares func(n *node, scope string) string
}

func grammarOf(lang language) grammar {
	switch lang {
	case langPython:
		return grammar{python.GetLanguage(), pythonDeclares}
	case langRust:
		return grammar{rust.GetLanguage(), rustDeclares}
	case langJava:
		return grammar{java.GetLanguage(), javaDeclares}
	case langTypeScript:
		return grammar{typescript.GetLanguage(), scriptDeclares}
	case langTSX:
		return grammar{tsx.GetLanguage(), scriptDeclares}
	default:
		return grammar{javascript.GetLanguage(), scriptDeclares}
	}
}

// dresses reports whether a node only wraps the one declaration inside it.
func dresses(n *node) bool {
	switch n.kind {
	case "decorated_definition", "export_statement", "ambient_declaration", "expression_statement":
		return true
	case "lexical_declaration", "variable_declaration":
		return n.NamedChildCount() == 1 || n.NamedChildCount() == 2 && n.NamedChild(1).IsExtra()
	}
	return false
}

func pythonDeclares(n *node, scope string) string {
	switch n.kind {
	case "function_definition", "class_definition":
		return n.field("name")
	case "assignment":
		if scope == "" && n.parent.kind == "expression_statement" && n.fieldKind("left") == "identifier" {
			return n.field("left")
		}
	case "type_alias_statement":
		name, _, _ := strings.Cut(n.NamedChild(0).Content(n.text), "[")
		return name
	}
	return ""
}

func javaDeclares(n *node, _ string) string {
	switch n.kind {
	case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration",
		"annotation_type_declaration", "annotation_type_element_declaration",
		"method_declaration", "constructor_declaration", "compact_constructor_declaration":
		return n.field("name")
	}
	return ""
}

func rustDeclares(n *node, _ string) string {
	switch n.kind {
	case "function_item", "function_signature_item", "struct_item", "enum_item", "union_item", "trait_item",
		"type_item", "associated_type", "const_item", "static_item", "mod_item", "macro_definition":
		if name := n.field("name"); name != "_" {
			return strings.TrimPrefix(name, "r#")
		}
	case "impl_item":
		// A tuple or a slice has no name, so its block goes by the trait's.
		if name := rustTypeName(n.ChildByFieldName("type"), n.text); name != "" {
			return name
		}
		return rustTypeName(n.ChildByFieldName("trait"), n.text)
	}
	return ""
}

// rustTypeName returns Cart for a type such as &'a mut shop::Cart<T>.
func rustTypeName(n *sitter.Node, text []byte) string {
	if n == nil {
		return ""
	}
	switch n.Type() {
	case "type_identifier", "primitive_type":
		return n.Content(text)
	case "scoped_type_identifier":
		return rustTypeName(n.ChildByFieldName("name"), text)
	case "dynamic_type":
		return rustTypeName(n.ChildByFieldName("trait"), text)
	}
	return rustTypeName(n.ChildByFieldName("type"), text)
}

// scriptDeclares serves JavaScript, TypeScript and TSX.
func scriptDeclares(n *node, _ string) string {
	unquoted := func(field string) string { return strings.Trim(n.field(field), `"'`) }
	switch n.kind {
	case "function_declaration", "generator_function_declaration", "function_signature",
		"class_declaration", "abstract_class_declaration", "interface_declaration", "type_alias_declaration",
		"enum_declaration", "internal_module", "module",
		"method_definition", "method_signature", "abstract_method_signature":
		return unquoted("name")
	case "variable_declarator":
		if n.fieldKind("name") == "identifier" && (isCallable(n.fieldKind("value")) || atTopLevel(n.parent)) {
			return n.field("name")
		}
	case "field_definition", "public_field_definition", "pair":
		if isCallable(n.fieldKind("value")) {
			// Each of the three has just one of these fields.
			return unquoted("property") + unquoted("name") + unquoted("key")
		}
	case "assignment_expression":
		if isCallable(n.fieldKind("right")) && atTopLevel(n) {
			target := strings.TrimPrefix(strings.TrimPrefix(n.field("left"), "module."), "exports.")
			return strings.Replace(target, ".prototype.", ".", 1)
		}
	case "export_statement":
		if kind := n.fieldKind("value"); kind != "" && kind != "identifier" {
			return "default"
		}
	}
	return ""
}

func isCallable(kind string) bool {
	return kind == "arrow_function" || kind == "function_expression" || kind == "generator_function" || kind == "class"
}

// atTopLevel reports whether n is a statement of the file or of a namespace.
func atTopLevel(n *node) bool {
	block := n.statement().parent
	if block.kind == "statement_block" {
		return block.parent.kind == "internal_module" || block.parent.kind == "module"
	}
	return block.kind == "program"
}
