package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
)

// readLocals evaluates each local after those it refers to.
func (l *loader) readLocals() {
	written := map[string]*hclsyntax.Attribute{}
	for _, b := range l.blocks["locals"] {
		for _, nested := range b.Body.Blocks {
			l.fail(nested.TypeRange, "Block in locals", "locals holds only values. Write %s = { ... } for an object.", nested.Type)
			l.env.Locals[nested.Type] = expr.Value{}
		}
		for name, attr := range b.Body.Attributes {
			if first := written[name]; first != nil {
				l.fail(attr.NameRange, "Duplicate local", "There is already a local named %q, at %s.", name, where(first.NameRange))
				continue
			}
			written[name], l.env.Locals[name] = attr, expr.Value{}
		}
	}
	needs := func(name string) (needed []edge[string]) {
		for _, reference := range written[name].Expr.Variables() {
			if other := stepName(reference, 1); reference.RootName() == "local" && written[other] != nil {
				needed = append(needed, edge[string]{other, reference.SourceRange()})
			}
		}
		return needed
	}
	address := func(name string) string { return "local." + name }
	for _, name := range inOrder(l, slices.Sorted(maps.Keys(written)), needs, address) {
		a := l.compile(written[name].Expr, scope{roots: "run"})
		l.env.Locals[name] = a.preview
		if a.node != nil {
			l.noteClock(address(name), written[name].Expr)
		}
		if a.uses["run"] {
			l.env.RunLocals[name] = a.node
		}
	}
}
