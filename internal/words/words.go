// Package words has the wording that plans, messages and the state's listing share.
package words

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/providers/schema"
)

// Count gives "1 row" and "1,200 rows".
func Count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// List gives "(shop, id)".
func List(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

// Column gives a column's definition without its name.
func Column(c schema.Column) string {
	text := c.Type.String()
	if c.Collation != "" {
		text += " COLLATE " + c.Collation
	}
	if !c.Nullable {
		text += " NOT NULL"
	}
	return text
}

// Index gives an index's definition without its name.
func Index(columns []string, unique bool) string {
	if unique {
		return "UNIQUE " + List(columns)
	}
	return List(columns)
}
