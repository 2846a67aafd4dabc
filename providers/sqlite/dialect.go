package sqlite

import (
	"cmp"
	"database/sql/driver"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

var dialect = sqlrun.Dialect{
	Syntax:     sqltext.Syntax{Brackets: true, Backticks: true, PlainComments: true},
	ColumnType: columnType, Converted: collated, Readable: readable, Spare: spareValue,
	Delete: sqlrun.StandardDelete, Update: sqlrun.StandardUpdate,
	JustAfter:      "decant_just_after(%s)",
	InWrittenOrder: " NOT INDEXED",
	Placeholder:    "?", Count: "count", ByteLength: "octet_length",
	OneWriter: true, NullsDiffer: true,
	QueryVerbs: []string{"SELECT", "WITH", "VALUES"}, // PRAGMA or ATTACH could get round query_only
}

// backend is the database as sqlrun needs it.
type backend struct {
	sqlrun.Standard
	db *database
}

// These order and advance values that are stored as text. Only statements name them,
// never a table, so other programs can still open the file.
func init() {
	sqlite.MustRegisterCollationUtf8("decant_decimal", compareDecimals)
	sqlite.MustRegisterCollationUtf8("decant_instant", compareInstants)
	sqlite.MustRegisterDeterministicScalarFunction("decant_just_after", 1, justAfter)
}

func justAfter(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	text, _ := args[0].(string)
	at, err := time.Parse(sqlrun.Microseconds, text)
	return at.Add(time.Microsecond).Format(sqlrun.Microseconds), err
}

// compareDecimals takes plain digits with the same number of decimals.
func compareDecimals(a, b string) int {
	a, aNegative := strings.CutPrefix(a, "-")
	b, bNegative := strings.CutPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// compareInstants puts text that is not a time first.
func compareInstants(a, b string) int {
	const layout = "2006-01-02 15:04:05Z07:00"
	first, _ := time.Parse(layout, a)
	second, _ := time.Parse(layout, b)
	return first.Compare(second)
}

func (b backend) Ordered(expr string, t schema.Type) string {
	switch t.Kind {
	case schema.Decimal, schema.Money:
		return expr + " COLLATE decant_decimal"
	case schema.DateTimeOffset:
		return expr + " COLLATE decant_instant"
	}
	return b.Standard.Ordered(expr, t)
}

// Match keeps the planner, which has no statistics, from searching the other
// way round: no index serves a column behind a plus sign.
func (b backend) Match(sought sqlrun.Operand, given string) string {
	match := sought.SQL + " = +" + given
	if sought.Lax() {
		match += " AND " + sqlrun.Identical(b, "+"+sought.SQL, "+"+given, sought.Type)
	}
	return match
}

// spareValue need not mind the type: a column takes any.
func spareValue(sqlrun.Operand) string { return "'~' || hex(randomblob(16))" }

// Exists spares itself a scan of sqlite_schema.
func (backend) Exists(table schema.Name) (string, string) {
	return "SELECT EXISTS (SELECT 1 FROM pragma_table_info(?))", table.Table
}
