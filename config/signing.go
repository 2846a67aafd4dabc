package config

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/secret"
)

// headersOfAttempt reads an object of headers that may use request.
func (b *block) headersOfAttempt(name string) func(own.Attempt) (http.Header, error) {
	headers, row := b.part(name), b.context.row
	if headers.node == nil {
		return nil
	}
	b.hideNamed(headers.preview)
	b.hideLogin(headers.preview)
	b.hideSigningKeys(name)
	rehearse(headers, render.Headers)
	if b.Sure(name) && headers.preview.IsObject() && len(headers.preview.Keys()) == 0 {
		b.Invalid(name, "This needs at least one header.")
	}
	return func(a own.Attempt) (http.Header, error) {
		params, err := renderPart(headers, expr.Frame{Scope: row, Attempt: &a}, render.Headers)
		made := http.Header{}
		for _, p := range params {
			made.Add(p.Name, p.Value)
		}
		return made, err
	}
}

// hideSigningKeys makes a credential of whatever an argument signs with, however it is named or declared.
func (b *block) hideSigningKeys(name string) {
	var each expr.Each
	if b.context.source != nil {
		each = b.context.source.each
	}
	each.Instance = b.each
	for _, call := range callsIn(b.attribute(name).Expr) {
		if !isHMAC(call) || len(call.Args) == 0 || readsBoundName(call.Args[0], b.attribute(name).Expr) {
			continue
		}
		if !slices.ContainsFunc(callsIn(call.Args[0]), isHMAC) { // a derived key is also made from what is no secret
			b.hideChoices(call.Args[0])
		}
		key, _ := b.env.Compile(call.Args[0], each)(expr.Frame{Scope: b.context.row}) // the whole argument reports a mistake
		if key.IsPlain() {
			b.secrets.AddCredential(strings.TrimSpace(key.Text))
		} else if b.context.source != nil {
			b.context.source.Control.noteSent(key.Columns(), secret.Certain)
		}
	}
}

func isHMAC(call *hclsyntax.FunctionCallExpr) bool { return strings.HasPrefix(call.Name, "hmac_") }

// readsBoundName reports whether inner reads a name that a for expression in outer introduces.
func readsBoundName(inner, outer hclsyntax.Expression) bool {
	return slices.ContainsFunc(inner.Variables(), func(reference hcl.Traversal) bool {
		return !slices.ContainsFunc(outer.Variables(), func(free hcl.Traversal) bool { return free.SourceRange() == reference.SourceRange() })
	})
}
