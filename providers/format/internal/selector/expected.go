package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
)

// Expected is what the paths read from each value of an outer level, of which
// the last is the record. No path may be added afterwards.
func (s *Selector) Expected(level int) jsonpath.Expected {
	if level >= len(s.outer) {
		return jsonpath.Expected{}
	}
	return s.outer[level].node.expected()
}

// ReadsKey notes that t reads the key of its innermost level.
func (t *Table) ReadsKey() { t.innermost.node.keyed = true }

func (n *node) expected() jsonpath.Expected {
	n.expecting.Do(func() {
		n.expects = jsonpath.Expected{Keyed: n.keyed, Whole: n.wanted || len(n.others) > 0}
		for _, name := range n.names {
			n.expects.Fields = name.addFields(n.expects.Fields, nil)
		}
	})
	return n.expects
}

// addFields adds each run of names that leads through n.
func (n *node) addFields(fields [][]jsonpath.Step, above []jsonpath.Step) [][]jsonpath.Step {
	here := append(slices.Clip(above), n.step.JSON)
	if len(n.names) == 0 || n.wanted {
		fields = append(fields, here)
	}
	for _, name := range n.names {
		fields = name.addFields(fields, here)
	}
	return fields
}
