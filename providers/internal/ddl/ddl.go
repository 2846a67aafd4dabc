// Package ddl holds what the SQL providers share in reading and changing a
// schema: the order of a migration, the statements that all spell alike, and
// the questions that a plan asks of the rows.
package ddl

import (
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// Steps spells the statements that differ between databases.
type Steps interface {
	// Reshape makes all of an alteration but its renames.
	Reshape(providers.Alteration) []string
	// RenameColumns finishes an alteration, once all tables are reshaped.
	RenameColumns(providers.Alteration) []string
	RenameTable(providers.Renaming[schema.Name]) []string
}

// Grammar spells the statements that all databases have in common.
type Grammar struct {
	sqlrun.Dialect
	ColumnType func(schema.Column) string
}

// Statements lists a migration's statements, but for those that create schemas.
func (g Grammar) Statements(m providers.Migration, steps Steps) []string {
	var statements []string
	for _, name := range m.Drop {
		statements = append(statements, "DROP TABLE "+g.QuoteTable(name))
	}
	for _, a := range m.Alter {
		statements = append(statements, steps.Reshape(a)...)
	}
	for _, a := range m.Alter {
		statements = append(statements, steps.RenameColumns(a)...)
	}
	for _, r := range m.Rename {
		statements = append(statements, steps.RenameTable(r)...)
	}
	for _, t := range m.Create {
		statements = append(statements, g.createTable(t))
	}
	for _, i := range m.Index {
		statements = append(statements, createIndex(i.Index.Unique)+g.Quote(i.Index.Name)+" ON "+g.QuoteTable(i.Table)+" "+g.List(i.Index.Columns))
	}
	return statements
}

func (g Grammar) createTable(t schema.Table) string {
	var parts []string
	for _, c := range t.Columns {
		parts = append(parts, g.Column(c))
	}
	if len(t.Key) > 0 {
		parts = append(parts, g.Key(t.Key))
	}
	return CreateTable(g.QuoteTable(t.Name), parts)
}

// CreateTable lays out a table's columns and constraints, one a line.
func CreateTable(quotedName string, parts []string) string {
	return "CREATE TABLE " + quotedName + " (\n  " + strings.Join(parts, ",\n  ") + "\n)"
}

// createIndex is the words before an index's name.
func createIndex(unique bool) string {
	if unique {
		return "CREATE UNIQUE INDEX "
	}
	return "CREATE INDEX "
}

// Column defines a column. It says NULL, which SQL Server would otherwise
// take from the session's settings.
func (g Grammar) Column(c schema.Column) string {
	if c.Nullable {
		return g.Quote(c.Name) + " " + g.ColumnType(c) + " NULL"
	}
	return g.Quote(c.Name) + " " + g.ColumnType(c) + " NOT NULL"
}

// Key defines a primary key. The database names it, so that the name cannot
// clash with one that a renamed table took along.
func (g Grammar) Key(columns []string) string { return "PRIMARY KEY " + g.List(columns) }

// List quotes names, in parentheses.
func (g Grammar) List(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = g.Quote(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// Alter is an ALTER TABLE statement.
func (g Grammar) Alter(table schema.Name, action string) string {
	return "ALTER TABLE " + g.QuoteTable(table) + " " + action
}

// RenameColumns is standard SQL's way.
func (g Grammar) RenameColumns(a providers.Alteration) []string {
	var statements []string
	for _, r := range a.Rename {
		statements = append(statements, g.Alter(a.Table.Name, "RENAME COLUMN "+g.Quote(r.From)+" TO "+g.Quote(r.To)))
	}
	return statements
}

// SpareTable parks a table for the length of a few statements.
const SpareTable = "_decant_spare"

// Route splits a move into steps that each change the schema or the name, and
// that take no name which another table may have.
func Route(r providers.Renaming[schema.Name]) []providers.Renaming[schema.Name] {
	if r.From.Schema == r.To.Schema || r.From.Table == r.To.Table {
		return []providers.Renaming[schema.Name]{r}
	}
	here, there := schema.Name{Schema: r.From.Schema, Table: SpareTable}, schema.Name{Schema: r.To.Schema, Table: SpareTable}
	return []providers.Renaming[schema.Name]{{From: r.From, To: here}, {From: here, To: there}, {From: there, To: r.To}}
}

// TableIndexName names an index where all of a schema's tables and indexes
// share one set of names.
func TableIndexName(table schema.Name, index string) string { return table.Table + "__" + index }

// Script ends each statement with a semicolon and a line break.
func Script(statements []string) string { return strings.Join(statements, ";\n") + ";\n" }
