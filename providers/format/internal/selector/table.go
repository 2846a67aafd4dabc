package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/schema"
)

// line is a record of a table. Its fields need no cells, and go straight into rows.
type line struct {
	places []int // for each cell of the record's level, the field that it stands for
	fields []string
	kinds  []schema.RawKind // nil if all are text
}

// EnterLines begins the records of a table. It asks locate where each name or position of their paths is.
func (m *Matcher) EnterLines(locate func(*jsonpath.Step) (int, error)) (Spot, error) {
	spot := m.Enter(len(m.selector.outer)-1, Position{})
	m.line.places = make([]int, spot.node.width)
	for _, n := range slices.Concat(spot.node.names, spot.node.others) {
		var err error
		if m.line.places[n.cell], err = locate(&n.step.JSON); err != nil {
			return Spot{}, err
		}
	}
	return spot, nil
}

// Line matches the next of those records, whose fields without kinds are text.
func (s Spot) Line(index int, fields []string, kinds []schema.RawKind) {
	s.m.frames[s.frame].index = index
	s.m.line.fields, s.m.line.kinds = fields, kinds
}

// lineValues fills the row from a line. A path into a table has one step at most.
func (m *Matcher) lineValues(t *Table) {
	wanted, places, fields := t.fields, m.line.places, m.line.fields
	values := m.row.Values[:len(wanted)]
	for i := range wanted {
		switch f := &wanted[i]; {
		case f.cell == 0: // the line or the document itself
			values[i] = m.cell(m.current[f.variable], 0).raw()
		case m.line.kinds == nil:
			values[i] = schema.Raw{Kind: schema.Text, Text: fields[places[f.cell]]}
		default:
			values[i] = schema.Raw{Kind: m.line.kinds[places[f.cell]], Text: fields[places[f.cell]]}
		}
	}
}
