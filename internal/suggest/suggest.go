// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/dustin/go-humanize/english"
)

const longestList = 12

// Nearest returns the name that typed most likely stands for, or nothing.
func Nearest(typed string, names []string) string {
	typed = strings.ToLower(typed)
	allowed := 1
	if len(typed) > 4 {
		allowed = 2
	}
	best, least := "", allowed+1
	for _, name := range names {
		if d := distance(typed, strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	return best
}

// distance counts edits, and letters out of order as one.
func distance(a, b string) int {
	d := levenshtein.Distance(a, b, nil)
	if d == 2 && len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

// Hint is a sentence to end a message with: the nearest name, or else the
// choices when they are few. It begins with a space unless it is empty.
func Hint(typed string, names []string) string {
	if name := Nearest(typed, names); name != "" {
		return fmt.Sprintf(" Did you mean %q?", name)
	}
	switch {
	case len(names) == 0 || len(names) > longestList:
		return ""
	case len(names) == 1:
		return fmt.Sprintf(" The only one is %q.", names[0])
	}
	return " Choose from " + List(names, "and") + "."
}

// List joins names as a sentence does: "a, b and c".
func List(names []string, conjunction string) string { return english.WordSeries(names, conjunction) }
