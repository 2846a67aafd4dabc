package planning

import (
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
)

// Removal has the fields of engine.Removal.
type Removal struct {
	Address                      string
	By                           []string
	Marks, Partitioned, InSweeps bool
	MinRows                      int64
	MaxDeleted                   string
	DefaultLimit, Lifted         bool
}

// checkAllowDelete refuses an -allow-delete that names no table, and so would lift nothing.
func checkAllowDelete(p *project.Project, addresses []string) error {
	for _, allowed := range addresses {
		if p.Table(allowed) == nil {
			return fmt.Errorf("-allow-delete takes a table, and %w", unknownTable(p, allowed))
		}
	}
	return nil
}

// removals says what source's load may remove from each table, and what bounds that.
func (p *Work) removals(source *Source) (removals []Removal) {
	for _, table := range source.Tables {
		by := source.removesBy(table)
		if len(by) == 0 {
			continue
		}
		removal := Removal{
			Address: table.Address(), By: by, Marks: table.Mark() != "", Partitioned: len(project.Family(table).Partition) > 0,
			InSweeps: slices.Contains(by, "on_missing") && (source.Cursor != nil || source.OnlyNew),
			MinRows:  table.MinRows, Lifted: table.HasGuards() && slices.Contains(p.Options.AllowDelete, table.Address()),
		}
		if limit := table.MaxDeleted; limit != nil {
			removal.MaxDeleted, removal.DefaultLimit = limit.Text, limit.IsDefault
		}
		removals = append(removals, removal)
	}
	return removals
}

// removesBy names the settings through which table can lose rows. That
// a child follows its parent is worth saying only beside its guards.
func (s *Source) removesBy(table *config.Table) (by []string) {
	switch mode := s.Backfill.Mode(table, s.Refresh); {
	case table.IsRejects, mode == providers.Append, table.Parent != nil && !table.HasGuards():
		return nil
	case table.Parent != nil:
		return []string{"parent"}
	case s.Refresh:
		return []string{"full_refresh"}
	case mode == providers.Replace:
		return []string{"replace"}
	}
	if table.DeleteWhen != nil {
		by = append(by, "delete_when")
	}
	if table.Where != nil {
		by = append(by, "where")
	}
	if table.OnMissing != "" {
		by = append(by, "on_missing")
	}
	return by
}
