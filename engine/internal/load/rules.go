package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/internal/words"
)

// warnOfFailedChecks counts the rows that failed a check which only warns. It does so
// also if the source failed after a commit, as no later run may see those rows again.
func (r *run) warnOfFailedChecks() {
	if len(r.errors) > 0 && len(r.counts) == 0 {
		return
	}
	for block, seen := range r.tally.seen {
		for _, failure := range seen.Failures {
			rule, reason := failure.Rule()
			r.Warn(fmt.Sprintf("%s, %s: %s did not pass. The first is in record %d of %s: %s",
				r.Source.Tables[block].Address(), rule, words.Count(int(failure.Rows), "row"), failure.Record, failure.Origin, reason))
		}
	}
}

// warnOfWhere exposes a where that nothing passes.
func (r *run) warnOfWhere(table *config.Table, seen extract.Seen) {
	if seen.LeftOut+seen.Undecided > 0 && seen.LeftOut+seen.Undecided == seen.Rows-seen.Deletions && r.readsEverything() {
		r.Warn(fmt.Sprintf("%s: where was true for no row, of %d. Null is not true, so check its paths and values",
			table.Address(), seen.LeftOut+seen.Undecided))
	}
}

// readsEverything reports whether the run sees all records, rather than the few that are new.
func (r *run) readsEverything() bool {
	resumed := slices.ContainsFunc(r.spans, func(span cursor.Span) bool { return span.Resumed })
	isSelective := r.Source.OnlyNew || r.Source.ChangedColumn() != ""
	return r.FullRefresh || !resumed && !isSelective
}

// checkOwnKeys refuses control rows that can have the same keys, and that a merge's where tells apart.
func (l *Layout) checkOwnKeys() error {
	type keys struct {
		table  *Table
		values string
	}
	for block, table := range l.source.Tables {
		if len(table.WhereEach) == 0 {
			continue
		}
		owners := map[keys]*unit{}
		for _, u := range l.units {
			own := keys{u.tables[block], l.valuesOf(u, table.KeyEach)}
			if first := owners[own]; first != nil && l.valuesOf(first, table.WhereEach) != l.valuesOf(u, table.WhereEach) {
				return fmt.Errorf("%s: control rows %d (%s) and %d (%s) can have the same keys and differ in what where reads, so one could delete a row that the other keeps. "+
					"Add a column to the key whose value, from each, tells them apart", table.Address(), first.number, l.describe(first), u.number, l.describe(u))
			}
			owners[own] = u
		}
	}
	return nil
}

// valuesOf spells the control columns with these lower-case names. An empty name is all.
func (l *Layout) valuesOf(u *unit, names []string) string {
	var values []string
	for _, field := range l.rowOf(u).Fields() {
		if slices.Contains(names, "") || slices.Contains(names, strings.ToLower(field.Name)) {
			values = append(values, field.Value.Text)
		}
	}
	return fmt.Sprintf("%q", values)
}
