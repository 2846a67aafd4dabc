package sqlserver

import (
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// conversionStep takes a column to another type or, with an expression in
// which ? is the column, updates its values.
type conversionStep struct {
	to         schema.Type
	expression string
}

func (s conversionStep) applyTo(value string) string {
	if s.expression != "" {
		return strings.ReplaceAll(s.expression, "?", value)
	}
	return "CAST(" + value + " AS " + s.to.String() + ")"
}

// textInUTC takes the offset out of a time that is still text, which so gets
// six characters shorter.
const textInUTC = "CASE WHEN ? LIKE N'%:%+%' OR ? LIKE N'%:%-%' THEN LEFT(CONVERT(NVARCHAR(27), " +
	"CAST(SWITCHOFFSET(CAST(? AS DATETIMEOFFSET), '+00:00') AS DATETIME2), 121), LEN(?) - 6) ELSE ? END"

// conversion goes by way of other types wherever ALTER COLUMN alone would
// refuse, or lose more than a load would.
func conversion(c providers.ColumnChange) []conversionStep {
	if !c.Convert {
		return nil
	}
	from, to := c.From.Like, c.To.Type
	var steps []conversionStep
	via := func(t schema.Type) { steps = append(steps, conversionStep{to: t}) }
	update := func(expression string) { steps = append(steps, conversionStep{expression: expression}) }

	if c.From.Type.Kind == schema.Other && from.Length == schema.Max && from != to {
		via(from) // TEXT, NTEXT and IMAGE convert to little else
	}
	if from.IsText() && !to.IsText() && c.To.Nullable && !c.Unrelated {
		update("NULLIF(?, N'')") // would be 0, or 1900-01-01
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
		update(textInUTC)
		if to.Kind == schema.DateTime {
			via(schema.Type{Kind: schema.DateTime2, Scale: 7}) // reads any fraction, and in any language
		}
	case inUTC && from.Kind == schema.DateTimeOffset:
		update("SWITCHOFFSET(?, '+00:00')") // would drop the offset and keep the clock
	}
	via(to)
	if from.Kind == schema.UniqueIdentifier && to.IsText() {
		update("LOWER(?)")
	}
	return steps
}
