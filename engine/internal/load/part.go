package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
)

const (
	chunkSize = 64 << 10
	// A row's ID is its part's index above this many bits, so parts never share one.
	partIDBits = 36
)

// part is one fetch: a control row, or one window of it.
type part struct {
	unit   *unit
	slice  cursor.Slice
	index  int  // in its commit
	last   bool // of its unit
	commit *commit
	preSQL func() error // shared by the unit's windows
	// isRepeat marks a window that is asked for again after an ignored status.
	isRepeat bool
	isAlone  bool // it was fetched once all before it had been published

	streams   []stream // for each table block
	takenBack []spool.Chunk
	ended     bool
	err       error
	outcome
}

// outcome is what a part's fetch found, beside its rows.
type outcome struct {
	checkpoints   map[string]string
	contents      contents
	ignoredStatus int  // that answered it, or 0
	inDoubt       bool // it may lack records that a later run should ask for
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
	contents  contents
	order     order
	page      snapshot
	reports   reports
	// checkpoints is written by the source's goroutine, the rest by the extracting one.
	checkpoints map[string]string
}

// snapshot is a fetcher before a page, which a retry goes back to.
type snapshot struct {
	number        int
	chunks        []int
	tracker       cursor.Tracker
	contents      contents
	order         order
	records, rows int64
}

func (r *run) fetch(ctx context.Context, p *part) (_ outcome, err error) {
	defer CatchPanic(&err)
	if err := context.Cause(ctx); err != nil {
		return outcome{}, err
	}
	if err := p.preSQL(); err != nil {
		return outcome{}, err
	}
	f := &fetcher{run: r, part: p, encoders: make([]spool.Encoder, len(p.streams)), checkpoints: map[string]string{}}
	request := providers.Fetch{
		Scope:     providers.Scope{Run: r.Run, Each: p.unit.each, Cursor: p.slice.Request},
		ResumeURL: p.slice.ResumeURL,
		Pages:     r.pagesInFlight,
		Observe:   f.observe,
	}
	if r.Source.OnlyNew {
		request.SkipFile = f.alreadyLoaded
		request.Skip = func(name string, size int64) bool { return f.alreadyLoaded(providers.File{Name: name, Size: size}) }
	}
	if r.program == nil {
		return outcome{}, r.Reader.Read(ctx, request, func(providers.Document) error { return nil })
	}
	output := extract.Output{Rows: f.spool}
	if r.cursor != nil {
		f.tracker = r.cursor.Track(p.slice, r.reading())
		output.Cursor = f.seeCursor
	}
	if r.countsPages() && r.hasKeylessTable() {
		output.Record = f.noteRecord
	}
	f.extractor = r.program.Start(request.Scope, int64(p.index)<<partIDBits+1, output)
	if err := readAhead(ctx, r.Reader, request, f.extract); err != nil {
		return outcome{}, err
	}
	// A lone fetch shows its totals now, as the database may yet take a while.
	r.tally.update(r.parts == 1, func() { r.tally.masked += f.extractor.Masked })
	r.tally.noteUnmatched(f.extractor.Unmatched(), f.records)
	r.tally.noteSeen(f.contents.seen)
	return f.finish()
}

// finish judges a listing that has been read to its end, and moves its cursor.
func (f *fetcher) finish() (outcome, error) {
	result := outcome{checkpoints: f.checkpoints, contents: f.contents, ignoredStatus: f.reports.ignoredStatus()}
	f.warnOfOverlap()
	if f.cursor == nil {
		_, err := f.judge(false)
		return result, err
	}
	if len(f.reports.bare) > 0 {
		f.tracker.BeginPage(f.reports.bare[0].Response) // for the API's clock, if no document gave it
	}
	checkpoint, err := f.nextCheckpoint()
	if err != nil {
		return result, err
	}
	mayMove, err := f.judge(checkpoint != "" || f.part.slice.IsWhole())
	if mayMove && checkpoint != "" {
		result.checkpoints[f.Layout.checkpointKey(f.part.unit)] = checkpoint
	}
	result.inDoubt = !mayMove || f.tracker.FallsShort()
	return result, err
}

func (f *fetcher) observe(activity providers.Activity) {
	f.reports.add(activity)
	// An action stores nothing, so there is nothing to judge.
	if activity.Warning != "" && (activity.Doubt == 0 || f.program == nil) {
		f.warn(activity.Warning)
	}
	f.tally.noteActivity(activity, f.parts == 1)
}

func (f *fetcher) warn(text string) { f.warnInRow(f.part.unit, text) }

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
		return explainExtraction(doc, err)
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
	f.noteDocument(doc, records)
	return nil
}

func explainExtraction(doc providers.Document, err error) error {
	if _, isBadValue := errors.AsType[*extract.BadValue](err); !isBadValue {
		return fmt.Errorf("%s: %w", doc.Origin, err)
	}
	if complaint := doc.Complaint(); complaint != "" {
		return fmt.Errorf("%w. The document reports an error: %s", err, complaint)
	}
	return err // which names the origin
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
	// A link gets its credentials back when it is used. Another token cannot.
	if mask := f.Secrets.DataScrubber(); mask != nil && cursor.IsLink(token.Text) {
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
		if f.contents.firstReject == "" {
			f.contents.firstReject = rejectIn(table, rows[0]).String()
		}
	}
	f.noteKeys(block, rows)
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
	f.page = snapshot{
		number: number, chunks: f.page.chunks[:0],
		tracker: f.tracker, contents: f.contents, order: f.order, records: f.records, rows: f.rows,
	}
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
	f.tracker, f.contents, f.order = f.page.tracker, f.page.contents, f.page.order
	f.records, f.rows = f.page.records, f.page.rows
}

// takeBackDocument discards the latest document, all but its word on the API's clock.
func (f *fetcher) takeBackDocument(doc providers.Document) {
	f.rewind()
	if f.cursor != nil {
		f.tracker.BeginPage(doc.Response)
	}
}
