package selector

import (
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/schema"
)

// JSON matches the value at i.
func (s Spot) JSON(t *jsonscan.Text, i int) {
	if !s.Idle() {
		s.m.json(s.node, s.base(), t, i)
	}
}

// json fills the cells of n and below from the value at start, and returns its
// end. Members and wildcards, the usual steps, are matched while finding it.
func (m *Matcher) json(n *node, base int32, t *jsonscan.Text, start int) (end int) {
	others := n.others
	switch opener := t.S[start]; {
	case opener == '{' && len(n.names) > 0:
		end = m.members(n, base, t, start)
	case opener == '[' && len(others) > 0 && takesAll(others[0]):
		end = m.elements(others[0], base, t, start)
		others = others[1:]
	default:
		end = t.End(start)
	}
	for _, other := range others {
		m.selected(other, base, t, start)
	}
	m.cells[base+n.cell] = cell{kind: token, text: t.S[start:end]}
	return end
}

func takesAll(n *node) bool {
	return n.step.JSON.Kind == jsonpath.Wildcard || n.step.JSON.Kind == jsonpath.Items
}

func (m *Matcher) members(n *node, base int32, t *jsonscan.Text, i int) int {
	i, more := t.Next(i, true)
	for ; more; i, more = t.Next(i, false) {
		var name string
		name, i = t.Key(i)
		if child := n.named(name); child != nil && m.cells[base+child.cell].kind == schema.Missing {
			i = m.json(child, base, t, i)
		} else {
			i = t.End(i)
		}
	}
	return i
}

func (m *Matcher) elements(level *node, base int32, t *jsonscan.Text, start int) int {
	m.cells[base+level.list] = cell{kind: list}
	last := int32(none)
	i, more := t.Next(start, true)
	for index := 0; more; index++ {
		last = m.extend(level, base, last, Position{Index: index})
		if last == none {
			return t.End(start)
		}
		i, more = t.Next(m.fill(level, last, t, i), false)
	}
	return i
}

// fill matches the value at start into a new frame of level, and returns its end.
func (m *Matcher) fill(level *node, f int32, t *jsonscan.Text, start int) (end int) {
	if !m.frames[f].lazy {
		return m.json(level, m.frames[f].cells, t, start)
	}
	end = t.End(start)
	m.cells[m.frames[f].cells] = cell{kind: token, text: t.S[start:end]}
	return end
}

func (m *Matcher) selected(n *node, base int32, t *jsonscan.Text, i int) {
	step := &n.step.JSON
	if step.Many() && (t.S[i] == '[' || t.S[i] == '{') {
		m.cells[base+n.list] = cell{kind: list}
	}
	last := int32(none)
	visit := func(c jsonpath.Child) bool {
		if !step.Many() {
			m.json(n, base, t, c.Start)
			return false
		}
		last = m.extend(n, base, last, c)
		if last != none {
			m.fill(n, last, t, c.Start)
		}
		return last != none
	}
	switch {
	case isLone(n, t, i):
		if end := t.End(i); step.Passes(t.S[i:end]) {
			visit(jsonpath.Child{Start: i, End: end})
		}
	case step.Kind == jsonpath.Items && isScalar(t.S[i]) && onlyNamed(n.expected()):
		// It has no fields, so its row would be blank.
	default:
		step.Each(t, i, visit)
	}
}

// isLone reports whether the value at i is the one element of the list that n's step expects.
func isLone(n *node, t *jsonscan.Text, i int) bool {
	step := &n.step.JSON
	if isScalar(t.S[i]) {
		return step.Kind == jsonpath.Wildcard && !step.Members && n.wanted && !jsonpath.IsNothing(t.S[i:t.End(i)])
	}
	return step.IsLone(t, i, n.expected())
}

func isScalar(opener byte) bool { return opener != '[' && opener != '{' }

func onlyNamed(e jsonpath.Expected) bool { return len(e.Fields) > 0 && !e.Whole }
