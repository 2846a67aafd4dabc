package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

var dialect = sqlrun.Dialect{
	Syntax:     sqltext.Syntax{RichStrings: true, ContainedBy: true},
	ColumnType: columnType, Converted: compared, Readable: readable, Spare: spareValue,
	Delete: sqlrun.StandardDelete, Update: sqlrun.StandardUpdate,
	Fence:       " OFFSET 0", // or a merge join may read two large tables to their ends
	JustAfter:   "%s + interval '1 microsecond'",
	Placeholder: "$", Count: "count", ByteLength: "octet_length",
	NullsDiffer:  true,
	QueryVerbs:   []string{"SELECT", "WITH", "VALUES", "TABLE", "SHOW"},
	QueryOptions: []any{pgx.QueryExecModeExec}, // one round trip instead of two
	LockSQL:      advisoryLock,
}

// backend is the database as sqlrun needs it.
type backend struct {
	sqlrun.Standard
	db *database
}

func spareValue(column sqlrun.Operand) string {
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

func (backend) Exists(table schema.Name) (string, string) {
	return "SELECT count(to_regclass($1))", dialect.QuoteTable(table)
}
