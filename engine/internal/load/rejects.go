package load

import (
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
)

// rejecting returns the table whose bad records go to rejects.
func (r *run) rejecting(rejects *config.Table) *config.Table {
	return r.Source.Tables[slices.IndexFunc(r.Source.Tables, func(t *config.Table) bool { return t.Rejects == rejects })]
}

// checkRejects enforces max_rejects.
func (r *run) checkRejects(rejects *config.Table, count int64, example string) error {
	table := r.rejecting(rejects)
	if table.MaxRejects < 0 || count <= table.MaxRejects {
		return nil
	}
	return fmt.Errorf("%s: more records were rejected than max_rejects = %d allows. One of them, %s", table.Address(), table.MaxRejects, example)
}

// checkCommitRejects counts c's rejects with those committed before it, so
// that the limit strikes at the same control row whatever the parallelism.
func (r *run) checkCommitRejects(c *commit) error {
	for block, table := range r.Source.Tables {
		if !table.IsRejects {
			continue
		}
		count := r.written[table]
		for _, p := range c.parts {
			count += p.rowCount(block)
			if err := r.checkRejects(table, count, p.contents.rejects[table]); err != nil {
				return err
			}
		}
	}
	return nil
}

// warnOfRejectedRows says so when a full refresh may have removed the rows of records that
// it rejected. In the table's own mode those rows would have stayed.
func (r *run) warnOfRejectedRows(c *commit, counts []providers.Counts) {
	if !r.FullRefresh {
		return
	}
	for i, table := range c.tables {
		declared := table.Declared
		if table.parent != nil || declared.Mode == providers.Replace || counts[i].Deleted+counts[i].Marked == 0 {
			continue
		}
		if slices.ContainsFunc(c.parts, func(p *part) bool { return p.contents.rejects[declared.Rejects] != "" }) {
			r.Warn(fmt.Sprintf("%s: the full refresh rejected records, so any rows that they had are %s. The records are in %s",
				declared.Address(), removedOrMarked(table), declared.Rejects.Address()))
		}
	}
}
