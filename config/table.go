package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Table is a table block, or the table of rejects or the history that one implies.
type Table struct {
	Label  string
	Source *Source // a child's is its parent's
	Parent *Table
	// NameUsesEach is set when each control row may have a table of its own.
	NameUsesEach bool
	// FollowsDatabase is set when its database block decides its schema.
	FollowsDatabase bool

	Rows       *format.Path // nil: the record, or the parent's row
	Columns    []*Column    // a child's begin with those of ParentKey
	Key        []string     // here and below, in the letter case of Columns
	ParentKey  []string
	Indexes    []schema.Index // with the one on ParentKey, unless the key begins with it
	Mode       providers.Mode
	Newest     string
	Partition  []string
	DeleteWhen *format.Condition
	UsesRowKey bool // an expression reads row.key

	// OnMissing is "delete" or "mark", and empty for "keep".
	OnMissing string
	// CursorColumn holds the cursor's value. It is set where only the rows after the initial value can be missing.
	CursorColumn *Column

	MinRows    int64
	MaxDeleted *DeleteLimit // nil is no limit

	// Fields are the paths that its expressions read with field().
	Fields []*Column
	// Where, unless nil, says which rows the table keeps.
	Where *Expression
	// WhereEach and KeyEach name the control columns that where and the key read, in lower case. An
	// empty name is all of them. They are set for a merge, in which where deletes.
	WhereEach, KeyEach []string
	Checks             []*Check
	// KeepAbsent is absent = "keep". It is never set in a child.
	KeepAbsent bool

	// Rejects, set with on_bad_row = "reject" and inherited by children, takes
	// this table's bad records. Its label and name end in _rejects, and its
	// columns are run_id, rejected_at, table_name, column_name, reason,
	// request and record.
	Rejects    *Table
	MaxRejects int64 // in one run; negative is no limit
	IsRejects  bool

	// History, set by a history block, keeps this table's versions. Its label and
	// name end in _history. It gets no records, and so is not among the Tables of its Source.
	History        *Table
	HistoryIgnores []string
	HistoryOf      *Table // set in a History

	Description    string
	RenamedFrom    *schema.Name
	PreventDestroy bool
	Managed        bool

	inModule              address.Module
	schemaName, tableName expr.Node
	namePrefix            string
}

// Address is how commands and messages name the table.
func (t *Table) Address() string { return t.address().String() }

func (t *Table) address() address.Address { return t.inModule.Address(address.Table, t.Label) }

// Definition is the table as declared for one control row. Its name is not
// yet resolved by a database.
func (t *Table) Definition(controlRow []providers.Field) (schema.Table, error) {
	name, err := t.name(expr.Frame{Scope: &providers.Scope{Each: controlRow}})
	if err != nil {
		return schema.Table{}, fmt.Errorf("%s: %w", t.Address(), err)
	}
	return schema.Table{Name: name, Columns: t.definedColumns(), Key: slices.Clone(t.Key), Indexes: slices.Clone(t.Indexes), Description: t.Description}, nil
}

func (t *Table) definedColumns() []schema.Column {
	return each.Map(t.Columns, func(c *Column) schema.Column { return c.Column })
}

// name leaves empty what is not known in f.
func (t *Table) name(f expr.Frame) (schema.Name, error) {
	schemaName, err := t.schemaName(f)
	if err != nil {
		return schema.Name{}, err
	}
	tableName, err := t.tableName(f)
	if err != nil || !schemaName.Known() || !tableName.Known() {
		return schema.Name{}, err
	}
	return schema.Name{Schema: schemaName.Text, Table: tableName.Text}, nil
}

// tableBlock is a table block and what it declares. A table of rejects, or a
// history, shares the block that implies it.
type tableBlock struct {
	*block
	*Table
	from   *sourceBlock // nil when in doubt
	parent *tableBlock
	target kinds.Database // the kind of its database; zero when in doubt

	schemaUsesEach bool
	columnBlocks   map[*Column]*block // without those that parent_key adds
	fieldsAt       []hcl.Range        // where each of Fields is first written

	ownRejects, rejectsOf *tableBlock
	ownHistory, historyOf *tableBlock
}

