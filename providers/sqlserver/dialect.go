package sqlserver

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// longestNVarChar is the greatest length short of MAX.
const longestNVarChar = 4000

var dialect = sqlrun.Dialect{
	Syntax:     sqltext.Syntax{Brackets: true, QuotesInBrackets: true, Batches: true},
	ColumnType: columnType, Placeholder: "@p", Count: "COUNT_BIG", ByteLength: "DATALENGTH", Top: true,
	QueryVerbs: []string{"SELECT", "WITH", "DECLARE", "SET", "IF"}, // a batch that begins with a name calls that procedure
	Writes:     writes,
	LockSQL:    applicationLock,
}

// backend is the database as sqlrun needs it.
type backend struct{ db *database }

// Exact sees what = overlooks: letter case, trailing spaces, trailing zero
// bytes, and another offset for the same instant.
func (backend) Exact(expr string, t schema.Type) []string {
	switch {
	case t.IsText():
		if t.Length >= longestNVarChar {
			expr = "CAST(" + expr + " AS NVARCHAR(MAX))"
		}
		return []string{"(" + expr + " + N'|') COLLATE " + schema.CaseSensitive}
	case t.Kind == schema.VarBinary:
		return []string{expr, "DATALENGTH(" + expr + ")"}
	case t.Kind == schema.DateTimeOffset:
		// Babelfish can put equal DATETIMEOFFSET values in different groups.
		return []string{"CAST(" + expr + " AS DATETIME2)", "DATEPART(TZOFFSET, " + expr + ")"}
	}
	return []string{expr}
}

func (backend) Ordered(expr string, t schema.Type) string {
	if t.IsText() {
		return expr + " COLLATE " + schema.CaseSensitive
	}
	return expr
}

// Match compares in the sought column's own collation, which its index needs,
// and then exactly. Keys that only the server takes for equal thus break the
// primary key, rather than overwrite each other.
func (b backend) Match(sought sqlrun.Operand, given string) string {
	exact := sqlrun.Identical(b, sought.SQL, given, sought.Type)
	if sought.Type.Kind == schema.DateTimeOffset {
		return sought.SQL + " = " + given + " AND " + exact
	}
	if !sought.Type.IsText() {
		return exact
	}
	return fmt.Sprintf("%s = %s COLLATE %s AND %s", sought.SQL, given, liveCollation(sought.Collation), exact)
}

func liveCollation(name string) string { return collationName(cmp.Or(name, "DATABASE_DEFAULT")) }

func (b backend) Among(sought []sqlrun.Operand, query string) string {
	matches := make([]string, len(sought))
	for i, column := range sought {
		matches[i] = b.Match(column, "k.k"+strconv.Itoa(i))
	}
	return "EXISTS (SELECT 1 FROM (" + query + ") AS k WHERE " + sqlrun.All(matches) + ")"
}

func (backend) Delete(table, alias, where string) string {
	return fmt.Sprintf("DELETE %[2]s FROM %[1]s AS %[2]s WHERE %[3]s", table, alias, where)
}

func (backend) Update(table, assignments, stage, where string) string {
	return fmt.Sprintf("UPDATE t SET %s FROM %s AS t JOIN %s AS s ON %s", assignments, table, stage, where)
}

func (backend) Exists(table schema.Name) (string, string) {
	return "SELECT CASE WHEN OBJECT_ID(@p1) IS NULL THEN 0 ELSE 1 END", dialect.QuoteTable(table)
}
