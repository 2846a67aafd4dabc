package sqlserver

import (
	"strings"

	"github.com/decant/decant/providers/schema"
)

func columnType(c schema.Column) string {
	if c.Collation == "" {
		return c.Type.String()
	}
	return c.Type.String() + " COLLATE " + collationName(c.Collation)
}

// collationName keeps a name from becoming SQL. T-SQL cannot quote a
// collation, so one with other characters is left for the server to refuse.
func collationName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, name)
}
