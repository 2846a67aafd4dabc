package format

import (
	"slices"
)

// Shape is where a table's rows and columns are found, for CheckShape.
type Shape struct {
	Rows    []*Path // the rows path of each ancestor that has one, then the table's own
	Columns []*Path // without those that collect
	Collect []*Path
}

// ShapeError is a path of a Shape that cannot work, with the way out.
type ShapeError struct {
	Path   *Path
	Reason string
}

// CheckShape returns the paths that flatten the table into one row per
// element, and those that cannot work: sibling arrays, a step out of the
// document, or, when o.Stream is set, a need for the whole document.
func (o Options) CheckShape(s Shape) (flattening []*Path, mistakes []ShapeError) {
	trial := &Selector{options: o}
	if len(s.Rows) == 0 {
		s.Rows = []*Path{nil}
	}
	for i, rows := range s.Rows {
		if err := trial.addTable(i-1, rows); err != nil {
			return nil, []ShapeError{{rows, err.Error()}}
		}
	}
	for i, p := range slices.Concat(s.Columns, s.Collect) {
		switch flattens, err := trial.addField(Field{Path: p, Collect: i >= len(s.Columns)}); {
		case err != nil:
			mistakes = append(mistakes, ShapeError{p, err.Error()})
		case flattens:
			flattening = append(flattening, p)
		}
	}
	return flattening, mistakes
}
