package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/nesting"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/hcltext"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/schema"
)

// variable is a variable block, and the strongest value it has been given so far.
type variable struct {
	*block
	name       string
	address    address.Address
	constraint cty.Type
	defaults   *typeexpr.Defaults
	isSecret   bool
	nullable   bool
	fallback   expr.Value

	given   func() expr.Value // nil: none
	origin  string            // of given, for messages
	givenAt hcl.Range
	isInput bool
	// standIn is its value in a test that gives it none.
	standIn *expr.Value
}

func (l *loader) readVariables(autoFiles []string) {
	variables := map[string]*variable{}
	for _, syntax := range l.blocks["variable"] {
		v := l.declareVariable(syntax)
		variables[v.name] = v
		if text, ok := l.getenv("DECANT_VAR_" + v.name); ok && !v.isWithheld(text) {
			v.setText(text, "DECANT_VAR_"+v.name, false)
		}
	}
	for _, name := range autoFiles {
		l.readVariableFile(name, filepath.Join(l.dir, name), variables, false)
	}
	for name, text := range l.Saved {
		if v := variables[name]; v != nil {
			v.set(func() expr.Value { return v.parseSaved(text) }, "The saved plan's value", v.syntax.DefRange(), true)
		}
	}
	for _, input := range l.Variables {
		if input.File != "" {
			l.readVariableFile(input.File, input.File, variables, true)
			continue
		}
		name, text, ok := strings.Cut(input.Assignment, "=")
		name = strings.TrimSpace(name)
		switch {
		case !ok:
			l.fail(hcl.Range{}, "Invalid -var", "Write -var NAME=VALUE.")
		case variables[name] != nil:
			variables[name].setText(text, "The value of -var", true)
		case !l.unreadable["variable"]:
			l.fail(hcl.Range{}, "Unknown variable", "-var sets %q, which no variable block declares.%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(variables))))
		}
	}
	l.giveTestVariables(variables)
	for name, v := range variables {
		l.env.Vars[name] = v.settle()
	}
	for _, v := range variables {
		v.validate()
	}
}

func (v *variable) validate() {
	if v.standIn != nil {
		return
	}
	for _, rule := range v.all("validation") {
		holds, message := rule.Flag("condition"), cmp.Or(rule.Text("error_message"), "The condition does not hold.")
		if !holds && rule.Sure("condition") {
			v.fail(v.blamedAt(rule), "Invalid value for variable", "%s: %s", v.address, message)
		}
	}
}

var shortTypes = map[string]cty.Type{"list": cty.List(cty.DynamicPseudoType), "map": cty.Map(cty.DynamicPseudoType)}

func (l *loader) declareVariable(syntax *hclsyntax.Block) *variable {
	b := l.open(syntax)
	v := &variable{block: b, name: labelOf(syntax), address: l.module.Address(address.Variable, labelOf(syntax)), constraint: cty.DynamicPseudoType}
	b.Text("description")
	v.isSecret = b.Flag("sensitive") || !b.Sure("sensitive")
	v.nullable = b.Flag("nullable")
	if attr := b.attribute("type"); attr != nil {
		constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.Expr)
		if short, ok := shortTypes[hcl.ExprAsKeyword(attr.Expr)]; ok {
			v.constraint = short
		} else if diags.HasErrors() {
			b.Invalid("type", "Write string, number, bool, any, or a type such as list(string) or map(number), without quotes.")
		} else {
			v.constraint, v.defaults = constraint, defaults
		}
	}
	if b.attribute("default") != nil {
		v.fallback = v.convert(b.expression("default").preview, "The default", b.at("default"))
		v.set(func() expr.Value { return v.fallback }, "The default", b.at("default"), false)
	}
	return v
}

func (v *variable) set(given func() expr.Value, origin string, at hcl.Range, isInput bool) {
	v.given, v.origin, v.givenAt, v.isInput = given, origin, at, isInput
}

// setText takes text as it is for a plain type, and as HCL for any other.
func (v *variable) setText(text, origin string, isInput bool) {
	v.set(func() expr.Value {
		if v.constraint.IsPrimitiveType() || v.attribute("type") == nil {
			return expr.String(text)
		}
		return v.parseValue(text)
	}, origin, v.syntax.DefRange(), isInput)
}

