package jsonpath

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
)

// predicate tests the JSON of one member or element.
type predicate func(value string) bool

// operand is a literal's JSON, or else steps from the value under test.
type operand struct {
	literal string
	steps   []Step
}

func (o operand) in(value string) string {
	if o.literal != "" {
		return o.literal
	}
	return FirstIn(value, o.steps)
}

var comparisons = []struct {
	operator string
	holds    func(a, b string) bool
}{
	{"==", equal},
	{"!=", func(a, b string) bool { return !equal(a, b) }},
	{"<=", func(a, b string) bool { return less(a, b) || equal(a, b) }},
	{">=", func(a, b string) bool { return less(b, a) || equal(a, b) }},
	{"<", less},
	{">", func(a, b string) bool { return less(b, a) }},
}

func (p *parser) or() predicate {
	left := p.and()
	if !p.takeSpaced("||") {
		return left
	}
	right := p.or()
	return func(value string) bool { return left(value) || right(value) }
}

func (p *parser) and() predicate {
	left := p.term()
	if !p.takeSpaced("&&") {
		return left
	}
	right := p.and()
	return func(value string) bool { return left(value) && right(value) }
}

func (p *parser) term() predicate {
	if p.takeSpaced("!") {
		test := p.group()
		if test == nil {
			test = p.exists(p.operand())
		}
		return func(value string) bool { return !test(value) }
	}
	if test := p.group(); test != nil {
		return test
	}
	left := p.operand()
	for _, comparison := range comparisons {
		if !p.takeSpaced(comparison.operator) {
			continue
		}
		right := p.operand()
		if slices.ContainsFunc(slices.Concat(left.steps, right.steps), func(s Step) bool { return s.Many() }) {
			p.fail("a filter compares single values, not wildcards, slices, filters or ..")
		}
		return func(value string) bool { return comparison.holds(left.in(value), right.in(value)) }
	}
	return p.exists(left)
}

// group is nil where no parenthesis opens.
func (p *parser) group() predicate {
	if !p.takeSpaced("(") {
		return nil
	}
	p.depth++
	if p.depth > limit.Depth {
		p.fail("the filter nests too deeply")
	}
	test := p.or()
	if !p.takeSpaced(")") {
		p.unexpected("expected )")
	}
	p.depth--
	return test
}

func (p *parser) exists(o operand) predicate {
	p.filter.Typed = true
	if o.literal != "" {
		p.fail("a filter cannot test %s alone; compare it, like [?@.id == 1]", o.literal)
	}
	return func(value string) bool { return o.in(value) != "" }
}

func (p *parser) operand() operand {
	switch c := p.peek(); {
	case p.take("@"):
		steps := p.steps()
		p.filter.Tested = append(p.filter.Tested, fieldOf(steps)...)
		p.filter.Typed = p.filter.Typed || len(steps) != 1 || steps[0].Kind != Name
		return operand{steps: steps}
	case c == '\'' || c == '"':
		return operand{literal: string(jsonscan.AppendQuoted(nil, p.quoted()))}
	case c == '$':
		p.fail("a filter cannot read outside the value it tests; begin with @ instead of $")
	}
	p.filter.Typed = true
	for _, word := range []string{"true", "false", "null"} {
		if p.take(word) {
			return operand{literal: word}
		}
	}
	start := p.at
	end, ok := jsonscan.Number(p.text, start)
	if !ok {
		p.unexpected("a filter compares @ paths, 'text', numbers, true, false and null, and has no functions")
		return operand{}
	}
	p.at = end
	return operand{literal: p.text[start:end]}
}
