package format

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers/schema"
)

// Condition tests a value in a document or record, or a response header.
type Condition struct {
	Path   *Path
	Header string
	Equals []string // none: any value that is not null or empty
}

// Holds reports whether the value found at c's path or header satisfies it.
// An array or object with nothing in it is empty, and null equals "null".
func (c Condition) Holds(found schema.Raw) bool {
	switch {
	case len(c.Equals) == 0:
		return !found.IsEmpty() && (found.Kind != schema.Nested || !isHollow(found.Text))
	case found.Kind == schema.Null:
		return slices.Contains(c.Equals, "null")
	}
	return found.Kind != schema.Missing && slices.Contains(c.Equals, found.Text)
}

func isHollow(nested string) bool {
	inside := strings.TrimSpace(nested)
	return len(inside) >= 2 && strings.TrimSpace(inside[1:len(inside)-1]) == ""
}
