package sqlrun

import (
	"fmt"
	"strings"

	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Dialect is a providers.Dialect.
type Dialect struct {
	sqltext.Syntax
	// DefaultSchema is the login's; empty in a database without schemas.
	DefaultSchema string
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

// QuoteTable spells a table's name.
func (d Dialect) QuoteTable(name schema.Name) string {
	if name.Schema == "" {
		return d.Quote(name.Table)
	}
	return d.Quote(name.Schema) + "." + d.Quote(name.Table)
}

// SelectFirst is the query for a table's first rows.
func (d Dialect) SelectFirst(table schema.Name, rows int) string {
	return d.first(rows, "* FROM "+d.QuoteTable(table))
}

// first limits a query, given without its SELECT.
func (d Dialect) first(rows int, query string) string {
	if d.Syntax == sqltext.TSQL {
		return fmt.Sprintf("SELECT TOP (%d) %s", rows, query)
	}
	return fmt.Sprintf("SELECT %s LIMIT %d", query, rows)
}

// QuoteColumns lists columns by name.
func (d Dialect) QuoteColumns(columns []schema.Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = d.Quote(column.Name)
	}
	return strings.Join(names, ", ")
}
