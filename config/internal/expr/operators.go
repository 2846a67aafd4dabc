package expr

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// truth reads a known condition. As in HCL, the texts "1" and "0" count too.
func truth(v Value, at hcl.Range) (bool, error) {
	if v.Kind == schema.Bool || v.Kind == schema.Text {
		switch v.Text {
		case "true", "1":
			return true, nil
		case "false", "0":
			return false, nil
		}
	}
	return false, Errorf(at, "Invalid condition", "A condition must be true or false, and this is %s. Compare it with == or !=.", v.Describe())
}

func (c *compiler) conditional(x *hclsyntax.ConditionalExpr) Node {
	condition := c.compile(x.Condition)
	branches := []Node{c.compile(x.TrueResult), c.compile(x.FalseResult)}
	return func(f Frame) (Value, error) {
		test, err := condition(f)
		if err != nil {
			return Value{}, err
		}
		if !test.Known() {
			// A variable that has no value yet may rule out the branch that fails.
			return either(f, branches, derived(test).Origin != Authored)
		}
		holds, err := truth(test, x.Condition.Range())
		switch {
		case err != nil:
			return Value{}, err
		case holds:
			return branches[0](f)
		}
		return branches[1](f)
	}
}

// either is a choice among branches that cannot be made yet.
func either(f Frame, branches []Node, strict bool) (Value, error) {
	var variants []Value
	for _, branch := range branches {
		v, err := branch(f)
		if err != nil && strict {
			return Value{}, err
		}
		if err == nil {
			variants = append(variants, v)
		}
	}
	return oneOf(variants), nil
}

func oneOf(variants []Value) Value {
	if len(variants) == 0 {
		return Value{}
	}
	return Value{parts: &parts{variants: variants}}
}

func (c *compiler) binary(x *hclsyntax.BinaryOpExpr) Node {
	left, right := c.compile(x.LHS), c.compile(x.RHS)
	decisive := map[*hclsyntax.Operation]string{hclsyntax.OpLogicalAnd: "false", hclsyntax.OpLogicalOr: "true"}[x.Op]
	return func(f Frame) (Value, error) {
		a, err := left(f)
		if err != nil || a.Kind == schema.Bool && a.Text == decisive {
			return a, err
		}
		b, err := right(f)
		if err != nil {
			return b, err
		}
		if operate := arithmetic[x.Op]; operate != nil {
			if v, applies, err := exactly(operate, x.Range(), a, b); applies {
				return v, err
			}
		}
		return delegate(&hclsyntax.BinaryOpExpr{Op: x.Op, LHS: standIn(a, x.LHS), RHS: standIn(b, x.RHS), SrcRange: x.SrcRange}, a, b)
	}
}

func (c *compiler) unary(x *hclsyntax.UnaryOpExpr) Node {
	return c.over(func(_ Frame, operands []Value) (Value, error) {
		v := operands[0]
		if x.Op == hclsyntax.OpNegate && v.Kind == schema.Number && !strings.HasPrefix(v.Text, "-") {
			v.Text, v.exact = "-"+v.Text, v.exact.negated()
			return v, nil
		}
		if x.Op == hclsyntax.OpNegate {
			if negated, applies, err := exactly(fraction.minus, x.Range(), number(0), v); applies {
				return negated, err
			}
		}
		return delegate(&hclsyntax.UnaryOpExpr{Op: x.Op, Val: standIn(v, x.Val), SrcRange: x.SrcRange}, v)
	}, x.Val)
}

// standIn is an operand that has been evaluated already.
func standIn(v Value, x hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: v.Cty(), SrcRange: x.Range()}
}

// delegate has HCL evaluate an operator or function whose operands are inputs.
func delegate(x hclsyntax.Expression, inputs ...Value) (Value, error) {
	like := derived(inputs...)
	result, diags := x.Value(library)
	if diags.HasErrors() {
		return Value{}, fromDiagnostic(diags[0], x.Range(), len(like.Hidden) > 0)
	}
	v, err := fromCty(result, like)
	if err != nil {
		return Value{}, Errorf(x.Range(), "Invalid number", "The result is infinite or far too large. Is something divided by zero?")
	}
	return v, nil
}

// cause is the part of a function's error that may quote its arguments.
var cause = lazy.Regexp(`(?s): .*`)

func fromDiagnostic(d *hcl.Diagnostic, at hcl.Range, sensitive bool) error {
	if d.Subject != nil {
		at = *d.Subject
	}
	if sensitive {
		return &Error{Summary: d.Summary, Detail: cause.ReplaceAllString(d.Detail, ": the reason would show a "+secret.Mask+" value."), Range: at}
	}
	return &Error{Summary: d.Summary, Detail: d.Detail, Range: at}
}
