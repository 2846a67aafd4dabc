package planning

import (
	"slices"

	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/providers/schema"
)

// speaker is a database that can say what it, and a type, are called. Those of other programs need not.
type speaker interface {
	DatabaseName() string
	TypeName(schema.Type) string
}

// Inventory lists the physical tables of a plan, as they are once it is applied.
func (p *Work) Inventory() (tables []inventory.Table) {
	for _, source := range p.Sources {
		for _, table := range source.Layout.WithHistories() {
			tables = append(tables, source.describe(table))
		}
	}
	return tables
}

func (s *Source) describe(table *load.Table) inventory.Table {
	described := inventory.Table{
		Address: table.Declared.Address(), DatabaseLabel: s.Into.Declared.Label, Name: table.Definition.Name, Description: table.Definition.Description,
	}
	typeName := schema.Type.String
	if db, ok := s.DB.(speaker); ok {
		described.Database, typeName = db.DatabaseName(), db.TypeName
	}
	for _, c := range table.Definition.Columns {
		described.Columns = append(described.Columns, inventory.Column{
			Name: c.Name, Type: typeName(c.Type), IsKey: slices.Contains(table.Definition.Key, c.Name), Nullable: c.Nullable, Description: c.Description,
		})
	}
	return described
}
