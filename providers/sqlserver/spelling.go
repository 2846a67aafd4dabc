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

type spelling struct{}

// Exact sees what = overlooks: letter case, trailing spaces, trailing zero
// bytes, and another offset for the same instant.
func (spelling) Exact(expr string, t schema.Type) []string {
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

func (spelling) Ordered(expr string, t schema.Type) string {
	if t.IsText() {
		return expr + " COLLATE " + schema.CaseSensitive
	}
	return expr
}

// Match compares in the sought column's own collation, which its index needs,
// and then exactly. Keys that only the server takes for equal thus break the
// primary key, rather than overwrite each other.
func (s spelling) Match(sought sqlrun.Operand, given string) string {
	exact := sqlrun.Identical(s, sought.SQL, given, sought.Type)
	if sought.Type.Kind == schema.DateTimeOffset {
		return sought.SQL + " = " + given + " AND " + exact
	}
	if !sought.Type.IsText() {
		return exact
	}
	return fmt.Sprintf("%s = %s COLLATE %s AND %s", sought.SQL, given, liveCollation(sought.Collation), exact)
}

func liveCollation(name string) string { return collationName(cmp.Or(name, "DATABASE_DEFAULT")) }

func (s spelling) Among(sought []sqlrun.Operand, query string) string {
	matches := make([]string, len(sought))
	for i, column := range sought {
		matches[i] = s.Match(column, "k.k"+strconv.Itoa(i))
	}
	return "EXISTS (SELECT 1 FROM (" + query + ") AS k WHERE " + sqlrun.All(matches) + ")"
}

func (spelling) Delete(table, alias, where string) string {
	return fmt.Sprintf("DELETE %[2]s FROM %[1]s AS %[2]s WHERE %[3]s", table, alias, where)
}

func (spelling) Update(table, assignments, stage, where string) string {
	return fmt.Sprintf("UPDATE t SET %s FROM %s AS t JOIN %s AS s ON %s", assignments, table, stage, where)
}

func (spelling) Exists(table schema.Name) (string, string) {
	return "SELECT CASE WHEN OBJECT_ID(@p1) IS NULL THEN 0 ELSE 1 END", sqlrun.Dialect{Syntax: sqltext.TSQL}.QuoteTable(table)
}

func (spelling) ColumnType(t schema.Type) string { return t.String() }

func (spelling) Placeholder(n int) string { return "@p" + strconv.Itoa(n) }
