package view

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/internal/each"
)

// widestCell keeps a stored document from filling the screen.
const widestCell = 100

// Table is text in aligned columns.
type Table struct {
	Header []string
	Rows   [][]string
	Right  []int // the columns that hold numbers
}

// table adds t, with each cell on one line and cut at widestCell.
func (p *page) table(t Table) {
	widths := make([]int, len(t.Header))
	measure := func(row []string) []string {
		cells := make([]string, len(widths))
		for i, cell := range row {
			cells[i] = p.console.Cut(cell, widestCell)
			widths[i] = max(widths[i], ansi.StringWidth(cells[i]))
		}
		return cells
	}
	header := measure(t.Header)
	rows := each.Map(t.Rows, measure)
	align := func(cells []string) string {
		for i, cell := range cells {
			if slices.Contains(t.Right, i) {
				cells[i] = padding(cell, widths[i]) + cell
			} else {
				cells[i] = cell + padding(cell, widths[i])
			}
		}
		return strings.TrimRight(strings.Join(cells, "  "), " ")
	}

	rule := each.Map(widths, func(width int) string { return strings.Repeat("-", width) })
	p.line(bold, align(header))
	p.line(faint, align(rule))
	for _, row := range rows {
		p.line(plain, align(row))
	}
}

// blank is a cell that has no value.
const blank = "-"

// withoutZeros drops those of the named columns that hold only zeros and blanks. They, and all after them, are aligned right.
func withoutZeros(table Table, columns ...string) Table {
	for _, name := range columns {
		at := slices.Index(table.Header, name)
		if slices.ContainsFunc(table.Rows, func(row []string) bool { return row[at] != "0" && row[at] != blank }) {
			continue
		}
		without := func(row []string) []string { return slices.Delete(row, at, at+1) }
		table = Table{Header: without(table.Header), Rows: each.Map(table.Rows, without), Right: table.Right[:len(table.Right)-1]}
	}
	return table
}
