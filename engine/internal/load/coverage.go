package load

import (
	"net/http"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/providers"
)

// coverage is whether a run has read all that it asked for. The publisher alone touches it.
type coverage struct {
	answered bool // some listing was, rather than ignored
	hasGap   bool
	resumed  bool // it goes on with an earlier backfill
	// repeats counts, by the table's address, the unchanged rows of a sweep's second reading.
	repeats map[string]int64
}

// noteCoverage follows each commit.
func (r *run) noteCoverage(c *commit, counts []providers.Counts) {
	for i, table := range c.tables {
		if r.isReadingAgain {
			r.coverage.repeats[table.Declared.Address()] += counts[i].Unchanged
		}
	}
	for _, p := range c.parts {
		r.coverage.answered = r.coverage.answered || p.ignoredStatus == 0
		r.coverage.hasGap = r.coverage.hasGap || p.inDoubt || p.ignoredStatus == http.StatusNotModified && !r.isReadingAgain
	}
}

// readAll reports whether every stored row has had its chance to be brought up to date.
func (r *run) readAll() bool {
	keepsStored := func(t *config.Table) bool { return !t.IsRejects && r.Backfill.Mode(t, false) == providers.Append }
	if r.FullRefresh || !r.Sweep && !r.sweeps || slices.ContainsFunc(r.Source.Tables, keepsStored) {
		return false
	}
	fellShort := func(u *unit) bool { return u.halted.Load() || r.cursor != nil && u.sweep == nil }
	return len(r.errors) == 0 && r.coverage.answered && !r.coverage.hasGap && !slices.ContainsFunc(r.Layout.units, fellShort)
}

// warnOfUnfinished is for a backfill that has not failed, and yet left records unread.
func (r *run) warnOfUnfinished() {
	if r.Sweep && len(r.Layout.units) > 0 && !r.readAll() {
		r.Warn("the backfill did not get an answer for every record, so it does not count as done. To finish it, run again with " + advice.Reread(r.Source, advice.Fill))
	}
}