// declareTable makes a table known to the SQL that names it, and also its
// table of rejects and its history, unless a block has their label.
func (l *loader) declareTable(syntax *hclsyntax.Block) {
	t := &tableBlock{block: l.open(syntax), Table: &Table{Label: labelOf(syntax), inModule: l.module}, columnBlocks: map[*Column]*block{}}
	l.tables[t.Label], l.allTables = t, append(l.allTables, t)
	if label := t.Label + rejectsSuffix; t.Has("on_bad_row") && l.tables[label] == nil {
		l.tables[label] = &tableBlock{block: t.block, Table: &Table{Label: label, IsRejects: true, inModule: l.module}, rejectsOf: t}
	}
	if label := t.Label + historySuffix; t.Has("history") && l.tables[label] == nil {
		l.tables[label] = &tableBlock{block: t.block, Table: &Table{Label: label, inModule: l.module}, historyOf: t}
	}
	l.declarations.add(t.address(), t.read)
}

func (t *tableBlock) read() {
	t.parent = referTo(t.block, address.Table, "parent", tablesOf)
	switch {
	case t.parent == nil:
	case t.parent.IsRejects:
		t.Invalid("parent", "A table of rejects cannot have children.")
		t.parent = nil
	case t.parent.historyOf != nil:
		t.Invalid("parent", "A history cannot have children. Name %s, and give this table a history block of its own.", t.parent.historyOf.Address())
		t.parent = nil
	}
	t.from = referTo(t.block, address.Source, "source", sourcesOf)
	t.ExactlyOne("source", "parent")
	if t.parent != nil {
		t.from, t.Parent = t.parent.from, t.parent.Table
	}
	if t.from != nil {
		t.Source, t.from.tableBlocks = t.from.Source, append(t.from.tableBlocks, t)
		t.context.source, t.documents = t.from, t.from.documents
		t.target = t.from.Database.kind()
	} else {
		t.strayTables = true
	}

	t.readName()
	t.namePrefix = t.defaults().tablePrefix.Text
	t.Rows, t.Description = t.Path("rows"), t.description()
	t.PreventDestroy, t.Managed = t.Flag("prevent_destroy"), t.Flag("managed")
	t.OnlyWith(t.Managed, "to a table that decant manages, and managed is false", "renamed_from")
	t.readParentKey()
	t.readColumns()
	t.readKey()
	t.readOnMissing()
	t.readIndexes()
	t.readMode()
	t.readGuards()
	t.readFilter()
	t.readChecks()
	t.readRejects()
	t.checkWidth()
	t.readHistory()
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

// columnList reads a list of the table's columns from b, in their declared letter case.
func (t *tableBlock) columnList(b *block, argument string) (names []string) {
	for i, name := range b.Texts(argument) {
		column, at := t.column(name), b.itemAt(argument, i)
		switch {
		case column == nil:
			b.unsure[argument] = true
			if t.Sure("column", "parent_key") {
				declared := each.Map(t.Columns, func(c *Column) string { return c.Name })
				t.fail(at, "Unknown column", "%s has no column %q.%s", t.Address(), name, suggest.Hint(name, declared))
			}
		case slices.Contains(names, column.Name):
			b.unsure[argument] = true
			t.fail(at, "Invalid "+argument, "The column %q is listed twice.", name)
		default:
			names = append(names, column.Name)
		}
	}
	return names
}

// NameStart is what the names of all the tables of a block with NameUsesEach begin with:
// their schema, and the table_prefix of their module. It is unknown if the schema uses each.
func (t *Table) NameStart() (start schema.Name, known bool) {
	name, err := t.schemaName(expr.Frame{})
	return schema.Name{Schema: name.Text, Table: t.namePrefix}, err == nil && name.Known()
}
