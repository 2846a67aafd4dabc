package xmltree

import (
	"errors"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// pattern recognises records by their start tags and those around them.
type pattern struct {
	steps  []patternStep
	filter *Step // tests a record once it is complete
}

type patternStep struct {
	test     nameTest
	anyDepth bool
}

// states has bit n set when an element's children may match step n.
type states uint64

var (
	// A predicate that is not a comparison or a plain path may be a position.
	positional   = lazy.Regexp(`\[[\s\d(+*/-]*\]|\[[^=<>\]]*\b(count|number|sum|string-length)\(|\b(position|last)\(`)
	asksForFirst = lazy.Regexp(`\[\s*1\s*\]`)
	wildcard     = lazy.Regexp(`\*|node\(|//@`)
	// A lookup may ask for the first or last of something, but count nothing.
	counting = lazy.Regexp(`\[\s*([2-9]|\d\d)|\b(position|count|sum)\(|last\(\)\s*[^\s\]]|(preceding|following)[a-z-]*::`)
)

var errPattern = errors.New("a stream finds records by element names, with at most a test of the record's own content, like /orders/order[@status='open']")

func (p *Path) pattern() (pattern, error) {
	const mostSteps = 63
	if len(p.segments) == 0 || len(p.segments) > mostSteps || positional.MatchString(strings.ReplaceAll(p.outline, "[*]", "")) {
		return pattern{}, errPattern
	}
	var found pattern
	for i, s := range p.segments {
		if !plainTest.MatchString(s.test) || s.test[0] == '@' || s.predicates != "" && (i < len(p.segments)-1 || looksOutward(s.predicates)) {
			return pattern{}, errPattern
		}
		test, err := p.nameTest(s.test)
		if err == nil && s.predicates != "" {
			found.filter, err = p.expression("self::*" + s.predicates)
		}
		if err != nil {
			return pattern{}, err
		}
		found.steps = append(found.steps, patternStep{test, s.anyDepth})
	}
	return found, nil
}

// enter returns an element's states, given its parent's.
func (p pattern) enter(around states, element *Node) (inside states) {
	for i, step := range p.steps {
		if around&(1<<i) == 0 {
			continue
		}
		if step.anyDepth {
			inside |= 1 << i
		}
		if step.test.matches(element) {
			inside |= 2 << i
		}
	}
	return inside
}

func (p pattern) isRecord(s states) bool { return s&(1<<len(p.steps)) != 0 }

// isNamed is false for records that a wildcard finds.
func (p pattern) isNamed() bool { return p.steps[len(p.steps)-1].test.local != "" }

// leadsOn reports whether the path names an element of states s on its way to the records.
func (p pattern) leadsOn(s states) bool {
	for i, step := range p.steps {
		if s&(1<<i) != 0 && !step.anyDepth {
			return true
		}
	}
	return false
}

// isParent reports whether records are looked for in an element of states s.
func (p pattern) isParent(s states) bool { return s&(1<<(len(p.steps)-1)) != 0 }

// CheckStreamedRecords refuses a path to records that a stream cannot follow.
func (p *Path) CheckStreamedRecords() error {
	_, err := p.pattern()
	return err
}

// StreamsAsLookup is false for a lookup that a stream might answer wrongly.
func (p *Path) StreamsAsLookup() bool { return len(p.Steps) > 0 && !counting.MatchString(p.outline) }

// StreamsAsField is false for a field that is known to need the whole document.
// Others may still turn out to, once the order of its elements is seen.
func (p *Path) StreamsAsField() bool {
	return !p.Absolute || len(p.Steps) > 0 && !p.Steps[0].isExpression
}

// IsAttributeAround reports whether p only steps out, and then reads an attribute. Every
// stream serves that, since the start tags around a record come before it and stay open.
func (p *Path) IsAttributeAround() bool {
	rest := p.segments
	for len(rest) > 0 && rest[0] == (segment{test: ".."}) {
		rest = rest[1:]
	}
	return !p.Absolute && len(rest) == 1 && rest[0].isNamed() && rest[0].test[0] == '@' && rest[0].predicates == ""
}

// mentions are the names that paths may look for outside a record. The name
// "*" stands for all.
type mentions map[string]bool

func (m mentions) add(p *Path) {
	for _, name := range names.FindAllString(p.outline, -1) {
		m[name] = true
	}
	if wildcard.MatchString(strings.ReplaceAll(p.outline, "[*]", "")) {
		m["*"] = true
	}
}

func (m mentions) include(n *Node) bool { return m[n.Name.Local] || m["*"] }

func (m mentions) includeAnyIn(n *Node) bool {
	return len(m) > 0 && (m.include(n) || n.holds(m.includeAnyIn))
}
