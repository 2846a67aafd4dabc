package expr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/each"
)

// A Lack identifies a variable or env() that has no value.
type Lack int

// Lacks lists some of those that v waits for, and at least one if Lacking has been told of any.
func (v Value) Lacks() []Lack {
	lacks := slices.Clone(v.lacks)
	if v.parts != nil {
		for _, part := range slices.Concat(v.parts.pieces, v.parts.variants, v.parts.items) {
			lacks = append(lacks, part.Lacks()...)
		}
	}
	slices.Sort(lacks)
	return slices.Compact(lacks)
}

// Lacking has each unknown item of v wait for lacks, unless it says what it waits for.
// So an operation need not pass them on: one that does only makes the answer narrower.
func (v Value) Lacking(lacks ...Lack) Value {
	switch {
	case len(lacks) == 0 || v.WhollyKnown():
	case v.Known():
		items := each.Map(v.Items(), func(item Value) Value { return item.Lacking(lacks...) })
		p := &parts{items: items, isObject: v.parts.isObject, keys: v.parts.keys, index: v.parts.index, hasSecretKey: v.parts.hasSecretKey, instance: v.parts.instance}
		if v.IsSet() {
			p.once.Do(func() { p.typed = v.Cty() })
		}
		v.parts = p
	case len(v.Lacks()) == 0:
		v.lacks = lacks
	}
	return v
}

// noteAttempts remembers the arguments of try() and can() whose failure has an
// answer. There, an environment variable that is not set must fail.
func (c *compiler) noteAttempts(x hclsyntax.Expression) {
	call, ok := x.(*hclsyntax.FunctionCallExpr)
	if !ok {
		return
	}
	for i, arg := range call.Args {
		if call.Name == "can" || call.Name == "try" && i < len(call.Args)-1 {
			c.attempts = append(c.attempts, arg.Range())
		}
	}
}

func (c *compiler) isAttempt(at hcl.Range) bool { return slices.ContainsFunc(c.attempts, at.Overlaps) }
