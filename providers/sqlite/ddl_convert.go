package sqlite

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Retyped values get the spelling that a load would store. They get it in
// plain SQL, so that a script run with sqlite3 does just what apply does.

// converted is the expression for a column's value after the change.
func converted(column string, c providers.ColumnChange) string {
	from, to := c.From.Like, c.To.Type
	if !c.Convert || c.Unrelated || to.Kind == schema.VarBinary {
		return column
	}
	text := asText(column, c.From)
	if to.IsText() {
		return text
	}
	if from.IsText() {
		text = "trim(" + text + ")"
	}
	var value string
	switch to.Kind {
	case schema.Bit:
		if from.IsText() {
			value = fmt.Sprintf("lower(%s) IN ('true', '1')", text)
		} else {
			value = "CAST(" + column + " AS REAL) <> 0"
		}
	case schema.Float:
		value = "CAST(" + column + " AS REAL)"
	case schema.Decimal:
		value = decimalText(text, to.Scale)
	case schema.Money:
		value = decimalText(text, 4)
	case schema.UniqueIdentifier:
		value = "lower(substr(" + text + ", 1, 36))"
	case schema.Date:
		value = "substr(" + text + ", 1, 10)"
	case schema.Time, schema.DateTime, schema.DateTime2, schema.DateTimeOffset:
		value = timeText(text, to)
	default:
		value = "CAST(" + column + " AS INTEGER)"
	}
	// What cannot be converted came after the plan, and is kept as it is.
	return fmt.Sprintf("CASE WHEN %[1]s <> '' THEN coalesce(%[2]s, %[1]s) END", column, value)
}

// asText writes a column's value, a float without an exponent.
func asText(column string, c providers.LiveColumn) string {
	text := "CAST(" + column + " AS TEXT)"
	if c.Like.Kind != schema.Float && (c.Type.Kind != schema.Other || c.Loose || c.Like.IsInteger()) {
		return text
	}
	// A float has 15 digits that are the number's own.
	digits := withValues("CASE WHEN e < 14 THEN rtrim(rtrim(printf('%.*f', 14 - e, f), '0'), '.') "+
		"ELSE replace(substr(s, 1, instr(s, 'e') - 1), '.', '') || substr(hex(zeroblob(e)), 1, e - 14) END",
		column+" AS f", "printf('%.14e', f) AS s", "CAST(substr(s, instr(s, 'e') + 1) AS INTEGER) AS e")
	return fmt.Sprintf("CASE typeof(%s) WHEN 'real' THEN %s ELSE %s END", column, digits, text)
}

// withValues is a subquery for result, in which each step may use the names
// that those before it define. The OFFSET keeps SQLite from merging the steps,
// which would work a value out anew each time it is named.
func withValues(result, first string, steps ...string) string {
	query := "SELECT " + first
	for _, step := range steps {
		query = "SELECT *, " + step + " FROM (" + query + ") LIMIT 1 OFFSET 0"
	}
	return "(SELECT " + result + " FROM (" + query + "))"
}

// decimalText rounds a number's digits half away from zero, as text: 38 of
// them fit neither an integer nor a float.
func decimalText(number string, scale int) string {
	result := fmt.Sprintf("CASE WHEN n LIKE '-%%' AND rtrim(r, '0') <> '' THEN '-' ELSE '' END || "+
		"coalesce(nullif(ltrim(substr(r, 1, length(r) - %d), '0'), ''), '0')", scale)
	if scale > 0 {
		result += fmt.Sprintf(" || '.' || substr(r, -%d)", scale)
	}
	return withValues(result, number+" AS n",
		"ltrim(n, '+-') AS u, instr(ltrim(n, '+-') || '.', '.') AS p",
		fmt.Sprintf("'0' || substr(u, 1, p - 1) || substr(substr(u, p + 1) || '%s', 1, %d) AS d", strings.Repeat("0", scale), scale),
		"length(rtrim(d, '9')) AS k", // rounding up raises the last digit that is not a 9
		fmt.Sprintf("CASE WHEN substr(u, p + %d, 1) >= '5' THEN substr(d, 1, k - 1) || (substr(d, k, 1) + 1) || "+
			"replace(substr(d, k + 1), '9', '0') ELSE d END AS r", scale+1))
}

// timeText rounds a time to its column's scale, but never up to where the day
// or the calendar would wrap.
func timeText(text string, to schema.Type) string {
	const second = 1_000_000_000
	step := second / int(math.Pow10(to.Scale))
	rounded := fmt.Sprintf("(nanos + %d) / %d * %[2]d", step/2, step)
	if to.Kind == schema.DateTime {
		step, rounded = 3_000_000, "((nanos * 300 + 500000000) / 1000000000 * 10 + 1) / 3 * 1000000"
	}
	seconds := "replace(substr(t || ' 00:00:00', 1, 19), 'T', ' ')"
	result := "datetime(s, (n / 1000000000) || ' seconds') || rtrim(rtrim(printf('.%09d', n % 1000000000), '0'), '.')"
	switch to.Kind {
	case schema.Time:
		text, result = "'9999-12-31 ' || "+text, "substr("+result+", 12)"
	case schema.DateTimeOffset:
		result += " || replace(zone, '-00:00', '+00:00')"
	default:
		seconds = "datetime(" + seconds + " || zone)"
	}
	return withValues(result, text+" AS t",
		"CASE WHEN substr(t, 20) GLOB '*[-+]*' THEN substr(t, -6) ELSE '+00:00' END AS zone, "+
			"CAST(round(CAST('0' || substr(t, 20) AS REAL) * 1e9) AS INTEGER) AS nanos",
		seconds+" AS s",
		fmt.Sprintf("min(%s, CASE s WHEN '9999-12-31 23:59:59' THEN %d ELSE %d END) AS n", rounded, second-step, second))
}

// collated is converted, in the new collation.
func collated(column string, c providers.ColumnChange) string {
	return "(" + converted(column, c) + ") COLLATE " + cmp.Or(collation(c.To.Collation), "BINARY")
}

func readable(column string, c providers.LiveColumn) string {
	if c.Like.IsText() {
		return asText(column, c)
	}
	// The plus hides a declared DATETIME, whose text the driver would reinterpret.
	return "+" + column
}
