package sqlserver

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// longestNVarChar is the greatest length short of MAX.
const longestNVarChar = 4000

var dialect = sqlrun.Dialect{
	Syntax:     sqltext.Syntax{Brackets: true, QuotesInBrackets: true, Batches: true},
	ColumnType: columnType, Converted: converted, LiveOf: liveOf, IndexStage: indexStage,
	Readable:    func(column string, _ providers.LiveColumn) string { return column },
	Delete:      "DELETE %[2]s FROM %[1]s AS %[2]s WHERE %[3]s",
	Update:      "UPDATE t SET %[2]s FROM %[1]s AS t JOIN %[3]s AS s ON %[4]s",
	JustAfter:   "DATEADD(MICROSECOND, 1, %s)",
	TableLock:   " WITH (TABLOCK)",
	Placeholder: "@p", Count: "COUNT_BIG", ByteLength: "DATALENGTH", Top: true,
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
	return sqlrun.Standard{Bytewise: schema.CaseSensitive}.Ordered(asUnicode(expr, t), t)
}

// asUnicode makes a VARCHAR fit for a COLLATE, which would silently turn what the new code page lacks into "?".
func asUnicode(expr string, t schema.Type) string {
	switch {
	case t.Kind != schema.VarChar:
		return expr
	case t.Length == schema.Max || t.Length > longestNVarChar:
		return "CAST(" + expr + " AS NVARCHAR(MAX))"
	}
	return "CAST(" + expr + " AS NVARCHAR(4000))"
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
	given = asUnicode(given, sought.Type) + " COLLATE " + liveCollation(sought.Collation)
	if sought.Type.Kind == schema.VarChar && sought.Type.Length != schema.Max && strings.HasPrefix(strings.ToUpper(sought.Collation), "SQL_") {
		// Such a collation sorts NVARCHAR in another order, so the index would be scanned.
		given = "CAST(" + given + " AS VARCHAR(8000))"
	}
	return sought.SQL + " = " + given + " AND " + exact
}

func liveCollation(name string) string { return collationName(cmp.Or(name, "DATABASE_DEFAULT")) }

func (b backend) Among(sought []sqlrun.Operand, query string) string {
	matches := make([]string, len(sought))
	for i, column := range sought {
		matches[i] = b.Match(column, "k.k"+strconv.Itoa(i))
	}
	return "EXISTS (SELECT 1 FROM (" + query + ") AS k WHERE " + sqlrun.All(matches) + ")"
}

func (backend) Exists(table schema.Name) (string, string) {
	return "SELECT CASE WHEN OBJECT_ID(@p1) IS NULL THEN 0 ELSE 1 END", dialect.QuoteTable(table)
}
