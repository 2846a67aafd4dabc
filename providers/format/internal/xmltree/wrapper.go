package xmltree

import (
	"fmt"
	"slices"
	"strings"
)

// Wrappers describe the elements between a row and the repeating level around
// it, such as <items> in items/item: what each holds, innermost first.
type Wrappers []nameTest

// Wrappers returns those of the rows at p. There are none unless p names each
// element on its way down.
func (p *Path) Wrappers() Wrappers {
	if p.Absolute {
		return nil
	}
	var wrappers Wrappers
	segments := slices.DeleteFunc(slices.Clone(p.segments), func(s segment) bool { return s == segment{test: "."} })
	for i, s := range slices.Backward(segments) {
		if !s.isNamed() || s.test[0] == '@' {
			return nil
		}
		if i == 0 || segments[i-1].flattens {
			break
		}
		test, _ := p.nameTest(s.test) // ParsePath checked the prefix
		wrappers = append(wrappers, test)
	}
	return wrappers
}

func (s segment) isNamed() bool { return !s.anyDepth && plainTest.MatchString(s.test) }

// StepsPast returns p's steps from a row inside wrappers, which a single
// leading .. steps past. Every other path keeps its meaning in XPath.
func (p *Path) StepsPast(wrappers Wrappers) []*Step {
	if len(wrappers) == 0 || p.Absolute || len(p.segments) < 2 || p.segments[0] != (segment{test: ".."}) ||
		!p.segments[1].isNamed() || slices.ContainsFunc(p.segments[1:], segment.converges) {
		return p.Steps
	}
	steps := slices.Clone(p.Steps)
	next := past{step: steps[1], wrappers: wrappers, rest: strings.TrimPrefix(join(p.segments[1:]), "./")}
	steps[1] = &Step{Text: fmt.Sprintf("%s past %v", steps[1].Text, wrappers), Flattens: steps[1].Flattens, Select: next.selectFrom}
	return steps
}

// past is the step after a .. that may have led to a mere wrapper.
type past struct {
	step     *Step
	wrappers Wrappers
	rest     string // the path from this step on
}

// selectFrom tries the row's parent n and then the elements around it. It
// refuses a match that the path may not have meant.
func (p *past) selectFrom(to []*Node, n *Node) ([]*Node, error) {
	found, err := p.step.Select(to, n)
	inner, onlyWrappers := n, true
	for i, content := range p.wrappers {
		if err != nil || len(found) > len(to) || n.repeats() {
			break
		}
		isOther := func(c *Node) bool { return !content.matches(c) }
		onlyWrappers = onlyWrappers && !n.holds(isOther) && (p.rest[0] != '@' || n.firstAttribute() == nil)
		n = n.parent
		found, err = p.step.Select(to, n)
		if len(found) > len(to) && (!onlyWrappers || i < len(p.wrappers)-1) {
			return nil, fmt.Errorf("<%[1]s> has no %[2]s, but <%[3]s> around it has; write %[4]s%[2]s to read that, or put [*] after %[1]s in `rows` to read only <%[1]s>",
				inner.Name.Local, p.rest, n.Name.Local, strings.Repeat("../", i+2))
		}
	}
	return found, err
}

// repeats reports whether n has a sibling of its name. It looks both ways at
// once, so that a long list costs little.
func (n *Node) repeats() bool {
	for before, after := n.prev, n.next; before != nil || after != nil; {
		if before != nil && before.Name == n.Name || after != nil && after.Name == n.Name {
			return true
		}
		if before != nil {
			before = before.prev
		}
		if after != nil {
			after = after.next
		}
	}
	return false
}
