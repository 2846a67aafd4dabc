package config

import (
	"slices"

	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/format"
)

// Projections are the paths that are read from each record: one for each table
// that is not for rejects, in order, and a last for a cursor that reads records.
// Each begins with its table's Fields.
func (s *Source) Projections() []format.Projection {
	var projections []format.Projection
	tables := slices.DeleteFunc(slices.Clone(s.Tables), func(t *Table) bool { return t.IsRejects })
	for _, t := range tables {
		projection := format.Projection{Parent: slices.Index(tables, t.Parent), Rows: t.Rows, Keyed: t.UsesRowKey, Partial: t.KeepAbsent}
		for _, column := range slices.Concat(t.Fields, t.Columns) {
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

func (t *tableBlock) checkShape(options format.Options) {
	var columns, collected []*format.Path
	for table := t; table != nil; table = table.parent {
		if !table.Sure("rows") {
			return
		}
	}
	for _, column := range slices.Concat(t.Fields, t.Columns) {
		if column.Collect {
			collected = append(collected, column.Path)
		} else {
			columns = append(columns, column.Path)
		}
	}
	flattening, mistakes := options.CheckShape(format.Shape{Rows: t.rowsPaths(), Columns: withoutNil(columns), Collect: withoutNil(collected)})
	for _, mistake := range mistakes {
		hasPath := func(column *Column) bool { return column.Path == mistake.Path }
		i, field := slices.IndexFunc(t.Columns, hasPath), slices.IndexFunc(t.Fields, hasPath)
		if field >= 0 {
			t.fail(t.fieldsAt[field], "Invalid path", "%s.", mistake.Reason)
		} else if i >= 0 && mistake.Path != nil {
			t.columnBlocks[t.Columns[i]].Invalid("path", "%s.", mistake.Reason)
		} else if mistake.Path == t.Rows { // an ancestor reports its own
			t.Invalid("rows", "%s.", mistake.Reason)
		}
	}
	var flattened []string
	for _, column := range t.Columns {
		if column.Path != nil && slices.Contains(flattening, column.Path) {
			flattened = append(flattened, column.Name)
		}
	}
	inKey := slices.ContainsFunc(flattened, func(name string) bool { return slices.Contains(t.Key, name) })
	if len(mistakes) == 0 && len(flattened) > 0 && len(t.Key) > 0 && t.Sure("key") && !inKey {
		t.Invalid("key", "The wildcard in the path of %q gives a record several rows, which would all have this key. Add %s to the key, move the array to a child table, or set collect = true.",
			flattened[0], suggest.List(flattened, "or"))
	}
}

func withoutNil(paths []*format.Path) []*format.Path {
	return slices.DeleteFunc(paths, func(p *format.Path) bool { return p == nil })
}
