package config

import (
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
	Key        []string     // here and below, spelled as in Columns
	ParentKey  []string
	Indexes    []schema.Index // with the one on ParentKey, unless the key begins with it
	Mode       providers.Mode
	Newest     string
	Partition  []string
	DeleteWhen *format.Condition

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
}

// Address is how commands and messages name the table.
func (t *Table) Address() string { return "table." + t.Label }

// Definition is the table as declared for one control row. Its name is not
// yet resolved by a database.
func (t *Table) Definition(each []providers.Field) (schema.Table, error) { panic("unbuilt") }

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

// Expression is a value that is known only at load time. The Uses fields say
// how often it must be evaluated.
type Expression struct {
	UsesEach, UsesRun, UsesResponse, UsesRow bool
}

// Eval is safe for concurrent use. A plain reference such as row.index costs
// no allocation beyond its text.
func (e *Expression) Eval(scope *providers.Scope) (schema.Raw, error) { panic("unbuilt") }
