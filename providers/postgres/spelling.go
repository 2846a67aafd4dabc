package postgres

import (
	"strconv"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

type spelling struct{ sqlrun.Standard }

func (s spelling) Exact(expr string, t schema.Type) []string { return []string{s.Ordered(expr, t)} }

func (spelling) Ordered(expr string, t schema.Type) string {
	if t.IsText() {
		return expr + ` COLLATE "C"`
	}
	return expr
}

// Match adds no more than it must: a second condition misleads the planner.
func (s spelling) Match(sought sqlrun.Operand, given string) string {
	match := sought.SQL + " = " + given
	if sought.Lax() {
		match += " AND " + sqlrun.Identical(s, sought.SQL, given, sought.Type)
	}
	return match
}

func (s spelling) Among(sought []sqlrun.Operand, query string) string {
	return sqlrun.AmongRows(s, sought, query)
}

func (spelling) Exists(table schema.Name) (string, string) {
	return "SELECT count(to_regclass($1))", sqlrun.Dialect{Syntax: sqltext.Postgres}.QuoteTable(table)
}

func (spelling) ColumnType(t schema.Type) string { return typeName(t) }

func (spelling) Placeholder(n int) string { return "$" + strconv.Itoa(n) }
