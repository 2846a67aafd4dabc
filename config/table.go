package config

import (
	"fmt"
	"slices"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Table is a table block, or the table of rejects that one implies.
type Table struct {
	Label  string
	Source *Source // a child's is its parent's
	Parent *Table
	// NameUsesEach is set when each control row may have a table of its own.
	NameUsesEach bool

	Rows       *format.Path // nil: the record, or the parent's row
	Columns    []*Column    // a child's begin with those of ParentKey
	Key        []string     // here and below, in the letter case of Columns
	ParentKey  []string
	Indexes    []schema.Index // with the one on ParentKey, unless the key begins with it
	Mode       providers.Mode
	Newest     string
	Partition  []string
	DeleteWhen *format.Condition
	UsesRowKey bool // a column reads row.key

	// Rejects, set with on_bad_row = "reject" and inherited by children, takes
	// this table's bad records. Its label and name end in _rejects, and its
	// columns are run_id, rejected_at, table_name, column_name, reason,
	// request and record.
	Rejects    *Table
	MaxRejects int64 // in one run; negative is no limit
	IsRejects  bool

	RenamedFrom    *schema.Name
	PreventDestroy bool
	Managed        bool

	inModule              address.Module
	schemaName, tableName expr.Node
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
	return schema.Table{Name: name, Columns: t.definedColumns(), Key: slices.Clone(t.Key), Indexes: slices.Clone(t.Indexes)}, nil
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

// Column is a column block, or one that parent_key adds, which has neither
// Path nor Value.
type Column struct {
	schema.Column
	RenamedFrom string
	Path        *format.Path
	Collect     bool
	Value       *Expression
	Default     *Expression
	Converter   *schema.Converter
}
