package extract

import "github.com/decant/decant/providers/format"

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
		return b.flushWithinRecord(e.out.Rows)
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