// parseSaved reads what public wrote. A text is read as the JSON that it was, since -var
// can give one that HCL would alter, as by joining an accent to its letter.
func (v *variable) parseSaved(text string) expr.Value {
	var plain string
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(hcltext.UnescapeMarkers(text)), &plain) == nil {
		return expr.String(plain)
	}
	return v.parseValue(text)
}

// parseValue reports without quoting text, which may be a secret.
func (v *variable) parseValue(text string) expr.Value {
	if err := nesting.CheckHCL(text, nesting.Expression); err != nil {
		v.fail(v.givenAt, "Nested too deeply", "%s for %s: %v.", v.origin, v.address, err)
		return expr.Value{}
	}
	x, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if !diags.HasErrors() && len(x.Variables()) == 0 && len(callsIn(x)) == 0 {
		env := expr.Env{Source: func(at hcl.Range) string { return string(at.SliceBytes([]byte(text))) }}
		if value, err := env.Compile(x, expr.Each{})(expr.Frame{}); err == nil {
			return value
		}
	}
	v.fail(v.givenAt, "Invalid value for variable", `%s for %s must be written as in HCL, such as ["a", "b"] or {name = "a"}. Check that the shell has left the double quotes in place.`, v.origin, v.address)
	return expr.Value{}
}

func (l *loader) readVariableFile(name, path string, variables map[string]*variable, isInput bool) {
	l.variableFiles[name] = true
	body, whole := l.parseFile(name, path)
	if !whole {
		for _, v := range variables {
			v.unsure["default"] = true // the file may have held its value
		}
		return
	}
	for _, b := range body.Blocks {
		l.fail(b.TypeRange, "Block in a file of variables", `This file holds only values, such as region = "eu".`)
	}
	for name, attr := range body.Attributes {
		value := l.compile(attr.Expr, scope{literal: true}).preview
		if v := variables[name]; v != nil {
			v.set(func() expr.Value { return value }, "This value", attr.Expr.Range(), isInput)
		} else if !l.unreadable["variable"] {
			l.warn(attr.NameRange, "Unknown variable", "No variable block declares %q, so this value is not used.%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(variables))))
		}
	}
}

func (v *variable) convert(value expr.Value, origin string, at hcl.Range) expr.Value {
	isRoot := v.caller == nil
	if v.constraint == cty.DynamicPseudoType || isRoot && !value.WhollyKnown() {
		return value
	}
	as := value.AsInput
	if isRoot {
		as = value.As
	}
	converted, err := as(v.constraint, v.defaults)
	if err != nil {
		v.fail(at, "Invalid value for variable", "%s does not suit %s, whose type is %s: %v.", origin, v.address, typeexpr.TypeString(v.constraint), err)
	}
	return converted.Lacking(value.Lacks()...)
}

func (v *variable) settle() expr.Value {
	if v.standIn != nil {
		return *v.standIn
	}
	var value expr.Value
	if v.given != nil {
		value = v.convert(v.given(), v.origin, v.givenAt)
	} else if !v.ValidateOnly && v.Sure("default") {
		v.fail(v.syntax.DefRange(), "No value for variable", "Give %s a value with -var %s=VALUE, with -var-file, or in the environment as DECANT_VAR_%[2]s.", v.address, v.name)
		if v.OnDemand {
			value = v.postponeLast()
		}
	}
	if value.IsNull() && !v.nullable {
		value = v.fallback
		if !value.Known() || value.IsNull() {
			v.fail(v.givenAt, "Invalid value for variable", "%s is null, and %s has nullable = false.", v.origin, v.address)
		}
	}
	v.noteGiven(value)
	if v.isSecret {
		value = v.declareSecret(value)
	}
	if v.isInput {
		v.inputs[v.name] = value
	}
	return value
}

// declareSecret takes the value of a variable or output that is marked sensitive.
func (s *shared) declareSecret(value expr.Value) expr.Value {
	value = value.Secret()
	value.Leaves(func(leaf expr.Value) {
		if leaf.Kind == schema.Text || leaf.Kind == schema.Number {
			s.secrets.Add(leaf.Text)
			s.declaredSecrets[leaf.Text] = true
		}
	})
	return value
}
