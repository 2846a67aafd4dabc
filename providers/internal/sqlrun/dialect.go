package sqlrun

import (
	"fmt"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Dialect is the facts about a database that its Runner goes by. It is a providers.Dialect.
type Dialect struct {
	sqltext.Syntax
	// DefaultSchema is the login's; empty in a database without schemas.
	DefaultSchema string
	// ColumnType writes a column's type with its collation, and without NULL or NOT NULL.
	ColumnType func(schema.Column) string

	// Converted is a column's value after its change, in its new collation.
	Converted func(column string, change providers.ColumnChange) string
	// Readable is a column's value as one of its Like type.
	Readable func(column string, live providers.LiveColumn) string
	// LiveOf is set where Inspect finds all that Describe would.
	LiveOf func(*providers.LiveTable) Live
	// IndexStage is set where a server may search a staging table once for each row of
	// another, which it took for few. It gives the statement for an index, if the columns can have one.
	IndexStage func(stage string, columns []schema.Column) string
	// Spare is set where a unique index is checked after each row, and not after
	// the statement as in SQL Server. It gives an expression for a value that no
	// other row is likely to have, or none if the column's type has too few.
	Spare func(column Operand) string

	Delete, Update string   // formats like StandardDelete and StandardUpdate
	JustAfter      string   // the format of the time one microsecond after another
	TableLock      string   // follows a table whose rows are all replaced
	InWrittenOrder string   // follows a table that is to be read without its indexes
	Placeholder    string   // comes before a parameter's number
	Count          string   // the aggregate that counts past 2^31
	ByteLength     string   // the function that gives a value's size
	QueryVerbs     []string // the words that a user's query may begin with
	Top            bool     // a query is limited by TOP rather than LIMIT

	// Fence ends a derived table of few rows, so that the planner finds them before it joins them.
	Fence string
	// Writes finds a keyword through which a query could write. It is nil where
	// a read-only transaction, and the QueryVerbs, see to it that none can.
	Writes func(sqltext.Command) string
	// OneWriter is set when a Session excludes all others, and so takes the
	// turn from Connect to Close. Otherwise only a transaction takes it.
	OneWriter bool
	// NullsDiffer is set when a unique index takes any number of NULLs.
	NullsDiffer bool
	// QueryOptions are the driver's, for the small statements that every commit makes.
	QueryOptions []any
	// LockSQL is a server's lock. A database without one has a Lock method of its own.
	LockSQL LockSQL
}

// Resolve gives a declared name's physical form.
func (d Dialect) Resolve(name schema.Name) schema.Name {
	switch {
	case name.Schema == "":
		name.Schema = d.DefaultSchema
	case d.DefaultSchema == "":
		name = schema.Name{Table: name.Schema + "_" + name.Table}
	}
	return name
}

// QuoteTable writes a table's name.
func (d Dialect) QuoteTable(name schema.Name) string {
	if name.Schema == "" {
		return d.Quote(name.Table)
	}
	return d.Quote(name.Schema) + "." + d.Quote(name.Table)
}

// SelectFirst is the query for a table's first rows.
func (d Dialect) SelectFirst(table schema.Name, rows int) string {
	return d.First(rows, "* FROM "+d.QuoteTable(table))
}

// First limits a query, given without its SELECT, to its first rows.
func (d Dialect) First(rows int, query string) string {
	if d.Top {
		return fmt.Sprintf("SELECT TOP (%d) %s", rows, query)
	}
	return fmt.Sprintf("SELECT %s LIMIT %d", query, rows)
}

// QuoteColumns lists columns by name.
func (d Dialect) QuoteColumns(columns []schema.Column) string {
	return Join(columns, func(column schema.Column) string { return d.Quote(column.Name) })
}

// Join lists the texts of items, with commas.
func Join[T any](items []T, text func(T) string) string {
	return strings.Join(each.Map(items, text), ", ")
}
