package xmltree

import "strings"

// mentions are the names that paths may look for outside a record. The name
// "*" stands for all.
type mentions struct{ fields, lookups map[string]bool }

func mentioned(fields []*Path, lookups []Lookup) mentions {
	// A SOAP fault is kept to tell it from a response without records.
	m := mentions{fields: map[string]bool{"Fault": true}, lookups: map[string]bool{}}
	for _, p := range fields {
		p.addNames(m.fields)
	}
	for _, p := range lookups {
		p.addNames(m.lookups)
	}
	return m
}

func (p *Path) addNames(to map[string]bool) {
	for _, name := range names.FindAllString(p.outline, -1) {
		to[name] = true
	}
	if outline := strings.ReplaceAll(p.outline, "[*]", ""); strings.Contains(outline, "*") || strings.Contains(outline, "node(") || strings.Contains(outline, "//@") {
		to["*"] = true
	}
}

func (m mentions) includes(n *Node) bool {
	return m.fields[n.Name.Local] || m.fields["*"] || m.lookedUp(n)
}

func (m mentions) lookedUp(n *Node) bool { return m.lookups[n.Name.Local] || m.lookups["*"] }

func (m mentions) lookedUpIn(n *Node) bool {
	if len(m.lookups) == 0 {
		return false
	}
	for c := n.first; c != nil; c = c.next {
		if m.lookedUpIn(c) {
			return true
		}
	}
	return m.lookedUp(n)
}
