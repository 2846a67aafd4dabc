package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/moves"
	"github.com/decant/decant/internal/suggest"
)

// movedBlock is a moved block, in one instance of the module that holds it.
type movedBlock struct {
	*block
	moves.Move
	from, to endpoint
	// wholeCall is set for a move between two module blocks, whose instances keep their keys.
	wholeCall bool
}

// endpoint is the from or to of a moved block, as seen from the module that holds it.
type endpoint struct {
	calls []address.Call
	kind  address.Kind // callNode for a module
	name  string
}

var movable = []address.Kind{address.Source, address.Table, address.Auth}

// readMoved returns nil for a block with mistakes.
func (l *loader) readMoved(syntax *hclsyntax.Block) *movedBlock {
	m := &movedBlock{block: l.open(syntax)}
	var hasFrom, hasTo bool
	m.from, hasFrom = m.endpoint("from")
	m.to, hasTo = m.endpoint("to")
	if !hasFrom || !hasTo {
		return nil
	}
	if m.from.kind != m.to.kind {
		m.fail(m.at("to"), "Move between kinds", "from names %s, and to names %s. A block keeps its kind when it moves: write one moved block for each source that goes into a module.",
			withArticle(m.from.kind), withArticle(m.to.kind))
		return nil
	}
	m.wholeCall = m.from.kind == callNode && !m.from.isKeyed() && !m.to.isKeyed()
	m.From, m.To = m.from.in(l.module), m.to.in(l.module)
	if m.From == m.To {
		m.fail(m.at("to"), "Move to the same address", "from and to are both %s. Give from the address that it had before.", m.To)
		return nil
	}
	if m.from.kind == callNode && !m.wholeCall {
		m.From, m.To = m.From+".", m.To+"."
	}
	return m
}

func withArticle(kind address.Kind) string {
	if kind == address.Auth {
		return "an auth"
	}
	return "a " + string(kind)
}

func (m *movedBlock) endpoint(argument string) (e endpoint, ok bool) {
	attr := m.syntax.Body.Attributes[argument]
	if attr == nil {
		if !m.unsure[argument] {
			m.fail(m.syntax.DefRange(), "Missing "+argument, "A moved block needs from and to, such as from = source.deals and to = module.crm.source.deals.")
		}
		return e, false
	}
	if steps, problems := hcl.AbsTraversalForExpr(attr.Expr); !problems.HasErrors() {
		e, ok = parseEndpoint(steps)
	}
	if !ok {
		m.fail(attr.Expr.Range(), "Invalid "+argument, `This must be the address of a source, table, auth or module, without quotes around it and without variables, `+
			`such as table.deals, module.crm or module.crm["acme"].source.deals.`)
	}
	return e, ok
}

func parseEndpoint(steps hcl.Traversal) (e endpoint, ok bool) {
	for len(steps) >= 2 {
		kind, name := address.Kind(stepText(steps[0])), stepText(steps[1])
		if kind != callNode {
			e.kind, e.name = kind, name
			return e, slices.Contains(movable, kind) && name != "" && len(steps) == 2
		}
		call := address.Call{Name: name}
		if steps = steps[2:]; len(steps) > 0 {
			if index, isIndex := steps[0].(hcl.TraverseIndex); isIndex && index.Key.Type() == cty.String {
				call.Keyed, call.Key, steps = true, index.Key.AsString(), steps[1:]
			}
		}
		if !hclsyntax.ValidIdentifier(name) {
			return e, false
		}
		e.kind, e.calls = callNode, append(e.calls, call)
	}
	return e, len(steps) == 0
}

func stepText(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

func (e endpoint) isKeyed() bool { return e.calls[len(e.calls)-1].Keyed }

// in is the whole address, for a block that stands in module.
func (e endpoint) in(module address.Module) string {
	for _, call := range e.calls {
		module = module.Child(call)
	}
	if e.kind == callNode {
		return module.String()
	}
	return module.Address(e.kind, e.name).String()
}

// find reports whether e is declared, and otherwise may have a hint. It is not sure of an instance that waits for a variable.
func (m *movedBlock) find(e endpoint) (declared, sure bool, hint string) {
	l := m.loader
	for i, step := range e.calls {
		c := l.calls[step.Name]
		switch {
		case c == nil:
			return false, !l.unreadable["module"], suggest.Hint(step.Name, l.labels("module"))
		case m.wholeCall && i == len(e.calls)-1:
			return true, true, ""
		case c.hasForEach() && !step.Keyed:
			return false, true, " module." + c.name + ` has a for_each, so name one of its instances, as in module.` + c.name + `["KEY"].`
		case !c.hasForEach() && step.Keyed:
			return false, true, " module." + c.name + " has no for_each, so it takes no key."
		case c.folder == nil || c.standIn != nil:
			return false, false, ""
		case c.instances[step.Key] == nil:
			return false, true, suggest.Hint(step.Key, slices.Sorted(maps.Keys(c.instances)))
		}
		l = c.instances[step.Key]
	}
	if e.kind == callNode || l.hasBlock(e.kind, e.name) {
		return true, true, ""
	}
	return false, !l.unreadable[string(e.kind)], suggest.Hint(e.name, l.labels(string(e.kind)))
}
