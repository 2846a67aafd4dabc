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
	texts  int            // bytes that those values were read from
	bytes  int
}

type batch struct {
	rows      []providers.Row
	settled   int           // rows of earlier records
	childless bool          // the latest row or an ancestor of it is a deletion, so it gets no children
	latest    providers.Row // the rows of its children repeat its key
	dropped   bool          // the current record is taken out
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
func (b *batch) dropRecord() { b.rows, b.dropped = b.rows[:b.settled], true }

// discardRecord forgets the rows that the current record has given so far.
func (b *batches) discardRecord() {
	for i := range b.tables {
		t := &b.tables[i]
		t.rows = t.rows[:t.settled]
	}
	b.startAfresh()
}

// flushWithinRecord is flush, but more of the current record's rows can follow.
func (b *batches) flushWithinRecord(to func(table int, rows []providers.Row) error) error {
	if err := b.handOver(to); err != nil {
		return err
	}
	for i := range b.tables {
		t := &b.tables[i]
		t.rows, t.settled = t.rows[:0], 0
	}
	b.startAfresh()
	return nil
}

// startAfresh leaves the memory of the values so far to the rows that still use it.
func (b *batches) startAfresh() { b.values, b.count, b.texts = nil, 0, 0 }

// endRecord reports whether it is time to flush.
func (b *batches) endRecord(size int) bool {
	for i := range b.tables {
		t := &b.tables[i]
		t.settled, t.dropped = len(t.rows), false
	}
	b.bytes += size
	return b.count >= batchValues || max(b.bytes, b.texts) >= batchBytes
}

func (b *batches) flush(to func(table int, rows []providers.Row) error) error {
	defer b.reset()
	return b.handOver(to)
}

func (b *batches) handOver(to func(table int, rows []providers.Row) error) error {
	for i, t := range b.tables {
		if len(t.rows) > 0 {
			if err := to(i, t.rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batches) reset() {
	for i := range b.tables {
		b.tables[i] = batch{rows: b.tables[i].rows[:0]}
	}
	if b.texts >= recordBytes {
		b.forget()
	}
	b.values, b.count, b.texts, b.bytes = b.values[:0], 0, 0, 0
}

// release lets go of the document that the values point into.
func (b *batches) release() {
	b.reset()
	b.forget()
}

func (b *batches) forget() {
	clear(b.values[:cap(b.values)])
	for i := range b.tables {
		clear(b.tables[i].rows[:cap(b.tables[i].rows)])
	}
}
