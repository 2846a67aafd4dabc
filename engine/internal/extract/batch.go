package extract

import (
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Rows are handed over, between records, once they have this many values or
// may hold on to this many bytes of a stream.
const (
	batchValues = 4096
	batchBytes  = 1 << 20
)

// batches are the rows not yet handed over. Their memory is used again.
type batches struct {
	tables []batch
	values []schema.Value // backs the latest rows
	count  int            // of values in all rows
	bytes  int
}

type batch struct {
	rows      []providers.Row
	settled   int  // rows of earlier records
	childless bool // the latest row is one to delete, or was itself left out for that
}

func (b *batches) newValues(n int) []schema.Value {
	if len(b.values)+n > cap(b.values) {
		// Earlier rows keep the old array.
		b.values = make([]schema.Value, 0, max(n, min(2*cap(b.values), 2*batchValues)))
	}
	start := len(b.values)
	b.values = b.values[:start+n]
	b.count += n
	return b.values[start : start+n : start+n]
}

// dropRecord takes the current record's rows out of one table.
func (b *batch) dropRecord() { b.rows = b.rows[:b.settled] }

// endRecord reports whether it is time to flush.
func (b *batches) endRecord(size int) bool {
	for i := range b.tables {
		b.tables[i].settled = len(b.tables[i].rows)
	}
	b.bytes += size
	return b.count >= batchValues || b.bytes >= batchBytes
}

func (b *batches) flush(to func(table int, rows []providers.Row) error) error {
	for i, t := range b.tables {
		if len(t.rows) > 0 {
			if err := to(i, t.rows); err != nil {
				return err
			}
		}
	}
	b.reset()
	return nil
}

func (b *batches) reset() {
	for i := range b.tables {
		b.tables[i] = batch{rows: b.tables[i].rows[:0]}
	}
	b.values, b.count, b.bytes = b.values[:0], 0, 0
}

// release lets go of the document that the values point into.
func (b *batches) release() {
	b.reset()
	clear(b.values[:cap(b.values)])
	for i := range b.tables {
		clear(b.tables[i].rows[:cap(b.tables[i].rows)])
	}
}
