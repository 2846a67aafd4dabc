package load

import (
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/format"
)

// shape is how well some records fit the declared tables.
type shape struct {
	// Of the tables that got rows. Columns that read an error member count in neither.
	columns, columnsFound int
	// Of the tables' rows paths. A null list is found too.
	lists, listsFound int
	nullLists         int64

	mostRows   int64 // in any one table
	deletions  int64
	keepsWhole bool // a column takes the record as it is, so any record fits
	readsError bool // a table found the member that looks like a complaint, and wants it
}

var errorMember = lazy.Regexp(`\berrors?\b`)

// namesError is asked for each column of each document, and a search is much faster than the pattern.
func namesError(path *format.Path) bool {
	text := strings.ToLower(path.String())
	return strings.Contains(text, "error") && errorMember.MatchString(text)
}

func shapeOf(tables []*config.Table, all []extract.Seen) shape {
	var s shape
	for block, seen := range all {
		table := tables[block]
		s.mostRows = max(s.mostRows, seen.Rows)
		s.deletions += seen.Deletions
		s.nullLists += seen.NullLists
		if namesList(table) && (seen.Records > 0 || seen.HasRowsPath) {
			s.lists++
		}
		if namesList(table) && seen.HasRowsPath {
			s.listsFound++
			s.readsError = s.readsError || namesError(table.Rows)
		}
		if seen.Rows == 0 {
			continue
		}
		s.keepsWhole = s.keepsWhole || slices.ContainsFunc(table.Columns, isWhole)
		for _, column := range seen.Declared {
			found := slices.Contains(seen.Matched, column)
			if namesError(column.Path) {
				s.readsError = s.readsError || found
				continue
			}
			s.columns++
			if found {
				s.columnsFound++
			}
		}
	}
	return s
}

// namesList is false for rows such as "$" or "$[*]", which any answer has.
func namesList(table *config.Table) bool { return table.Rows != nil && !table.Rows.NamesNothing() }

func isWhole(c *config.Column) bool { return c.Path != nil && c.Value == nil && c.Path.IsWhole() }

// matchesNothing reports whether paths are declared, and the records have none of them.
func (s shape) matchesNothing() bool {
	return s.columns+s.lists > 0 && s.columnsFound+s.listsFound == 0 && s.deletions == 0 && !s.readsError
}

// fitsPoorly reports whether one object has at most half of the declared paths.
// An error or a progress report may well share an id, a code or a status with the records.
func (s shape) fitsPoorly() bool {
	return s.mostRows <= 1 && s.deletions == 0 && 2*(s.columnsFound+s.listsFound) <= s.columns+s.lists
}

// isOnlyKeptWhole reports whether the tables land records as they come, and declare nothing to judge them by.
func (s shape) isOnlyKeptWhole() bool { return s.keepsWhole && s.columns+s.lists == 0 }
