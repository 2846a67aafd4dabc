package view

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// widestCell keeps a stored document from filling the screen.
const widestCell = 100

// Table is text in aligned columns.
type Table struct {
	Header []string
	Rows   [][]string
	Right  []int // the columns that hold numbers
}

// Table prints t, with each cell on one line and cut at 100 characters.
func (c *Console) Table(t Table) {
	p := c.page(&c.Out)
	p.table(t)
	p.flush()
}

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
	rows := make([][]string, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = measure(row)
	}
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

	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	p.line(bold, align(header))
	p.line(faint, align(rule))
	for _, row := range rows {
		p.line(plain, align(row))
	}
}
