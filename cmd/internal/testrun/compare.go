package testrun

import (
	"fmt"
	"maps"
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

// Agrees reports whether the pair has two rows, which are the same.
func (p Pair) Agrees() bool {
	return p.Expected != nil && p.Actual != nil && !slices.Contains(p.Differs, true)
}

// spelling is what a value is compared by: its text, so that 9.5 is not 9.50.
// true and false are 1 and 0, as in a BIT column.
func spelling(value schema.Raw) string {
	switch {
	case value.IsNull():
		return "null"
	case value.Kind == schema.Bool && value.Text == "true":
		return "=1"
	case value.Kind == schema.Bool:
		return "=0"
	}
	return "=" + value.Text
}

func keyOf(row []schema.Raw) string { return fmt.Sprintf("%q", each.Map(row, spelling)) }

// rowsLeft is the rows that are yet to be paired, and how often each is among them.
type rowsLeft struct {
	rows  [][]schema.Raw
	count map[string]int
}

func newRowsLeft(rows [][]schema.Raw) *rowsLeft {
	left := &rowsLeft{rows, map[string]int{}}
	for _, row := range rows {
		left.count[keyOf(row)]++
	}
	return left
}

func (l *rowsLeft) take() []schema.Raw {
	row := l.rows[0]
	l.rows = l.rows[1:]
	l.count[keyOf(row)]--
	return row
}

// hasNextOf reports whether the next row of other is still to come in l.
func (l *rowsLeft) hasNextOf(other *rowsLeft) bool { return l.count[keyOf(other.rows[0])] > 0 }

// align pairs rows of one width, so that a missing or extra row does not make all later ones differ.
func align(expectedRows, actualRows [][]schema.Raw) (pairs []Pair) {
	expected, actual := newRowsLeft(expectedRows), newRowsLeft(actualRows)
	for len(expected.rows)+len(actual.rows) > 0 {
		var pair Pair
		switch {
		case len(actual.rows) == 0:
			pair.Expected = expected.take()
		case len(expected.rows) == 0:
			pair.Actual = actual.take()
		case expected.hasNextOf(actual) && !actual.hasNextOf(expected):
			pair.Expected = expected.take()
		case actual.hasNextOf(expected) && !expected.hasNextOf(actual):
			pair.Actual = actual.take()
		default:
			pair.Expected, pair.Actual = expected.take(), actual.take()
			for i := range pair.Expected {
				pair.Differs = append(pair.Differs, spelling(pair.Expected[i]) != spelling(pair.Actual[i]))
			}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func sameInAnyOrder(expected, actual [][]schema.Raw) bool {
	return maps.Equal(newRowsLeft(expected).count, newRowsLeft(actual).count)
}

// compare returns nil if the rows are those of the assert.
func compare(assert testfile.Assert, actual firstRows) *Failure {
	failure := &Failure{Place: assert.Place, Summary: "The rows differ"}
	if len(assert.Rows) > 0 && len(assert.Rows[0]) != len(actual.columns) {
		failure.Detail = fmt.Sprintf("The query has %s %s, and each of rows has %s.",
			words.Count(len(actual.columns), "column"), words.List(actual.columns), words.Count(len(assert.Rows[0]), "value"))
		return failure
	}
	pairs := align(assert.Rows, actual.rows)
	if !slices.ContainsFunc(pairs, func(pair Pair) bool { return !pair.Agrees() }) {
		return nil
	}
	failure.Rows = &Comparison{Columns: actual.columns, Pairs: pairs, More: actual.more}
	if sameInAnyOrder(assert.Rows, actual.rows) {
		failure.Detail = "They differ only in their order. Check the query's ORDER BY."
	}
	return failure
}
