package view

import (
	"fmt"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
)

// NewColumns prints what discover -update has found for each table.
func (c *Console) NewColumns(d *engine.Discovery) {
	p := c.page(&c.Out)
	for _, table := range d.Draft.Tables {
		columns := Table{Header: []string{"COLUMN", "PATH", "TYPE", "FILLED", "FIRST VALUE"}, Right: []int{3}}
		for _, f := range d.Fields {
			if f.Table == table.Label {
				columns.Rows = append(columns.Rows, []string{f.Column, f.Path, f.Type.String(), filled(f), example(f)})
			}
		}
		p.styled(boldGreen, table.Label)
		p.printf(" (%s)\n", words.Count(len(columns.Rows), "new column"))
		p.table(columns)
		p.gap()
	}
	size := fmt.Sprintf("Read %s from %s.", words.Count(d.Records, "record"), words.Count(d.Pages, "document"))
	if d.Partial {
		size += " There may be more, which a higher -pages reads."
	}
	p.line(plain, size)
	if len(d.Fields) == 0 {
		p.line(plain, "There is no column to add.")
	}
	for _, note := range d.Notes {
		p.line(plain, note)
	}
	p.flush()
}
