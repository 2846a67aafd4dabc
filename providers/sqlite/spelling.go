package sqlite

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// These order values that are stored as text. Only statements name them,
// never a table, so other programs can still open the file.
func init() {
	sqlite.MustRegisterCollationUtf8("decant_decimal", compareDecimals)
	sqlite.MustRegisterCollationUtf8("decant_instant", compareInstants)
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

type spelling struct{ sqlrun.Standard }

func (spelling) Exact(expr string, t schema.Type) []string {
	if t.IsText() {
		expr += " COLLATE BINARY"
	}
	return []string{expr}
}

func (s spelling) Ordered(expr string, t schema.Type) string {
	switch t.Kind {
	case schema.Decimal, schema.Money:
		return expr + " COLLATE decant_decimal"
	case schema.DateTimeOffset:
		return expr + " COLLATE decant_instant"
	}
	return s.Exact(expr, t)[0]
}

// Match keeps the planner, which has no statistics, from searching the other
// way round: no index serves a column behind a plus sign.
func (s spelling) Match(sought sqlrun.Operand, given string) string {
	match := sought.SQL + " = +" + given
	if sought.Lax() {
		match += " AND " + sqlrun.Identical(s, "+"+sought.SQL, "+"+given, sought.Type)
	}
	return match
}

func (s spelling) Among(sought []sqlrun.Operand, query string) string {
	return sqlrun.AmongRows(s, sought, query)
}

// Spare need not mind the type: a column takes any.
func (spelling) Spare(sqlrun.Operand) string { return "'~' || hex(randomblob(16))" }

// Exists spares itself a scan of sqlite_schema.
func (spelling) Exists(table schema.Name) (string, string) {
	return "SELECT EXISTS (SELECT 1 FROM pragma_table_info(?))", table.Table
}

func (spelling) ColumnType(t schema.Type) string { return typeName(t) }

func (spelling) Placeholder(n int) string { return "?" + strconv.Itoa(n) }
