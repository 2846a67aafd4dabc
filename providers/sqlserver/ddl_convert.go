package sqlserver

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// conversionStep takes a column to another type or, without one, updates some
// of its values. In where and value, ? is the column.
type conversionStep struct {
	to           schema.Type
	where, value string
}

var (
	// Empty text would be 0, or 1900-01-01.
	emptyToNull = conversionStep{where: "DATALENGTH(?) = 0", value: "NULL"}
	// An offset would be dropped and the clock kept. Text gets six characters shorter.
	offsetToUTC = conversionStep{where: "? IS NOT NULL", value: "SWITCHOFFSET(?, '+00:00')"}
	textToUTC   = conversionStep{
		where: "? LIKE N'%:%+%' OR ? LIKE N'%:%-%'",
		value: "LEFT(CONVERT(NVARCHAR(27), CAST(SWITCHOFFSET(CAST(? AS DATETIMEOFFSET), '+00:00') AS DATETIME2), 121), LEN(?) - 6)",
	}
	lowerCase = conversionStep{where: "? IS NOT NULL", value: "LOWER(?)"}
)

// applyTo is the expression for a value after the step.
func (s conversionStep) applyTo(value string) string {
	if s.where == "" {
		return "CAST(" + value + " AS " + s.to.String() + ")"
	}
	return strings.ReplaceAll("CASE WHEN "+s.where+" THEN "+s.value+" ELSE ? END", "?", value)
}

// assignment follows the SET of an UPDATE.
func (s conversionStep) assignment(column string) string {
	return strings.ReplaceAll("? = "+s.value+" WHERE "+s.where, "?", column)
}

// conversion goes by way of other types wherever ALTER COLUMN alone would
// refuse, or lose more than a load would.
func conversion(c providers.ColumnChange) []conversionStep {
	if !c.Convert {
		return nil
	}
	from, to := c.From.Like, c.To.Type
	var steps []conversionStep
	via := func(t schema.Type) { steps = append(steps, conversionStep{to: t}) }
	update := func(step conversionStep) { steps = append(steps, step) }

	if c.From.Type.Kind == schema.Other && from.Length == schema.Max && from != to {
		via(from) // TEXT, NTEXT and IMAGE convert to little else
	}
	if from.IsText() && !to.IsText() && c.To.Nullable && !c.Unrelated {
		update(emptyToNull)
	}
	inUTC := to.Kind == schema.DateTime || to.Kind == schema.DateTime2
	switch {
	case c.Unrelated:
		// Every type converts to and from text, but for text to binary.
		via(schema.Type{Kind: schema.NVarChar, Length: 4000})
		if to.Kind == schema.VarBinary {
			via(schema.Type{Kind: schema.Int})
		}
	case from.Kind == schema.Money && (to.IsText() || to.IsInteger()):
		via(schema.Type{Kind: schema.Decimal, Precision: 19, Scale: 4}) // would keep two decimals, or round up
	case from.Kind == schema.DateTime && to.Kind != schema.Date:
		via(schema.Type{Kind: schema.DateTime2, Scale: 3}) // would lose its seconds as text, or gain digits
	case inUTC && from.IsText():
		update(textToUTC)
		if to.Kind == schema.DateTime {
			via(schema.Type{Kind: schema.DateTime2, Scale: 7}) // reads any fraction, and in any language
		}
	case inUTC && from.Kind == schema.DateTimeOffset:
		update(offsetToUTC)
	}
	via(to)
	if from.Kind == schema.UniqueIdentifier && to.IsText() {
		update(lowerCase)
	}
	return slices.Compact(steps)
}

func converted(value string, c providers.ColumnChange) string {
	for _, step := range conversion(c) {
		value = step.applyTo(value)
	}
	if c.Collate && c.To.Type.IsText() {
		value += " COLLATE " + liveCollation(c.To.Collation)
	}
	return value
}
