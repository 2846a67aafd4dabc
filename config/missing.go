package config

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

const markColumn = "_deleted_at"

// Mark names the column that says when a row's record was found deleted. It is
// the last of Columns, and NULL in every row that is loaded. Mark is empty
// unless on_missing is "mark".
func (t *Table) Mark() string {
	if t.OnMissing == "mark" {
		return markColumn
	}
	return ""
}

// readOnMissing comes before the indexes, which may name the column that it adds.
func (t *tableBlock) readOnMissing() {
	if choice := t.Text("on_missing"); choice != "keep" && !t.Has("parent") {
		t.OnMissing = choice
	}
	if t.Mark() == "" {
		return
	}
	if own := t.columnBlocks[t.column(markColumn)]; own != nil {
		t.fail(own.syntax.LabelRanges[0], "Duplicate column", `on_missing = "mark" adds the column %q, and fills it. Remove this block, or give it another name.`, markColumn)
		return
	}
	column := &Column{Column: schema.Column{Name: markColumn, Type: schema.Type{Kind: schema.DateTime2, Scale: 3}, Nullable: true}}
	column.Converter, _ = schema.NewConverter(column.Type, schema.Spelling{}) // the type is one of ours, and valid
	t.Columns = append(t.Columns, column)
}

// checkOnMissing is for a table without a parent, whose mode is known.
func (t *tableBlock) checkOnMissing() {
	t.OnlyWith(t.Mode == providers.Merge, `with mode = "merge"`, "on_missing")
	removes := t.Mode == providers.Replace || t.OnMissing != "" || !t.Sure("on_missing")
	t.OnlyWith(removes, `with mode = "replace", or with on_missing = "delete" or "mark"`, "partition")
	if t.Mark() != "" && t.Newest == markColumn {
		t.Invalid("newest", "decant fills %q itself. Name a column that the records fill.", markColumn)
	}
}

// checkEvidence refuses what would take a key for missing, though the source was never asked for it.
func (s *sourceBlock) checkEvidence() {
	if s.OnlyNew && s.Cursor != nil && s.Cursor.SweepEvery > 0 {
		s.Invalid("only_new", "The cursor has sweep_every, and a sweep that skips the files loaded before would not see their records. "+
			"Remove one of the two. With only_new, -backfill reads every file again.")
	}
	for _, t := range s.tableBlocks {
		if t.Parent != nil || !t.Sure("mode", "key", "partition", "column", "rows") {
			continue
		}
		if s.Cursor != nil && s.Cursor.SweepEvery > 0 && len(t.Key) == 0 {
			t.fail(t.syntax.DefRange(), "Sweep without a key", "The cursor of %s has sweep_every, so each sweep would append every row again. Give this table a key.", s.Address())
		}
		if t.OnMissing != "" && s.ChangedColumn() != "" && len(t.Partition) == 0 {
			t.Invalid("on_missing", "With changed, %s requests only some control rows, so the others' keys would seem to be missing. "+
				"Add a partition: the columns, filled from each, that say which control row a row came from.", s.Address())
		}
		if t.OnMissing != "" && s.Cursor != nil && !s.Cursor.Initial.IsEmpty() {
			t.findCursorColumn(s.Cursor)
		}
	}
}

// findCursorColumn finds the column that tells which stored rows a sweep from the initial value should show.
func (t *tableBlock) findCursorColumn(c *Cursor) {
	const problem = "A sweep reads only what follows the cursor's initial value, so older rows would seem to be missing."
	switch {
	case c.Path == nil || c.Type == tokenCursor:
		return
	case c.Type != timestampCursor && c.Type != numberCursor:
		t.Invalid("on_missing", `%s Remove initial, or set the cursor's type to "timestamp" or "number", by which decant can tell them apart.`, problem)
		return
	case t.Rows != nil && !c.Path.FromDocument():
		t.Invalid("on_missing", "%s This table has rows, so no column holds the cursor's value to tell them apart. Remove initial, or make this table the child of one with a row for each record.", problem)
		return
	}
	wanted, example := numberKinds, "BIGINT"
	if c.Type == timestampCursor {
		wanted, example = instantKinds, "DATETIME2"
		if strings.HasPrefix(c.InputFormat, "unix") || c.InputFormat == "excel" {
			wanted = slices.Concat(instantKinds, numberKinds)
		}
	}
	for _, column := range t.Columns {
		holdsCursor := column.Value == nil && column.Default == nil && column.Path != nil && samePath(column.Path, c.Path)
		inDoubt := column.Type.Kind == schema.Other
		if inDoubt || holdsCursor && slices.Contains(wanted, column.Type.Kind) {
			t.CursorColumn = column
			return
		}
	}
	t.Invalid("on_missing", "%s To tell them apart, this table needs a column with path = %q, a type such as %q, and no default. Add one, or remove initial.", problem, c.Path, example)
}

func samePath(a, b *format.Path) bool {
	bare := func(p *format.Path) string { return strings.TrimPrefix(strings.TrimPrefix(p.String(), "@."), "./") }
	return bare(a) == bare(b)
}
