package postgres

import (
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// readable is a value of a live column as one of the column's Like type.
func readable(value string, c providers.LiveColumn) string {
	switch {
	case c.Type.Kind != schema.Other:
		return value
	case c.Like.Kind == schema.Float:
		return value + "::text::float8" // 0.1, not 0.10000000149
	case c.Like.IsText():
		return value + "::text"
	}
	return value
}

// converted is the expression for value after the change.
func converted(value string, c providers.ColumnChange) string {
	if !c.Convert {
		return value
	}
	from, to := c.From.Like, c.To.Type
	value = readable(value, c.From)
	switch {
	case c.Unrelated:
		value += "::text"
	case from.IsText() && !to.IsText():
		value = fromText("nullif("+value+", '')", to)
	case from.Kind == schema.Bit:
		value += "::integer"
	case from.Kind == schema.DateTimeOffset && to.IsText():
		value = "((" + value + " AT TIME ZONE 'UTC')::text || '+00:00')"
	case to.Kind == schema.Bit:
		value = "(" + value + " <> 0)"
	case to.IsInteger() && !from.IsInteger():
		value = "trunc(" + value + ")"
	}
	if to.IsText() {
		// A cast to varchar(n) would cut a long value; an assignment refuses it.
		if from.IsText() {
			return value
		}
		return value + "::text"
	}
	return value + "::" + typeName(to)
}

func fromText(value string, to schema.Type) string {
	switch to.Kind {
	case schema.UniqueIdentifier:
		return "left(" + value + ", 36)"
	case schema.Date:
		return "left(" + value + ", 10)"
	case schema.DateTime, schema.DateTime2:
		return value + "::timestamptz"
	}
	return value
}

func (backend) Converted(c providers.ColumnChange) string {
	return converted(dialect.Quote(c.From.Name), c)
}

func (backend) Readable(c providers.LiveColumn) string { return readable(dialect.Quote(c.Name), c) }
