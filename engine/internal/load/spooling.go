package load

import (
	"slices"

	"github.com/decant/decant/providers"
)

const chunkSize = 64 << 10

// snapshot is a fetcher before a document, which a retry goes back to.
type snapshot struct {
	number int   // of the document
	chunks []int // how many each table block had
	findings
}

func (f *fetcher) spool(block int, rows []providers.Row) error {
	if f.part.confirms() {
		return f.keepKeys(block, rows)
	}
	table := f.Source.Tables[block]
	if table.IsRejects {
		example := rejectIn(table, rows[0]).String()
		f.contents.noteReject(table, example)
		if err := f.checkRejects(table, f.part.rowCount(block)+int64(len(rows)), example); err != nil {
			return err
		}
	}
	f.noteKeys(block, rows)
	if f.settlesLast(table) {
		if err := f.seen.add(f.Spool, f.part.unit.tables[block], rows); err != nil {
			return err
		}
	}
	encoder := &f.encoders[block]
	for i := range rows {
		encoder.Add(&rows[i])
		if encoder.Size() >= chunkSize {
			if err := f.seal(block); err != nil {
				return err
			}
		}
	}
	f.rows += int64(len(rows))
	f.tally.add(0, 0, int64(len(rows)))
	return nil
}

func (f *fetcher) seal(block int) error {
	if f.encoders[block].Size() == 0 {
		return nil
	}
	chunk, err := f.encoders[block].Seal(f.Spool)
	if err != nil {
		return err
	}
	f.waitingBytes.Add(int64(chunk.Size))
	c, s := f.part.commit, &f.part.spooled[block]
	c.update(func() {
		s.chunks = append(s.chunks, chunk)
		c.bytes += chunk.Size
		err = c.failure
	})
	if err != nil && !f.Source.ContinueOnError {
		return errAbandoned
	}
	return nil
}

func (p *part) rowCount(block int) (rows int64) {
	for _, chunk := range p.spooled[block].chunks {
		rows += int64(chunk.Rows)
	}
	return rows
}

func (f *fetcher) takeSnapshot(number int) {
	f.before = snapshot{number: number, chunks: f.before.chunks[:0], findings: f.findings}
	for block := range f.part.spooled {
		f.before.chunks = append(f.before.chunks, len(f.part.spooled[block].chunks))
	}
}

// rewind takes back the rows and findings of the document in hand.
func (f *fetcher) rewind() {
	p := f.part
	p.commit.update(func() {
		for block, keep := range f.before.chunks {
			s := &p.spooled[block]
			// The database may be reading these still, so their space is freed later.
			p.takenBack = append(p.takenBack, s.chunks[keep:]...)
			s.chunks = slices.Clip(s.chunks[:keep])
			p.commit.rewound = p.commit.rewound || s.read > keep
			f.encoders[block].Reset()
		}
	})
	f.tally.add(0, f.before.records-f.records, f.before.rows-f.rows)
	f.findings = f.before.findings
}
