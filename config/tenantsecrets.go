package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers/secret"
)

// This file finds the credentials of tenants before any of them logs in, since a plan shows control rows and saves variables.

// noteCredentials takes the auth block, decoded for the source but for no row.
func (t *tenancy) noteCredentials(b *block) {
	control := t.source.Control
	for _, a := range b.schema.Arguments {
		written := b.evaluated[a.Name]
		switch {
		case !written.uses["each"]:
		case b.isCredential(&a):
			control.noteSent(written.preview.Columns(), secret.Certain)
			b.hideChoices(b.attribute(a.Name).Expr)
		case a.Type == language.Object && b.schema.Argument("url") == nil:
			control.noteSentColumns(&request{headers: b.part(a.Name)})
		case a.Type == language.Pairs:
			control.noteSentColumns(&request{query: b.part(a.Name)})
		case a.Sensitive && a.Type == language.Text: // a user name may be an API key
			for _, column := range written.preview.Columns() {
				if secret.Judge(column) >= secret.Likely {
					control.noteSent([]string{column}, secret.Certain)
				}
			}
		}
	}
	if b.schema.Argument("url") != nil {
		control.noteSentColumns(b.readRequest())
	}
	_ = hclsyntax.VisitAll(b.syntax.Body, func(node hclsyntax.Node) hcl.Diagnostics { // only the callback's diagnostics come back
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			t.noteNamedCredentials(b, object)
		}
		return nil
	})
	control.loginReads = t.reads
}

func (b *block) isCredential(a *language.Argument) bool {
	isLoneUser := a.Name == "username" && !b.Has("password")
	return a.Type == language.Secret || a.Type == language.Password || secret.Judge(a.Name) == secret.Certain || isLoneUser
}

// noteNamedCredentials is hideLogin for what a row supplies or chooses.
func (t *tenancy) noteNamedCredentials(b *block, object *hclsyntax.ObjectConsExpr) {
	for _, item := range object.Items {
		name, err := b.env.Compile(item.KeyExpr, t.source.each)(expr.Frame{})
		if err != nil || judgeParameter(name.Text) < secret.Likely || !slices.ContainsFunc(item.ValueExpr.Variables(), isEach) {
			continue
		}
		if value, err := b.env.Compile(item.ValueExpr, t.source.each)(expr.Frame{}); err == nil {
			t.source.Control.noteSent(value.Columns(), secret.Certain)
		}
		b.hideChoices(item.ValueExpr)
	}
}

// choosingArgument is the position of the argument that only says which value a function returns.
var choosingArgument = map[string]int{"env": 0, "file": 0, "templatefile": 0, "lookup": 1}

// hideChoices registers all that a row could pick for a credential, as in
// var.tokens[each.key] or var.tenants[each.key].token, though the variable is not marked sensitive.
func (b *block) hideChoices(x hclsyntax.Expression) {
	var choosers []hcl.Range
	var members []string
	visit(x, func(node hclsyntax.Node) {
		switch node := node.(type) {
		case *hclsyntax.IndexExpr:
			choosers = append(choosers, node.Key.Range())
		case *hclsyntax.ConditionalExpr:
			choosers = append(choosers, node.Condition.Range())
		case *hclsyntax.FunctionCallExpr:
			if at, chooses := choosingArgument[node.Name]; chooses && at < len(node.Args) {
				choosers = append(choosers, node.Args[at].Range())
			}
		case *hclsyntax.RelativeTraversalExpr:
			members = append(members, expr.StepName(node.Traversal[len(node.Traversal)-1]))
		}
	})
	var hide func(v expr.Value, isPicked bool)
	hide = func(v expr.Value, isPicked bool) {
		if v.IsPlain() && isPicked {
			b.secrets.Add(strings.TrimSpace(v.Text))
		}
		for i, item := range v.Items() {
			hide(item, len(members) == 0 || v.IsObject() && slices.Contains(members, v.Keys()[i]))
		}
	}
	for _, reference := range x.Variables() {
		if !slices.ContainsFunc(choosers, reference.SourceRange().Overlaps) {
			hide(b.valueOf(reference), true)
		}
	}
}

// valueOf is what a reference to a variable, local or output gives. For any other it is unknown.
func (l *loader) valueOf(reference hcl.Traversal) expr.Value {
	if root := reference.RootName(); root != "var" && root != "local" && root != "module" && (root != "each" || l.each == nil) {
		return expr.Value{}
	}
	x := &hclsyntax.ScopeTraversalExpr{Traversal: reference, SrcRange: reference.SourceRange()}
	v, _ := l.env.Compile(x, expr.Each{Instance: l.each})(expr.Frame{}) // the expression that holds it reports a mistake
	return v
}

// LogsInWith reports whether a column is a credential of the source's auth block.
func (c *Control) LogsInWith(column string) bool {
	return c.loginReads != nil && c.loginReads(column) && c.SendsAsCredential(column)
}
