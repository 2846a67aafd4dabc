package planning

import (
	"errors"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers/schema"
)

// This file is -retry-failed: which sources it loads, and which options it excludes.

func (o Options) isSpecial() bool {
	return o.FullRefresh || o.Backfill || o.hasRange() || o.AcceptChanges || len(o.Replace) > 0 || !o.loads()
}

// IsOrdinary reports whether o loads the selected sources as a schedule does.
func (o Options) IsOrdinary() bool { return !o.RetryFailed && !o.isSpecial() }

// checkRetry refuses the options with which a retry would be more than one.
func (o Options) checkRetry() error {
	if o.RetryFailed && o.isSpecial() {
		return errors.New("-retry-failed only runs what failed, so it goes with none of -backfill, -from, -to, -full-refresh, -accept-changes, -replace, -schema-only and -destroy")
	}
	return nil
}

var rereadingFlags = map[string]string{runs.Backfill: "-backfill", runs.FullRefresh: "-full-refresh", runs.Range: "-from or -to"}

// planRetry follows planRereading. It reports whether source loads under -retry-failed, and gives it its Debt.
func (p *Work) planRetry(source *Source) (loads bool) {
	isAltered := slices.ContainsFunc(source.Into.Changes.Tables, func(change schema.TableChange) bool {
		return change.Action != schema.NoChange && slices.ContainsFunc(source.Tables, func(t *config.Table) bool { return t.Address() == change.Address })
	})
	debt := source.Latest.Debt(p.ShardOf(source))
	if debt == nil {
		return isAltered // or the run would end well with a new table still empty
	}
	if flags := rereadingFlags[debt.Kind]; flags != "" {
		p.warn("%s: the load that failed had %s, which -retry-failed does not repeat. To finish that load, run it again.", source.Address(), flags)
	}
	if source.Backfill == nil && !isAltered { // else every control row has something to fill
		source.Debt = *debt
	}
	return true
}
