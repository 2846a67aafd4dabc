package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/suggest"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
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

// declareTables makes the tables known to the SQL that names them.
func (l *loader) declareTables() (tables []*tableBlock) {
	for _, syntax := range l.blocks["table"] {
		t := &tableBlock{block: l.open(syntax, tableContents), Table: &Table{Label: labelOf(syntax)}, columnBlocks: map[*Column]*block{}}
		tables, l.tables[t.Label] = append(tables, t), t
	}
	for _, t := range tables {
		if label := t.Label + rejectsSuffix; t.has("on_bad_row") && l.tables[label] == nil {
			l.tables[label] = &tableBlock{block: t.block, Table: &Table{Label: label, IsRejects: true}, rejectsOf: t}
		}
	}
	return tables
}

// readTables reads parents before their children.
func (l *loader) readTables(tables []*tableBlock) {
	parentOf := func(t *tableBlock) []edge[*tableBlock] {
		if t.parent = referTo(t.block, "parent", "table", l.tables); t.parent == nil {
			return nil
		}
		if t.parent.IsRejects {
			t.invalid("parent", "A table of rejects cannot have children.")
			t.parent = nil
			return nil
		}
		return []edge[*tableBlock]{{t.parent, t.at("parent")}}
	}
	read := map[*tableBlock]bool{}
	for _, t := range inOrder(l, tables, parentOf, (*tableBlock).Address) {
		if t.parent != nil && !read[t.parent] { // it closes a cycle
			t.parent, t.unsure["parent"] = nil, true
		}
		t.read()
		read[t] = true
	}
}

