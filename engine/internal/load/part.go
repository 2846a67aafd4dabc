package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
)

const (
	chunkSize = 64 << 10
	// A row's ID is its part's index above this many bits, so parts never share one.
	partIDBits = 36
	// A file's checkpoint key is its control row's, this, and its name.
	fileKeySeparator = "/"
)

// part is one fetch: a control row, or one window of it.
type part struct {
	unit   *unit
	slice  cursor.Slice
	index  int  // in its commit
	last   bool // of its unit
	commit *commit
	preSQL func() error // shared by the unit's windows

	streams     []stream // for each table block
	takenBack   []spool.Chunk
	checkpoints map[string]string
	ended       bool
	err         error
}

// fetcher turns a part's documents into spooled rows.
type fetcher struct {
	*run
	part      *part
	extractor *extract.Extractor
	encoders  []spool.Encoder
	tracker   cursor.Tracker
	records   int64
	rows      int64
	page      snapshot
	// checkpoints is written by the source's goroutine, the rest by the extracting one.
	checkpoints map[string]string
}

// snapshot is a fetcher before a page, which a retry goes back to.
type snapshot struct {
	number        int
	chunks        []int
	tracker       cursor.Tracker
	records, rows int64
}

func (r *run) fetch(ctx context.Context, p *part) (_ map[string]string, err error) {
	defer CatchPanic(&err)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if err := p.preSQL(); err != nil {
		return nil, err
	}
	f := &fetcher{run: r, part: p, encoders: make([]spool.Encoder, len(p.streams)), checkpoints: map[string]string{}}
	request := providers.Fetch{
		Scope:     providers.Scope{Run: r.Run, Each: p.unit.each, Cursor: p.slice.Request},
		ResumeURL: p.slice.ResumeURL,
		Pages:     r.pagesInFlight,
		Observe:   func(activity providers.Activity) { r.observe(p.unit, activity) },
	}
	if r.Source.OnlyNew {
		request.Skip = f.alreadyLoaded
	}
	if r.program == nil {
		return nil, r.Reader.Read(ctx, request, func(providers.Document) error { return nil })
	}
	output := extract.Output{Rows: f.spool}
	if r.cursor != nil {
		f.tracker = r.cursor.Track(p.slice, r.reading())
		output.Cursor = f.seeCursor
	}
	f.extractor = r.program.Start(request.Scope, int64(p.index)<<partIDBits+1, output)
	if err := readAhead(ctx, r.Reader, request, f.extract); err != nil {
		return nil, err
	}
	// A lone fetch shows its totals now, as the database may yet take a while.
	r.tally.update(r.parts == 1, func() { r.tally.masked += f.extractor.Masked })
	r.tally.noteUnmatched(f.extractor.Unmatched(), f.records)
	if r.cursor != nil {
		err = f.advanceCursor()
	}
	return f.checkpoints, err
}

// readAhead lets the source fetch the next page while handle works on this one.
func readAhead(ctx context.Context, source providers.Source, request providers.Fetch, handle func(providers.Document) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	previous := make(chan error, 1)
	previous <- nil
	err := source.Read(ctx, request, func(doc providers.Document) error {
		if err := <-previous; err != nil {
			previous <- err
			return err
		}
		if doc.Streamed {
			previous <- nil
			return handle(doc)
		}
		go func() {
			err := handle(doc)
			previous <- err
			if err != nil {
				abort()
			}
		}()
		return nil
	})
	if earlier := <-previous; earlier != nil {
		return earlier
	}
	return err
}

func (f *fetcher) extract(doc providers.Document) (err error) {
	defer CatchPanic(&err)
	switch {
	case doc.Response.Number != f.page.number:
		f.takeSnapshot(doc.Response.Number)
		f.tally.add(1, 0, 0)
	case doc.Retried:
		f.rewind()
	}
	if f.cursor != nil {
		f.tracker.BeginPage(doc.Response)
	}
	if err := f.extractor.Extract(doc); err != nil {
		if _, namesOrigin := errors.AsType[*extract.BadValue](err); namesOrigin {
			return err
		}
		return fmt.Errorf("%s: %w", doc.Origin, err)
	}
	for block := range f.encoders {
		if err := f.seal(block); err != nil {
			return err
		}
	}
	records, err := doc.Count()
	if err == nil && f.cursor != nil {
		err = f.endPage(doc)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doc.Origin, err)
	}
	f.records += int64(records)
	f.tally.add(0, int64(records), 0)
	return nil
}

func (f *fetcher) endPage(doc providers.Document) error {
	defer f.tracker.EndPage()
	if f.Source.Cursor.Type != cursor.Token {
		return nil
	}
	token, err := doc.Lookup(f.Source.Cursor.Path)
	if err != nil {
		return err
	}
	if mask := f.Secrets.DataScrubber(); mask != nil {
		token.Text = mask(token.Text)
	}
	_, err = f.tracker.See(token)
	return err
}

func (f *fetcher) spool(block int, rows []providers.Row) error {
	if table := f.Source.Tables[block]; table.IsRejects {
		if err := f.checkRejects(table, f.part.rowCount(block)+int64(len(rows)), rows); err != nil {
			return err
		}
	}
	encoder := &f.encoders[block]
	for i := range rows {
		if encoder.Add(&rows[i]); encoder.Size() >= chunkSize {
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
	c, s := f.part.commit, &f.part.streams[block]
	c.update(func() {
		s.chunks = append(s.chunks, chunk)
		c.spooled += chunk.Size
		err = c.failure
	})
	if err != nil && !f.Source.ContinueOnError {
		return errAbandoned
	}
	return nil
}

func (p *part) rowCount(block int) (rows int64) {
	for _, chunk := range p.streams[block].chunks {
		rows += int64(chunk.Rows)
	}
	return rows
}

func (f *fetcher) takeSnapshot(number int) {
	f.page = snapshot{number: number, chunks: f.page.chunks[:0], tracker: f.tracker, records: f.records, rows: f.rows}
	for block := range f.part.streams {
		f.page.chunks = append(f.page.chunks, len(f.part.streams[block].chunks))
	}
}

func (f *fetcher) rewind() {
	p := f.part
	p.commit.update(func() {
		for block, keep := range f.page.chunks {
			s := &p.streams[block]
			// The database may be reading these still, so their space is freed later.
			p.takenBack = append(p.takenBack, s.chunks[keep:]...)
			s.chunks = slices.Clip(s.chunks[:keep])
			p.commit.rewound = p.commit.rewound || s.read > keep
			f.encoders[block].Reset()
		}
	})
	f.tally.add(0, f.page.records-f.records, f.page.rows-f.rows)
	f.tracker, f.records, f.rows = f.page.tracker, f.page.records, f.page.rows
}

// alreadyLoaded is only_new. A file that it lets through gets a checkpoint.
func (f *fetcher) alreadyLoaded(name string, size int64) bool {
	key := f.Layout.checkpointKey(f.part.unit) + fileKeySeparator + name
	current := cursor.Checkpoint{For: f.Layout.describe(f.part.unit), Type: cursor.File, Value: strconv.FormatInt(size, 10)}
	stored, loaded := f.Checkpoints[key]
	if !loaded {
		f.checkpoints[key] = current.String()
	} else if earlier, err := cursor.ParseCheckpoint(stored); err == nil && earlier.Value != current.Value {
		f.Warn(fmt.Sprintf("%s had %s bytes when it was loaded and has %d now; only_new skips it. "+
			"Give new data a new file name, or load everything again with -full-refresh", name, earlier.Value, size))
	}
	return loaded
}
