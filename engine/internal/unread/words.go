package unread

import (
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
)

// MostShown is how many fields a message names.
const MostShown = 20

// List names fields as ignore_fields takes them, with scrub applied first.
func List(paths []string, scrub func(string) string) string {
	quoted := each.Map(paths[:min(len(paths), MostShown)], func(path string) string { return strconv.Quote(scrub(path)) })
	if len(paths) > MostShown {
		return strings.Join(quoted, ", ") + " and more"
	}
	return strings.Join(quoted, ", ")
}
