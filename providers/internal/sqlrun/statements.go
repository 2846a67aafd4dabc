package sqlrun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/providers/schema"
)

// Sequence is the staging column that holds a row's ID.
const Sequence = "seq"

// Comparisons tell apart all values that differ, whatever the collation.
type Comparisons interface {
	// Exact gives expressions that are all equal only for identical values.
	Exact(expr string, t schema.Type) []string
	// Ordered gives an expression that sorts by value.
	Ordered(expr string, t schema.Type) string
	// Match is the condition that sought, through its index, equals given.
	Match(sought Operand, given string) string
	// Among is the condition that sought is a row of query, whose columns are k0, k1...
	Among(sought []Operand, query string) string
}

// Statements are those that databases write differently. In them, t is the
// table being changed and s is a staging table.
type Statements interface {
	Delete(table, alias, where string) string
	Update(table, assignments, stage, where string) string
	// Exists is a query for 1 when the table exists, else 0.
	Exists(table schema.Name) (query string, name string)
}

// Parker is the Backend of a database that checks a unique index after each
// row, where SQL Server checks it after the statement.
type Parker interface {
	// Spare is an expression for a value of the column that no other row is
	// likely to have, or empty if its type has too few.
	Spare(column Operand) string
}

// Operand is a column in a condition.
type Operand struct {
	SQL       string
	Type      schema.Type
	Collation string // from Live, or schema.CaseSensitive in a staging table
}

// Lax reports whether the column's collation may take different texts for equal.
func (o Operand) Lax() bool { return o.Collation != "" && o.Collation != schema.CaseSensitive }

// Standard is the Comparisons and most Statements of a database that follows the SQL standard.
type Standard struct {
	Bytewise string // the collation that compares text by its bytes
}

// Exact is the value as it is Ordered.
func (s Standard) Exact(expr string, t schema.Type) []string { return []string{s.Ordered(expr, t)} }

// Ordered sorts text by its bytes.
func (s Standard) Ordered(expr string, t schema.Type) string {
	if t.IsText() {
		return expr + " COLLATE " + s.Bytewise
	}
	return expr
}

// Match adds no more than it must: a second condition misleads the planner.
func (s Standard) Match(sought Operand, given string) string {
	match := sought.SQL + " = " + given
	if sought.Lax() {
		match += " AND " + Identical(s, sought.SQL, given, sought.Type)
	}
	return match
}

// Among compares row values, again exactly if a collation may be lax.
func (s Standard) Among(sought []Operand, query string) string {
	among := "(" + list(sought) + ") IN (" + query + ")"
	if slices.ContainsFunc(sought, Operand.Lax) {
		among += " AND (" + strings.Join(exact(s, sought), ", ") + ") IN (" + query + ")"
	}
	return among
}

func exact(c Comparisons, operands []Operand) []string {
	var expressions []string
	for _, operand := range operands {
		expressions = append(expressions, c.Exact(operand.SQL, operand.Type)...)
	}
	return expressions
}

// Delete removes the rows for which where holds.
func (Standard) Delete(table, alias, where string) string {
	return fmt.Sprintf("DELETE FROM %s AS %s WHERE %s", table, alias, where)
}

// Update assigns from the staged row for which where holds.
func (Standard) Update(table, assignments, stage, where string) string {
	return fmt.Sprintf("UPDATE %s AS t SET %s FROM %s AS s WHERE %s", table, assignments, stage, where)
}

// Identical is the condition that two values are identical and not NULL.
func Identical(c Comparisons, left, right string, t schema.Type) string {
	parts := c.Exact(left, t)
	for i, part := range c.Exact(right, t) {
		parts[i] += " = " + part
	}
	return All(parts)
}

// All joins conditions with AND, in groups, since SQLite limits the depth of
// an expression to less than a table's columns.
func All(conditions []string) string {
	const group = 100
	if len(conditions) <= group {
		return strings.Join(conditions, " AND ")
	}
	var groups []string
	for chunk := range slices.Chunk(conditions, group) {
		groups = append(groups, "("+All(chunk)+")")
	}
	return All(groups)
}

func list(operands []Operand) string { return Join(operands, func(o Operand) string { return o.SQL }) }
