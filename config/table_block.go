package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/suggest"
)

var tableContents = contents{
	"source parent parent_key schema name rows mode key newest partition on_bad_row max_rejects renamed_from prevent_destroy managed",
	"column index delete_when",
}

// tableBlock is a table block and what it declares. A table of rejects shares
// the block that implies it.
type tableBlock struct {
	*block
	*Table
	from   *sourceBlock // nil when in doubt
	parent *tableBlock

	schemaUsesEach bool
	columnBlocks   map[*Column]*block // without those that parent_key adds

	ownRejects, rejectsOf *tableBlock
}

// declareTable makes a table known to the SQL that names it, and also its
// table of rejects unless a block has that label.
func (l *loader) declareTable(syntax *hclsyntax.Block) *tableBlock {
	t := &tableBlock{block: l.open(syntax, tableContents), Table: &Table{Label: labelOf(syntax), inModule: l.module}, columnBlocks: map[*Column]*block{}}
	l.tables[t.Label] = t
	if label := t.Label + rejectsSuffix; t.has("on_bad_row") && l.tables[label] == nil {
		l.tables[label] = &tableBlock{block: t.block, Table: &Table{Label: label, IsRejects: true, inModule: l.module}, rejectsOf: t}
	}
	return t
}

func (t *tableBlock) readParent() {
	t.parent = referTo(t.block, "parent", "table", t.tables)
	if t.parent != nil && t.parent.IsRejects {
		t.invalid("parent", "A table of rejects cannot have children.")
		t.parent = nil
	}
}

func (t *tableBlock) read() {
	t.readParent()
	t.from = referTo(t.block, "source", "source", t.sources)
	t.exactlyOne("source", "parent")
	if t.parent != nil {
		t.from, t.Parent = t.parent.from, t.parent.Table
	}
	if t.from != nil {
		t.Source, t.from.tableBlocks = t.from.Source, append(t.from.tableBlocks, t)
	} else {
		t.strayTables = true
	}

	t.readName()
	t.Rows = t.path("rows", t.from.paths())
	t.PreventDestroy, t.Managed = t.flag("prevent_destroy", false), t.flag("managed", true)
	t.onlyWith(t.Managed, "to a table that decant manages, and managed is false", "renamed_from")
	t.readParentKey()
	t.readColumns()
	t.readKey()
	t.readIndexes()
	t.readMode()
	t.readRejects()
	t.checkWidth()
}

// column finds a column by its name in any letter case.
func (t *tableBlock) column(name string) *Column {
	for _, column := range t.Columns {
		if strings.EqualFold(column.Name, name) {
			return column
		}
	}
	return nil
}

// columnList reads a list of the table's columns from b, spelled as they are declared.
func (t *tableBlock) columnList(b *block, argument string) (names []string) {
	for i, name := range b.texts(argument) {
		column, at := t.column(name), b.itemAt(argument, i)
		switch {
		case column == nil:
			b.unsure[argument] = true
			t.unknownColumn(name, at)
		case slices.Contains(names, column.Name):
			b.unsure[argument] = true
			t.fail(at, "Invalid "+argument, "The column %q is listed twice.", name)
		default:
			names = append(names, column.Name)
		}
	}
	return names
}

func (t *tableBlock) unknownColumn(name string, at hcl.Range) {
	if !t.sure("column", "parent_key") {
		return
	}
	var names []string
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	t.fail(at, "Unknown column", "%s has no column %q.%s", t.Address(), name, suggest.Hint(name, names))
}

// provider is empty when the table's database is in doubt.
func (t *tableBlock) provider() string {
	if t.from == nil {
		return ""
	}
	return cmp.Or(t.from.Database, &Database{}).Provider
}
