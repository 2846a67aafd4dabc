package discover

import (
	"regexp"
	"slices"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// LacksHeader reports whether the first line of CSV is a record: above every
// column of numbers or dates it has one more of them, and not just a year.
func LacksHeader(head string) bool {
	const enough = 100
	var lines [][]Node
	for text := range recordsIn(head, format.Options{Format: format.CSV}) {
		if lines = append(lines, slices.Collect(Parse(format.JSON, text).children())); len(lines) == enough {
			break
		}
	}
	if len(lines) == 0 {
		return false
	}
	alike := 0
	for i, first := range lines[0] {
		var column profile
		for _, line := range lines {
			if i < len(line) {
				column.add(line[i].value, "", true)
			}
		}
		if column.column("", true).Type.IsText() || first.name == "" {
			continue
		}
		if column.add(schema.Raw{Kind: schema.Text, Text: first.name}, "", true); column.column("", true).Type.IsText() {
			return false
		}
		if !year.MatchString(first.name) {
			alike++
		}
	}
	return alike > 0
}
