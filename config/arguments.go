package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// declared returns the schema of an argument that is about to be read as one of types.
func (b *block) declared(name string, types ...language.Type) *language.Argument {
	a := b.schema.Argument(name)
	if a == nil || types != nil && a.Type != language.Any && !slices.Contains(types, a.Type) {
		panic(fmt.Sprintf("the schema of %s has no argument %q of the type that is read", b.syntax.Type, name))
	}
	return a
}

func (b *block) scopeOf(name string) scope {
	a, s := b.declared(name), b.context
	s.roots, s.literal = a.Scope, a.Literal
	return s
}

// expression compiles an argument that may wait for a load.
func (b *block) expression(name string) argument {
	a, done := b.evaluated[name]
	if attr := b.attribute(name); !done && attr != nil {
		a = b.compileOnce(attr.Expr, b.scopeOf(name))
		b.evaluated[name] = a
		if a.node == nil {
			b.unsure[name] = true
		}
	}
	if b.declared(name).Required {
		b.Require(name)
	}
	return a
}

// compileOnce is compile, but the instances of a module share what is written out, as most arguments are.
func (l *loader) compileOnce(x hclsyntax.Expression, s scope) argument {
	if l.caller == nil || s.isCondition || !isLiteral(x) {
		return l.compile(x, s)
	}
	a, known := l.literals[x]
	if !known {
		a = l.compile(x, s)
		if a.node != nil { // a mistake is every instance's
			l.literals[x] = a
		}
	}
	return a
}

func isLiteral(x hclsyntax.Expression) bool {
	switch x := x.(type) {
	case *hclsyntax.TemplateExpr:
		return x.IsStringLiteral()
	case *hclsyntax.TupleConsExpr:
		return !slices.ContainsFunc(x.Exprs, func(item hclsyntax.Expression) bool { return !isLiteral(item) })
	}
	_, is := x.(*hclsyntax.LiteralValueExpr)
	return is
}

// value returns an argument that is given, not null and wholly known.
func (b *block) value(name string) (expr.Value, bool) {
	v := b.expression(name).preview
	if b.attribute(name) != nil && !v.WhollyKnown() {
		b.unsure[name] = true
	}
	return v, v.WhollyKnown() && !v.IsNull()
}

func (b *block) plain(name, wanted string) (expr.Value, bool) {
	v, ok := b.value(name)
	if ok && !v.IsPlain() {
		b.Invalid(name, "This must be %s, and is %s.", wanted, v.Describe())
		return expr.Value{}, false
	}
	return v, ok
}

// Text reads an argument of any of the types that are text.
func (b *block) Text(name string) string {
	a := b.declared(name, language.Text, language.Secret, language.Password, language.Connection, language.URL, language.HeaderName, language.File)
	if text, ok := b.overridden(a); ok {
		return text
	}
	text := b.written(a)
	value := b.evaluated[name].preview
	if a.Type == language.Secret || a.Type == language.Connection || a.Type == language.URL {
		text = strings.TrimSpace(text) // as read from a file, it ends in a line break
	}
	switch {
	case a.Type == language.Secret, a.Type == language.Password:
		b.secrets.AddCredential(text)
		b.hideSent(value)
	case a.Type == language.Connection:
		b.hideConnection(text)
	case a.Sensitive:
		eachSecret(value, b.hideInMessages)
	}
	switch {
	case text == "":
	case a.Type == language.URL:
		b.hideURL(value)
		b.CheckURL(name)
	case a.Type == language.HeaderName:
		b.check(name, render.CheckHeaderName(text))
	case a.Type == language.File:
		b.warnOfEscapes(name, text)
		return b.filePath(name, text)
	}
	return text
}

// written returns an argument's text, or its default.
func (b *block) written(a *language.Argument) string {
	v, ok := b.plain(a.Name, "text")
	switch {
	case !ok:
	case a.Choices != nil:
		if i := indexFold(a.Choices, v.Text); i >= 0 {
			return a.Choices[i]
		}
		hint := ""
		if suggest.Nearest(v.Text, a.Choices) != "" && len(v.Text) > 1 {
			hint = suggest.Hint(v.Text, a.Choices)
		}
		b.Invalid(a.Name, "This must be %s, and is %s.%s", a.TypeName(), v.Shown(), hint)
	case v.Text != "" || a.Type == language.Password:
		return v.Text
	case a.MayBeEmpty && (a.Type != language.Secret || !v.Sensitive()): // from env(), a Secret was more likely withheld
		return ""
	case v.Sensitive():
		b.Invalid(a.Name, "This cannot be empty. Check the variable that supplies it: CI systems set a missing secret to nothing.")
	default:
		b.Invalid(a.Name, "This cannot be empty.")
	}
	return a.Default
}

