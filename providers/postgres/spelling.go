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

func (spelling) Spare(column sqlrun.Operand) string {
	switch t := column.Type; {
	case t.IsText():
		// The cast cuts it to the column's length.
		return "CAST('~' || gen_random_uuid() AS " + typeName(t) + ")"
	case t.Kind == schema.UniqueIdentifier:
		return "gen_random_uuid()"
	case t.IsInteger(), t.Kind == schema.Decimal, t.Kind == schema.Money, t.Kind == schema.Float:
		return "-1 - " + column.SQL
	case t.Kind == schema.Date, t.Kind == schema.DateTime, t.Kind == schema.DateTime2, t.Kind == schema.DateTimeOffset:
		return column.SQL + " + interval '10000 years'"
	}
	return ""
}

func (spelling) Exists(table schema.Name) (string, string) {
	return "SELECT count(to_regclass($1))", sqlrun.Dialect{Syntax: sqltext.Postgres}.QuoteTable(table)
}

func (spelling) ColumnType(t schema.Type) string { return typeName(t) }

func (spelling) Placeholder(n int) string { return "$" + strconv.Itoa(n) }
