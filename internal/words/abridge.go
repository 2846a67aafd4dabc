package words

import (
	"fmt"
	"slices"
)

// Abridge puts a count, spelled by a format such as "and %d more", in place of the items past most.
// A single one stays, since its count would be no shorter.
func Abridge(items []string, most int, format string) []string {
	more := len(items) - most
	if more <= 1 {
		return items
	}
	return append(slices.Clip(items[:most]), fmt.Sprintf(format, more))
}
