package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

const (
	mostDifferingRows = 20
	widestCompared    = 40
)

// comparedRow is a line of a comparison: the expected cells, then the actual ones.
type comparedRow struct {
	sign    string
	cells   []string
	differs []bool // by column
}

var signStyles = map[string]style{"-": red, "+": green, "~": yellow}

// comparison shows the rows that differ and their neighbours, with the differing values underlined.
func (p *page) comparison(c *testrun.Comparison) {
	names := each.Map(c.Columns, func(name string) string { return p.console.Cut(name, widestCompared) })
	rows, differing := []comparedRow{{sign: " ", cells: slices.Concat(names, names)}}, 0
	for i, pair := range c.Pairs {
		if !pair.Agrees() {
			differing++
		}
		neighbours := c.Pairs[max(i-2, 0):min(i+3, len(c.Pairs))]
		if differing <= mostDifferingRows && slices.ContainsFunc(neighbours, func(pair testrun.Pair) bool { return !pair.Agrees() }) {
			rows = append(rows, p.comparedRow(pair, len(names)))
		} else if rows[len(rows)-1].cells != nil {
			rows = append(rows, comparedRow{})
		}
	}

	widths := make([]int, 2*len(names))
	widths[0] = len("expected")
	for _, row := range rows {
		for i, cell := range row.cells {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	line := func(s style, sign string, cells []string) {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			padded[i] = cell + padding(cell, widths[i])
		}
		text := sign + " " + strings.Join(padded[:len(names)], "  ") + "  |  " + strings.Join(padded[len(names):], "  ")
		p.line(s, strings.TrimRight(failureIndent+text, " "))
	}
	titles := make([]string, len(widths))
	titles[0], titles[len(names)] = "expected", "actual"
	line(bold, " ", titles)
	for _, row := range rows {
		if row.cells == nil {
			p.line(faint, failureIndent+"  ...")
			continue
		}
		line(signStyles[row.sign], row.sign, row.cells)
		if row.sign == "~" {
			line(yellow, " ", row.underlines())
		}
	}
	p.gap()
	count := words.Count(differing, "row")
	if c.More {
		count = "More than " + count
	}
	p.printf("%s%s: ~ changed, - missing, + not expected.\n", failureIndent, count)
}

func (r comparedRow) underlines() []string {
	marks := make([]string, len(r.cells))
	for i, cell := range r.cells {
		if r.differs[i%len(r.differs)] {
			marks[i] = strings.Repeat("^", ansi.StringWidth(cell))
		}
	}
	return marks
}

func (p *page) comparedRow(pair testrun.Pair, columns int) comparedRow {
	row := comparedRow{sign: "~", cells: make([]string, 2*columns), differs: pair.Differs}
	switch {
	case pair.Agrees():
		row.sign = " "
	case pair.Actual == nil:
		row.sign = "-"
	case pair.Expected == nil:
		row.sign = "+"
	}
	for i, value := range pair.Expected {
		row.cells[i] = literal(value)
	}
	for i, value := range pair.Actual {
		if pair.Expected != nil && pair.Expected[i].Kind == schema.Text && !value.IsNull() {
			value.Kind = schema.Text // quotes on one side only would look like a difference
		}
		row.cells[columns+i] = literal(value)
	}
	for i, differs := range pair.Differs {
		if differs {
			row.cells[i], row.cells[columns+i] = fromDifference(row.cells[i], row.cells[columns+i])
		}
	}
	row.cells = each.Map(row.cells, func(cell string) string { return p.console.Cut(cell, widestCompared) })
	return row
}

// literal writes a value as a test would, so that null and "null", or "a" and "a ", can be told apart.
func literal(value schema.Raw) string {
	switch {
	case value.IsNull():
		return "null"
	case value.Kind == schema.Text:
		return strconv.Quote(value.Text)
	}
	return value.Text
}

// fromDifference drops what two long texts begin with, so that cutting them short leaves the difference.
func fromDifference(a, b string) (string, string) {
	first, second, same := []rune(a), []rune(b), 0
	for same < min(len(first), len(second)) && first[same] == second[same] {
		same++
	}
	const kept = widestCompared / 4
	if same <= kept || max(ansi.StringWidth(a), ansi.StringWidth(b)) <= widestCompared {
		return a, b
	}
	return "…" + string(first[same-kept:]), "…" + string(second[same-kept:])
}
