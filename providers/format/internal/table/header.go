package table

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
)

// Settings are what a configuration says about the table in a file.
type Settings struct {
	Header     *bool // nil finds it
	SkipRows   int
	SkipFooter *int     // nil if the configuration does not say
	Names      []string // the declared headers
	Positions  []int    // the declared positions, from 0
}

// RowsSearched is in how many rows with content the header is looked for.
const RowsSearched = 100

// HasHeader is true unless the configuration denies it.
func (s Settings) HasHeader() bool { return s.Header == nil || *s.Header }

// FooterRows is how many of the last rows with content are no records.
func (s Settings) FooterRows() int {
	if s.SkipFooter == nil {
		return 0
	}
	return *s.SkipFooter
}

// FindHeader picks the first row that holds every name. If none does, it gives the nearest and what that lacks.
func FindHeader(rows [][]string, names []string) (at int, missing []string) {
	missing = names
	for i, row := range rows {
		lacking := Lacking(row, names)
		if len(lacking) == 0 && !isTitle(row, rows[i+1:], names) {
			return i, nil
		}
		if len(lacking) > 0 && len(lacking) < len(missing) {
			at, missing = i, lacking
		}
	}
	return at, missing
}

// isTitle reports whether row is only a title that equals the one declared
// name, above the wider row that is the header.
func isTitle(row []string, later [][]string, names []string) bool {
	return Filled(row) == 1 && slices.ContainsFunc(later, func(other []string) bool {
		return Filled(other) > 1 && len(Lacking(other, names)) == 0
	})
}

// CheckHeader refuses to guess whether the first of rows is a header, where no name tells.
func (s Settings) CheckHeader(rows [][]string) error {
	if s.Header == nil && len(s.Positions) > 0 && !beginsWithHeader(rows) {
		return errors.New("the columns are declared by position, and the first line could be a header or a record; set `header` to true or false in a `csv` block")
	}
	return nil
}

var numberOrDate = lazy.Regexp(`^\s*[-+]?\d`)

// beginsWithHeader reports whether the first row holds only words, one of
// them above a column of numbers or dates.
func beginsWithHeader(rows [][]string) bool {
	if len(rows) < 2 || slices.ContainsFunc(rows[0], numberOrDate.MatchString) {
		return false
	}
	for i, name := range rows[0] {
		isOther := func(row []string) bool { return i >= len(row) || !numberOrDate.MatchString(row[i]) }
		if strings.ContainsFunc(name, unicode.IsLetter) && !slices.ContainsFunc(rows[1:], isOther) {
			return true
		}
	}
	return false
}
