package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
)

// This file reads the arguments that name a block, directly or through a module's inputs and outputs.

var blockRoots = each.Map(expr.BlockKinds, func(kind address.Kind) string { return string(kind) })

func authsOf(l *loader) map[string]*authBlock     { return l.auths }
func sourcesOf(l *loader) map[string]*sourceBlock { return l.sources }
func tablesOf(l *loader) map[string]*tableBlock   { return l.tables }
func databasesOf(l *loader) map[string]*Database  { return l.databases }

// referTo returns the block that an argument such as auth = auth.shop names. An argument that is null counts as left out.
func referTo[T any](b *block, kind address.Kind, name string, declared func(*loader) map[string]*T) *T {
	attr := b.attribute(name)
	if attr == nil {
		return nil
	}
	v := b.reference(attr.Expr, kind)
	if v.IsNull() {
		b.evaluated[name] = argument{preview: v}
		return nil
	}
	target := resolve(b.shared, v, attr.Expr.Range(), declared)
	b.unsure[name] = target == nil
	return target
}

// resolve evaluates the block that v refers to, if that is yet to be done, and returns it.
func resolve[T any](s *shared, v expr.Value, at hcl.Range, declared func(*loader) map[string]*T) *T {
	to, ok := v.RefersTo()
	if !ok || !s.declarations.need(to, at) {
		return nil
	}
	return declared(s.loaders[to.Module])[to.Name]
}

// reference evaluates x to a reference of that kind, to null, or else to an unknown value.
func (l *loader) reference(x hclsyntax.Expression, kind address.Kind) expr.Value {
	direct, diags := hcl.AbsTraversalForExpr(x)
	isDirect := !diags.HasErrors() && len(direct) == 2 && direct.RootName() == string(kind)
	if !isDirect && !isComputed(x) {
		written := strings.Trim(l.source(x.Range()), `"${}`)
		meant := suggest.Nearest(written[strings.LastIndexByte(written, '.')+1:], l.blockNames(kind))
		l.fail(x.Range(), "Invalid reference", "Write this as %s.%s, without quotes.", kind, cmp.Or(meant, "NAME"))
		return expr.Value{}
	}
	v := l.compile(x, scope{references: true}).preview
	if to, _ := v.RefersTo(); v.Known() && !v.IsNull() && to.Kind != kind {
		l.fail(x.Range(), "Invalid reference", "This must be a reference such as %s.NAME, without quotes, and is %s.", kind, v.Describe())
		return expr.Value{}
	}
	return v
}

// isComputed reports whether x may give a reference that is not written out.
func isComputed(x hclsyntax.Expression) bool {
	return slices.ContainsFunc(x.Variables(), func(reference hcl.Traversal) bool {
		return slices.Contains([]string{"var", "local", "module", "each"}, reference.RootName())
	})
}

func (l *loader) blockNames(kind address.Kind) []string {
	switch kind {
	case address.Table:
		return slices.Sorted(maps.Keys(l.tables))
	case address.Database:
		return slices.Sorted(maps.Keys(l.databases))
	}
	return l.labels(string(kind))
}

// hasBlock counts the tables of rejects and the histories too, which have no block of their own.
func (l *loader) hasBlock(kind address.Kind, name string) bool {
	return l.has(string(kind), name) || kind == address.Table && l.tables[name] != nil
}

// checkBlockReference checks a reference such as auth.shop.
func (l *loader) checkBlockReference(reference hcl.Traversal) bool {
	kind, name := address.Kind(reference.RootName()), stepName(reference, 1)
	switch {
	case kind == address.Database && l.caller != nil:
		if !l.unreadable["database"] {
			l.fail(reference.SourceRange(), "Database in a module", "A module cannot name the root's databases. Give its module block database = %s, or pass that as an input.", l.source(reference.SourceRange()))
		}
		return false
	case l.hasBlock(kind, name), kind == address.Database && l.databases[name] != nil:
		return true
	}
	return l.checkDeclared(reference, string(kind), l.blockNames(kind))
}

// tableAt returns the table that a reference has named.
func (s *shared) tableAt(a address.Address) *tableBlock { return s.loaders[a.Module].tables[a.Name] }