func (b *block) CheckURL(name string) {
	if url := strings.TrimSpace(b.evaluated[name].preview.Text); url != "" && b.Sure(name) {
		b.check(name, render.CheckURL(url))
	}
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Texts returns a list of plain values. One value counts as a list.
func (b *block) Texts(name string) []string {
	v, ok := b.value(b.declared(name, language.Texts).Name)
	if !ok {
		return nil
	}
	items := []expr.Value{v}
	if v.IsList() {
		items = v.Items()
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if !item.IsPlain() {
			b.Invalid(name, `This must be a list such as ["a", "b"], and holds %s.`, item.Describe())
			return nil
		}
		texts[i] = item.Text
	}
	return texts
}

// itemAt is the place of a list's element, where the list is written out.
func (b *block) itemAt(name string, i int) hcl.Range {
	items := b.listed(name)
	return items[min(i, len(items)-1)].Range()
}

// Pairs returns an object of plain values, as written.
func (b *block) Pairs(name string) []providers.Param {
	a := b.declared(name, language.Pairs)
	v, ok := b.value(name)
	if a.Sensitive {
		b.hideNamed(v)
		b.hideLogin(v)
	}
	if !ok {
		return nil
	}
	if !v.IsObject() || slices.ContainsFunc(v.Items(), func(item expr.Value) bool { return !item.IsPlain() }) {
		b.Invalid(name, `This must be an object of texts, such as { name = "value" }.`)
		return nil
	}
	pairs, _ := render.Params(v) // it takes every object of plain values
	return pairs
}

// Path compiles a path into the block's documents.
func (b *block) Path(name string) *format.Path {
	text := b.written(b.declared(name, language.Path))
	if text == "" {
		return nil
	}
	if b.documents == nil {
		b.unsure[name] = true
		return nil
	}
	if other := formatOfPath(text); slices.Contains(b.foreign, other) {
		path, err := b.documents.ParseForeignPath(other, text)
		b.check(name, err)
		return path
	}
	path, err := b.documents.ParsePath(text)
	b.check(name, err)
	return path
}

// warnOfEscapes catches "C:\temp\new", which holds a tab and a line break.
func (b *block) warnOfEscapes(name, path string) {
	if strings.ContainsAny(strings.TrimRight(path, "\r\n"), "\t\n\r") {
		b.warn(b.at(name), "Backslash read as an escape", `This path holds a tab or a line break: in quoted text, \t, \n and \r are escapes. Write each backslash twice (\\), or use /.`)
	}
}

// listed returns the elements of a list that is written out, or else the whole expression.
func (b *block) listed(name string) []hclsyntax.Expression {
	attr := b.attribute(name)
	if attr == nil {
		return nil
	}
	if list, ok := attr.Expr.(*hclsyntax.TupleConsExpr); ok {
		return list.Exprs
	}
	return []hclsyntax.Expression{attr.Expr}
}

func (b *block) Plain(name string) schema.Raw {
	if v, ok := b.plain(name, "text or a number"); ok {
		return v.Raw()
	}
	return schema.Raw{}
}

// Own is for the kinds of pagination and auth.
func (b *block) Own(names ...string) *own.Arguments {
	a := &own.Arguments{Text: map[string]string{}, Flag: map[string]bool{}, Integer: map[string]int{}, Duration: map[string]time.Duration{}}
	for _, name := range names {
		switch b.schema.Argument(name).Type {
		case language.Flag:
			a.Flag[name] = b.Flag(name)
		case language.Integer:
			a.Integer[name] = b.Integer(name)
		case language.Duration:
			a.Duration[name] = b.Duration(name)
		case language.Object:
			a.Headers = b.headersOfAttempt(name)
		default:
			a.Text[name] = b.Text(name)
		}
	}
	return a
}
