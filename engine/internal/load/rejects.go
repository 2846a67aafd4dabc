package load

import (
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
)

// rejecting returns the table whose bad records go to rejects.
func (r *run) rejecting(rejects *config.Table) *config.Table {
	return r.Source.Tables[slices.IndexFunc(r.Source.Tables, func(t *config.Table) bool { return t.Rejects == rejects })]
}

// checkRejects enforces max_rejects. latest, if any, are rows of rejects to quote from.
func (r *run) checkRejects(rejects *config.Table, count int64, latest []providers.Row) error {
	table := r.rejecting(rejects)
	if table.MaxRejects < 0 || count <= table.MaxRejects {
		return nil
	}
	example := ""
	if len(latest) > 0 {
		example = ". One of them, " + rejectIn(rejects, latest[0]).String()
	}
	return fmt.Errorf("%s: more records were rejected than max_rejects = %d allows%s", table.Address(), table.MaxRejects, example)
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
		}
		var latest []providers.Row
		if limit := r.rejecting(table).MaxRejects; limit >= 0 && count > limit {
			for _, p := range c.parts {
				c.replay(p, block, new(spool.Decoder), func(rows []providers.Row, _ error) bool { latest = rows; return false })
			}
		}
		if err := r.checkRejects(table, count, latest); err != nil {
			return err
		}
	}
	return nil
}
