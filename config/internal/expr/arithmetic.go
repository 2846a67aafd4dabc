package expr

import (
	"errors"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

// HCL computes in binary, where 19.99 * 100 is not 1999. These work on fractions.
var arithmetic = map[*hclsyntax.Operation]func(a, b fraction) (fraction, error){
	hclsyntax.OpAdd:      fraction.plus,
	hclsyntax.OpSubtract: fraction.minus,
	hclsyntax.OpMultiply: fraction.times,
	hclsyntax.OpDivide:   fraction.over,
	hclsyntax.OpModulo:   fraction.modulo,
}

// fraction reads a number, or a text that is one.
func (v Value) fraction() (fraction, error) {
	switch {
	case v.exact.isSet():
		return v.exact, nil
	case v.Kind != schema.Number && v.Kind != schema.Text:
		return fraction{}, errNotNumber
	}
	return parseFraction(v.Text)
}

func invalidNumber(at hcl.Range, reason error) error {
	return Errorf(at, "Invalid number", "The result cannot be computed: %v.", reason)
}

// exactly applies operate from left to right. It reports false if an operand
// is unknown or no number, which is left to HCL and its messages.
func exactly(operate func(a, b fraction) (fraction, error), at hcl.Range, operands ...Value) (_ Value, applies bool, _ error) {
	numbers := make([]fraction, len(operands))
	for i, operand := range operands {
		var err error
		numbers[i], err = operand.fraction()
		if errors.Is(err, errNotNumber) {
			return Value{}, false, nil
		} else if err != nil {
			return Value{}, true, invalidNumber(at, err)
		}
	}
	v := derived(operands...)
	v.Kind, v.exact = schema.Number, numbers[0]
	for _, next := range numbers[1:] {
		var err error
		v.exact, err = operate(v.exact, next)
		if err != nil {
			return Value{}, true, invalidNumber(at, err)
		}
	}
	v.Text = v.exact.text()
	return v, true, nil
}

func (c call) sum() (Value, error) {
	if items := c.args[0].Items(); c.args[0].IsList() && len(items) > 0 {
		if v, applies, err := exactly(fraction.plus, c.Range(), items...); applies {
			return v, err
		}
	}
	return c.library()
}

// pow is exact for a whole exponent, unless the result would have thousands of digits.
func (c call) pow() (Value, error) {
	if exponent, err := strconv.ParseInt(c.args[1].Text, 10, 32); err == nil {
		raise := func(base, _ fraction) (fraction, error) { return base.power(exponent) }
		if v, applies, err := exactly(raise, c.Range(), c.args...); applies && err == nil {
			return v, nil
		}
	}
	return c.library()
}

// hasComputed reports whether an argument may be a fraction, of which its text, and so cty, has only some digits.
func (c call) hasComputed() bool {
	return slices.ContainsFunc(c.args, func(v Value) bool { return v.exact.isSet() })
}

// extreme is max for the sign 1, and min for -1.
func extreme(sign int) func(call) (Value, error) {
	return func(c call) (Value, error) {
		if !c.hasComputed() {
			return c.library()
		}
		v, applies, err := exactly(func(a, b fraction) (fraction, error) {
			if b.compare(a) == sign {
				return b, nil
			}
			return a, nil
		}, c.Range(), c.args...)
		if !applies {
			return c.library()
		}
		return v, err
	}
}

func (c call) abs() (Value, error) {
	if len(c.args) != 1 || !c.hasComputed() {
		return c.library()
	}
	opposite := c.args[0]
	opposite.exact = opposite.exact.negated()
	c.args = []Value{c.args[0], opposite}
	return extreme(1)(c)
}

var numberVerb = lazy.Regexp(`%[-+# 0-9.\[\]]*[bdoxXeEfgG]`)

// takesHuge reports whether one of cty's functions would make a number of a
// text such as "1e999999999", and then spend minutes on its digits.
func (c call) takesHuge() bool {
	formats := (c.Name == "format" || c.Name == "formatlist") && len(c.args) > 0 && numberVerb.MatchString(c.args[0].Text)
	for i, arg := range c.args {
		if (formats || takesNumber(c.Name, i)) && slices.ContainsFunc(append([]Value{arg}, arg.Items()...), func(v Value) bool { return isHuge(v.Text) }) {
			return true
		}
	}
	return false
}

// takesNumber reports whether a function's argument is a number, or a list of them.
func takesNumber(function string, argument int) bool {
	switch function {
	case "abs", "ceil", "floor", "log", "max", "min", "pow", "range", "signum", "sum", "tonumber":
		return true
	case "chunklist", "element", "parseint", "slice", "substr":
		return argument > 0
	}
	return function == "indent" && argument == 0
}
