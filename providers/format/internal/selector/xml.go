package selector

import (
	"fmt"

	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// selection is what a step last selected. Every record asks the same of the
// element around it, which would otherwise be searched once for each.
type selection struct {
	from  *xmltree.Node
	id    uint32
	nodes []*xmltree.Node
}

// XML matches an element or document.
func (s Spot) XML(element *xmltree.Node) {
	if s.m.lastXML == nil {
		s.m.lastXML = map[*node]*selection{}
	}
	if len(s.node.others) > 0 {
		element = s.m.unfolder.Unfold(element)
	}
	s.m.xml(s.node, s.base(), element)
}

func (m *Matcher) xml(n *node, base int32, from *xmltree.Node) {
	if n.wanted {
		value, err := from.Value()
		if err != nil {
			m.err = fmt.Errorf("%s: %w", n.path, err)
		}
		m.cells[base+n.cell] = cell{kind: value.Kind, text: value.Text}
	}
	if len(n.others) > 0 {
		from = from.Unfolded()
	}
	for _, level := range n.others {
		m.cells[base+level.list] = cell{kind: list, hollow: from.IsHollow(), isNil: isNil(from)}
		last := int32(none)
		for index, found := range m.selectXML(level, from) {
			last = m.extend(level, base, last, Position{Index: index, Key: found.Name.Local, InObject: true})
			if last == none {
				return
			}
			if m.frames[last].lazy {
				m.frames[last].element = found
			} else {
				m.xml(level, m.frames[last].cells, found)
			}
		}
	}
}

func isNil(element *xmltree.Node) bool {
	if !element.IsHollow() {
		return false
	}
	value, _ := element.Value() // one that is not read whole is not null
	return value.Kind == schema.Null
}

func (m *Matcher) selectXML(level *node, from *xmltree.Node) []*xmltree.Node {
	last := m.lastXML[level]
	if last == nil {
		last = &selection{}
		m.lastXML[level] = last
	}
	if last.from != from || last.id != from.ID() {
		var err error
		last.nodes, err = level.step.XML.Select(last.nodes[:0], from)
		if err != nil {
			m.err = fmt.Errorf("%s: %w", level.path, err)
		}
		last.from, last.id = from, from.ID()
	}
	return last.nodes
}
