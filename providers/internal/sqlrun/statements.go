package sqlrun

import (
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

// Operand is a column in a condition.
type Operand struct {
	SQL       string
	Type      schema.Type
	Collation string // from Live, or schema.CaseSensitive in a staging table
}

// Lax reports whether the column's collation may take different texts for equal.
func (o Operand) Lax() bool { return o.Collation != "" && o.Collation != schema.CaseSensitive }

// Standard is the Comparisons of a database that follows the SQL standard.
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

// The standard's statements. In them, t is the table being changed and s is a staging table.
const (
	StandardDelete = "DELETE FROM %[1]s AS %[2]s WHERE %[3]s"                  // table, alias, condition
	StandardUpdate = "UPDATE %[1]s AS t SET %[2]s FROM %[3]s AS s WHERE %[4]s" // table, assignments, staging table, condition
)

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
