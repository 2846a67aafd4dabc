package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/schema"
)

// Column ties a path to its field in each line of one table.
type Column struct {
	cell  int32
	field int
}

// Columns asks locate where each name or position of the record's paths is.
func (m *Matcher) Columns(locate func(*jsonpath.Step) (int, error)) ([]Column, error) {
	record := m.selector.outer[len(m.selector.outer)-1].node
	var columns []Column
	for _, n := range slices.Concat(record.names, record.others) {
		field, err := locate(&n.step.JSON)
		if err != nil {
			return nil, err
		}
		columns = append(columns, Column{n.cell, field})
	}
	return columns, nil
}

// Fields matches one line's fields, which without kinds are text.
func (s Spot) Fields(columns []Column, fields []string, kinds []schema.RawKind) {
	cells := s.m.cells[s.base():]
	for _, c := range columns {
		cells[c.cell] = cell{kind: schema.Text, text: fields[c.field]}
		if kinds != nil {
			cells[c.cell].kind = kinds[c.field]
		}
	}
}
