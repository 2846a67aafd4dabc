package planning

import (
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/words"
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
			tables := slices.DeleteFunc(project.Addresses(p.Config.Sources), address.Source.Matches)
			return fmt.Errorf("-allow-delete takes a table, and %w", project.UnknownAddress(allowed, tables))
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

// foreseeLoad says which control rows source requests, and what each of its check queries can undo.
func (p *Work) foreseeLoad(source *Source) (err error) {
	var outlook load.Outlook
	if source.ControlRows != nil {
		job := load.Job{Source: source.Source, Database: source.DB, Layout: source.Layout, Run: p.Run, Secrets: p.Secrets, FullRefresh: source.Refresh, Owed: source.Debt.Rows}
		if source.Checkpoints != nil {
			job.Checkpoints, job.Backfill, job.Sweep = source.StartsFrom(), source.Backfill, source.Backfill.IsWhole()
		}
		outlook, err = load.Foresee(job)
	}
	if outlook.Retry != "" {
		source.Resume = append(source.Resume, outlook.Retry)
	} else if owed := len(source.Debt.Rows); owed > 0 {
		source.Resume = append(source.Resume, "retries "+words.Count(owed, "control row"))
	} else if outlook.Changed != "" {
		source.Resume = append(source.Resume, outlook.Changed)
	} else if column := source.ChangedColumn(); column != "" && source.Backfill == nil && !source.Refresh {
		source.Resume = append(source.Resume, fmt.Sprintf("requests the control rows that are new or whose %s has changed", column))
	}
	for _, table := range source.Tables {
		for _, check := range table.Checks {
			effect := "can undo the commit"
			switch {
			case check.Query == nil:
				continue
			case check.Warns:
				effect = "only warns"
			case source.ControlRows == nil:
				effect = "undoes nothing, unless it uses a control column or the source commits only once"
			case slices.Contains(outlook.Late, check):
				effect = "runs after the source's last commit, so it undoes nothing"
			}
			source.Checks = append(source.Checks, fmt.Sprintf("the check %q of %s %s", check.Name, table.Address(), effect))
		}
	}
	return err
}
