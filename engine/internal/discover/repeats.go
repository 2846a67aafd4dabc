package discover

import (
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
)

// XML does not mark a list, so one that has a single item looks like any other element.

var entryWords = vocabularyOf("entry ntry item row record line transaction txn tx")

// isEntry reports whether an element is named as the items of lists are.
func isEntry(element string) bool { return entryWords.ends(element) }

// repeatCheck warns when an element repeats that was spread over columns on the word of
// few rows. Copies that differ fail a load anyway, but equal ones would become one row.
func (r *Reading) repeatCheck(row *shape, fields []field) []config.DraftCheck {
	if !r.notation.Elements || row.seen >= convincingRows {
		return nil
	}
	var seconds []string
	for _, f := range fields {
		for depth := 1; depth < len(f.path); depth++ {
			second := r.notation.Relative(f.path[:depth]) + "[2]"
			isOwnText := func(other field) bool { return slices.Equal(other.path, f.path[:depth]) }
			if !slices.Contains(seconds, second) && !slices.ContainsFunc(fields, isOwnText) {
				seconds = append(seconds, second)
			}
		}
	}
	if len(seconds) == 0 {
		return nil
	}
	return []config.DraftCheck{{
		Label: "no_repeats", Path: "count(" + strings.Join(seconds, " | ") + ")", Equals: "0", Warns: true,
		Message: "An element that came once in the sample now repeats, and its copies share one row. Give it a child table.",
	}}
}

// isListIn reports whether an XML element is an item of a list in its parent, of.
func (s *shape) isListIn(of *shape, notation *tree.Notation) bool {
	return s.repeats || notation.Elements && (isItemOf(of.name, s.name) || isEntry(s.name) && s.isRecord())
}
