package config

import (
	"slices"

	"github.com/decant/decant/providers/format"
)

// Projections are the paths that are read from each record: one for each table
// that is not for rejects, in order, and a last for a cursor that reads records.
func (s *Source) Projections() []format.Projection {
	var projections []format.Projection
	tables := slices.DeleteFunc(slices.Clone(s.Tables), func(t *Table) bool { return t.IsRejects })
	for _, t := range tables {
		projection := format.Projection{Parent: slices.Index(tables, t.Parent), Rows: t.Rows, Keyed: t.UsesRowKey}
		for _, column := range t.Columns {
			if column.Path != nil && column.Value == nil {
				projection.Fields = append(projection.Fields, format.Field{Path: column.Path, Collect: column.Collect})
			}
		}
		if t.DeleteWhen != nil && t.DeleteWhen.Path != nil {
			projection.Fields = append(projection.Fields, format.Field{Path: t.DeleteWhen.Path, First: true})
		}
		projections = append(projections, projection)
	}
	if c := s.Cursor; c != nil && c.Path != nil && c.Type != tokenCursor {
		projections = append(projections, format.Projection{Parent: -1, Fields: []format.Field{{Path: c.Path}}})
	}
	return projections
}
