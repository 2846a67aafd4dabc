package view

import (
	"fmt"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/words"
)

// Discovery prints how the sample was read, and the fields of each drafted table.
func (c *Console) Discovery(d *engine.Discovery) {
	p := c.page(&c.Out)
	for _, table := range d.Draft.Tables {
		fields := Table{Header: []string{"PATH", "TYPE", "FILLED", "FIRST VALUE"}, Right: []int{2}}
		rows := 0
		for _, f := range d.Fields {
			if f.Table == table.Label {
				fields.Rows = append(fields.Rows, []string{namedPath(f), f.Type.String(), filled(f), example(f)})
				rows = f.Rows
			}
		}
		if len(fields.Rows) == 0 {
			continue
		}
		p.styled(boldGreen, address.Table.Named(table.Label).String())
		p.printf(" (%s)\n", strings.Join(tableFacts(table, rows), ", "))
		p.table(fields)
		if table.Comment != "" {
			p.line(yellow, table.Comment)
		}
		for _, column := range table.Columns {
			if column.Comment != "" {
				p.line(yellow, column.Name+": "+column.Comment)
			}
		}
		p.gap()
	}
	p.line(plain, sampleSize(d))
	for _, note := range d.Notes {
		p.line(plain, note)
	}
	p.flush()
}

// namedPath adds the column to a path that ends in a position, and so says nothing itself.
func namedPath(f engine.DiscoveredField) string {
	beforeDigits := strings.TrimRight(strings.TrimSuffix(f.Path, "]"), "0123456789")
	if beforeDigits == "" || strings.HasSuffix(beforeDigits, "[") {
		return f.Path + " (" + f.Column + ")"
	}
	return f.Path
}

// filled shows 0% only for a field that is never there, and 100% only for one that always is.
func filled(f engine.DiscoveredField) string {
	if f.Filled > 0 && f.Filled*100 < f.Rows {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", f.Filled*100/max(f.Rows, 1))
}

// example closes up the indentation of an object or array.
func example(f engine.DiscoveredField) string {
	if strings.IndexAny(f.Example, "[{") == 0 {
		return strings.Join(strings.Fields(f.Example), " ")
	}
	return f.Example
}

func tableFacts(table *config.DraftTable, rows int) []string {
	facts := []string{words.Count(rows, "row")}
	if table.Parent != nil {
		facts = append(facts, "child of "+address.Table.Named(table.Parent.Label).String())
	} else {
		facts = append(facts, string(table.Mode))
	}
	if len(table.Key) > 0 {
		facts = append(facts, "key "+strings.Join(table.Key, " + "))
	}
	return facts
}

func sampleSize(d *engine.Discovery) string {
	unit, where := "page", ""
	if source := d.Draft.Source; source != nil {
		if source.Path != "" {
			unit = "file"
		}
		if source.Format.Records != nil {
			where = " at " + source.Format.Records.String()
		}
	}
	text := fmt.Sprintf("Read %s%s from %s.", words.Count(d.Records, strings.ToUpper(string(d.Format))+" record"), where, words.Count(d.Pages, unit))
	if d.Partial {
		text += " There may be more, which a load reads too; types and keys rest on these."
	}
	return text
}

// Drafted says what was written to file, and what to do next.
func (c *Console) Drafted(file string, d *engine.Discovery) {
	p := c.page(&c.Out)
	p.printf("\n")
	p.line(boldGreen, fmt.Sprintf("Wrote %s, with %s.", file, words.Count(len(d.Draft.Tables), "table")))
	for _, v := range d.Variables {
		p.printf("It reads %s from the environment variable %s.\n", v.Holds, v.Name)
		if !v.Set {
			p.printf("  Set it with: export %s=...   (PowerShell: $env:%[1]s = \"...\")\n", v.Name)
		}
	}
	p.printf("Next: decant plan, then decant apply\n")
	p.flush()
}