func (t *tableBlock) read() {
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

func (t *tableBlock) readParentKey() {
	t.ParentKey = t.texts("parent_key")
	if !t.has("parent") {
		t.onlyWith(false, "to a table with a parent", "parent_key")
		t.ParentKey = nil
		return
	}
	var carried []schema.Column
	if p := t.parent; p != nil && p.sure("key") {
		all := schema.Table{Columns: p.definedColumns(), Key: p.Key}.Collated()
		var example []string
		for _, name := range p.Key {
			carried = append(carried, all[slices.Index(p.Columns, p.column(name))])
			example = append(example, fmt.Sprintf("%q", p.Label+"_"+name))
		}
		switch {
		case len(p.Key) == 0:
			t.invalid("parent", "%s needs a key, by which its children's rows refer to it.", p.Address())
		case !t.has("parent_key"):
			t.unsure["parent_key"] = true
			t.fail(t.syntax.DefRange(), "Missing parent_key", "Name the columns that carry the parent's key, such as parent_key = [%s].", strings.Join(example, ", "))
		case t.sure("parent_key") && len(t.ParentKey) != len(p.Key):
			t.invalid("parent_key", "This must name one column for each in the key of %s: %s.", p.Address(), suggest.List(p.Key, "and"))
		}
	}
	for i, name := range t.ParentKey {
		column := &Column{}
		if len(carried) == len(t.ParentKey) {
			column.Column, column.Converter = carried[i], t.parent.column(carried[i].Name).Converter
		}
		column.Name = name
		t.addColumn(column, t.itemAt("parent_key", i))
	}
}

func (t *tableBlock) readKey() {
	t.Key = t.columnList(t.block, "key")
	for _, name := range t.Key {
		column := t.column(name)
		if b := t.columnBlocks[column]; b != nil && b.has("nullable") && b.sure("nullable") && column.Nullable {
			b.invalid("nullable", "%q is in the key, which cannot hold NULL.", name)
		}
		column.Nullable = false
	}
	t.checkKeySize(t.block, "key", t.Key, mostKeyBytes)
}

func (t *tableBlock) readIndexes() {
	if keyBegins := len(t.Key) >= len(t.ParentKey) && slices.Equal(t.Key[:len(t.ParentKey)], t.ParentKey); !keyBegins {
		t.Indexes = []schema.Index{{Name: "ix_parent", Columns: t.ParentKey}}
	}
	for _, syntax := range t.all("index") {
		b := t.open(syntax, contents{arguments: "columns unique"})
		index := schema.Index{Name: labelOf(syntax), Columns: t.columnList(b, "columns"), Unique: b.flag("unique", false)}
		if b.require("columns"); b.sure("columns") && len(index.Columns) == 0 {
			b.invalid("columns", "An index needs at least one column.")
		}
		t.failOn(checkIdentifier(index.Name, t.provider()), syntax.LabelRanges[0], "Invalid index name")
		if slices.ContainsFunc(t.Indexes, func(other schema.Index) bool { return strings.EqualFold(other.Name, index.Name) }) {
			t.fail(syntax.LabelRanges[0], "Duplicate index", "%s already has an index named %q.", t.Address(), index.Name)
		}
		t.checkKeySize(b, "columns", index.Columns, mostIndexBytes)
		t.Indexes = append(t.Indexes, index)
	}
}

func (t *tableBlock) readMode() {
	t.Mode = providers.Mode(t.choice("mode", string(providers.Append), string(providers.Append), string(providers.Replace), string(providers.Merge)))
	if newest := t.columnList(t.block, "newest"); len(newest) > 1 {
		t.invalid("newest", "This must name one column.")
	} else if len(newest) == 1 {
		t.Newest = newest[0]
	}
	t.onlyWith(len(t.Key) > 0 || !t.sure("key"), "to a table with a key", "newest")
	t.Partition = t.columnList(t.block, "partition")
	if b := t.nested("delete_when", contents{arguments: "path equals"}); b != nil {
		b.require("path")
		t.DeleteWhen = b.condition(t.from.paths())
	}

	if t.has("parent") {
		t.followParent()
		return
	}
	if !t.sure("mode") {
		return
	}
	if t.Mode == providers.Merge && len(t.Key) == 0 && t.sure("key") {
		t.invalid("mode", `"merge" needs a key to match rows by, such as key = ["id"].`)
	}
	t.onlyWith(t.Mode == providers.Merge, `with mode = "merge"`, "delete_when")
	t.onlyWith(t.Mode == providers.Replace, `with mode = "replace"`, "partition")
	if t.sure("partition") {
		t.checkPartition()
	}
}

func (t *tableBlock) followParent() {
	t.onlyWith(false, "to a table without a parent: a child's rows follow their parent's", "partition", "delete_when")
	if t.parent == nil {
		return
	}
	if t.has("mode") && t.sure("mode") && t.parent.sure("mode") && t.Mode != t.parent.Mode {
		t.invalid("mode", "A child follows the mode of its parent, which is %q. Remove this argument.", t.parent.Mode)
	}
	t.Mode = t.parent.Mode
}

func (t *tableBlock) checkPartition() {
	for i, name := range t.Partition {
		column := t.column(name)
		if b := t.columnBlocks[column]; b != nil && !b.sure("value") {
			continue
		}
		if v := column.Value; v == nil || !v.UsesEach || v.UsesRun || v.UsesResponse || v.UsesRow {
			t.fail(t.itemAt("partition", i), "Invalid partition", "The column %[1]q must take its value from the control row alone, as in value = each.%[1]s. Otherwise a response without rows could not say which partition to empty.", name)
		}
	}
}

func (t *tableBlock) shape() (shape format.Shape) {
	for table := t.Table; table != nil; table = table.Parent {
		shape.Rows = append(shape.Rows, table.Rows)
	}
	slices.Reverse(shape.Rows)
	for _, column := range t.Columns {
		if column.Collect {
			shape.Collect = append(shape.Collect, column.Path)
		} else {
			shape.Columns = append(shape.Columns, column.Path)
		}
	}
	return format.Shape{Rows: withoutNil(shape.Rows), Columns: withoutNil(shape.Columns), Collect: withoutNil(shape.Collect)}
}

func (t *tableBlock) checkShape(options format.Options) {
	for table := t; table != nil; table = table.parent {
		if !table.sure("rows") {
			return
		}
	}
	flattening, mistakes := options.CheckShape(t.shape())
	for _, mistake := range mistakes {
		i := slices.IndexFunc(t.Columns, func(column *Column) bool { return column.Path == mistake.Path })
		if i >= 0 && mistake.Path != nil {
			t.columnBlocks[t.Columns[i]].invalid("path", "%s.", mistake.Reason)
		} else if mistake.Path == t.Rows { // an ancestor reports its own
			t.invalid("rows", "%s.", mistake.Reason)
		}
	}
	var flattened []string
	for _, column := range t.Columns {
		if column.Path != nil && slices.Contains(flattening, column.Path) {
			flattened = append(flattened, column.Name)
		}
	}
	inKey := slices.ContainsFunc(flattened, func(name string) bool { return slices.Contains(t.Key, name) })
	if len(mistakes) == 0 && len(flattened) > 0 && len(t.Key) > 0 && t.sure("key") && !inKey {
		t.invalid("key", "The wildcard in the path of %q gives a record several rows, which would all have this key. Add %s to the key, move the array to a child table, or set collect = true.",
			flattened[0], suggest.List(flattened, "or"))
	}
}

// provider is empty when the table's database is in doubt.
func (t *tableBlock) provider() string {
	if t.from == nil {
		return ""
	}
	return cmp.Or(t.from.Database, &Database{}).Provider
}
