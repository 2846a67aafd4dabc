package extract

import (
	"runtime"

	fields "github.com/decant/decant/internal/record"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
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

	fields fields.Row // the row in hand, for field()
	absent []byte     // its Absent so far
}

type batch struct {
	rows      []providers.Row
	settled   int           // rows of earlier records
	childless bool          // the latest row or an ancestor of it is a deletion or left out, so it gets no children
	latest    providers.Row // the rows of its children repeat its key
	dropped   bool          // the current record is taken out
	// where has kept, or left out, a row of the current record.
	keptRow, leftRow bool
	hasMatchedAll    bool // some row had a value for each plain column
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

// dropRecord takes the current record's rows out of some tables.
func (e *Extractor) dropRecord(from func(*table) bool) {
	for i, t := range e.program.tables {
		if from(t) {
			b := &e.batches.tables[i]
			b.rows, b.dropped = b.rows[:b.settled], true
		}
	}
}

// discardRecord forgets the rows that the current record has given so far.
func (b *batches) discardRecord() {
	for i := range b.tables {
		t := &b.tables[i]
		t.rows = t.rows[:t.settled]
	}
	b.values, b.count, b.texts = nil, 0, 0 // earlier rows, and each latest one, still use the old values
}

// settle keeps the rows of a record for good, and hands all over if they are enough.
func (e *Extractor) settle(record format.Record) error {
	b := e.batches
	for i := range b.tables {
		t := &b.tables[i]
		t.settled, t.dropped, t.keptRow, t.leftRow = len(t.rows), false, false, false
	}
	b.bytes += record.Size()
	if b.count >= batchValues || max(b.bytes, b.texts) >= batchBytes {
		// Extraction hardly allocates, so a collection of garbage would otherwise wait for its
		// turn for many milliseconds, and every pointer that is written meanwhile costs extra.
		runtime.Gosched()
		return e.flush()
	}
	return nil
}

func (e *Extractor) flush() error {
	defer e.batches.reset()
	return e.handOver()
}

func (e *Extractor) handOver() error {
	for i, t := range e.batches.tables {
		if len(t.rows) > 0 {
			if err := e.out.Rows(i, t.rows); err != nil {
				return err
			}
			e.batches.tables[i].settled = 0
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

// forget lets go of the document that the values point into.
func (b *batches) forget() {
	clear(b.values[:cap(b.values)])
	b.fields.NearMiss = ""
	for i := range b.tables {
		clear(b.tables[i].rows[:cap(b.tables[i].rows)])
	}
}

// A record's rows wait until it is known to have no bad value. Those of a
// record that outgrows these bounds are only checked, and then made again.
const (
	recordValues = 1 << 16
	recordBytes  = 4 << 20
)

// makeRoom is called before each row is added.
func (e *Extractor) makeRoom() error {
	b := e.batches
	switch {
	case b.count < recordValues && b.texts < recordBytes:
		return nil
	case e.replaying:
		defer b.discardRecord() // more of the record's rows can follow, so this is no flush
		return e.handOver()
	}
	e.outgrown = true
	b.discardRecord()
	return nil
}

// replay hands over the rows of an outgrown record, for the tables that take it.
func (e *Extractor) replay(record format.Record) error {
	masked := e.Masked
	e.replaying = true
	err := record.Replay(func(found *format.Row) error {
		tables := e.program.projected
		if found.Table >= len(tables) || e.batches.tables[tables[found.Table].index].dropped {
			return nil
		}
		return e.addRow(tables[found.Table], found)
	})
	e.Masked, e.replaying, e.outgrown, e.recognised = masked, false, false, false
	return err
}
