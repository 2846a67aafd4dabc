package extract

import (
	"slices"

	"github.com/decant/decant/providers/format"
)

// noteUnloaded tells of the current record's rows in t, which are about to be
// taken out. Their keys were listed all the same, and are not missing.
func (e *Extractor) noteUnloaded(t *table, record format.Record) error {
	if t.OnMissing == "" || e.out.Unloaded == nil {
		return nil
	}
	b := &e.batches.tables[t.index]
	rows := b.rows[b.settled:]
	// An outgrown record's rows were not kept, and one with a flaw has none.
	if e.outgrown || record.Flaw() != nil || slices.ContainsFunc(rows, t.lacksKey) {
		return e.out.Unloaded(t.index, nil)
	}
	if len(rows) == 0 {
		return nil
	}
	return e.out.Unloaded(t.index, rows)
}
