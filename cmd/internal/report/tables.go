package report

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/internal/words"
)

// table is a table block. Where control rows name its tables, they all have these columns.
type table struct {
	ID, Address, Name, Role, Size, Description string
	Source, SourceLink                         string
	AlsoAs                                     string // its other names
	Columns                                    []inventory.Column
}

func (b *builder) tables() (all []*table) {
	byAddress := map[string][]inventory.Table{}
	for _, physical := range b.Tables {
		byAddress[physical.Address] = append(byAddress[physical.Address], physical)
	}
	var source string
	for _, node := range b.nodes {
		if node.IsSource() {
			source = node.Address
		} else if physical := byAddress[node.Address]; len(physical) > 0 {
			t := b.table(physical)
			t.Role, t.Source, t.SourceLink = node.Role, b.text(source), b.anchors[source]
			all = append(all, t)
		}
	}
	return all
}

func (b *builder) table(physical []inventory.Table) *table {
	first := physical[0]
	t := &table{
		ID: b.anchors[first.Address], Address: b.text(first.Address), Name: b.text(first.Name.String()),
		Size: words.Count(len(first.Columns), "column"), Description: b.text(first.Description), Columns: slices.Clone(first.Columns),
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Name, c.Type, c.Description = b.text(c.Name), b.text(c.Type), b.text(c.Description)
	}
	if others := physical[1:]; len(others) > 0 {
		t.Name += " and " + words.Count(len(others), "other")
		t.AlsoAs = b.text(strings.Join(each.Map(others, func(t inventory.Table) string { return t.Name.String() }), ", "))
	}
	return t
}
