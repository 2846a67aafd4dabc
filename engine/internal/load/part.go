package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/providers"
)

// A row's ID is its part's index above this many bits, so parts never share one.
const partIDBits = 36

// part is the fetching of one listing: a control row, or one window of it.
type part struct {
	unit   *unit
	slice  cursor.Slice
	index  int64 // among the parts of the run
	last   bool  // of its unit
	commit *commit
	preSQL func() error // shared by the unit's windows
	trail  *trail       // likewise; the publisher alone touches it
	// isRepeat marks a window that is asked for again after an ignored status.
	isRepeat bool
	isAlone  bool // it was fetched once all before it had been published
	// keysInto is set for a listing that is read again only for its keys, to confirm that some are missing.
	keysInto *seenKeys
	// mayBeEmpty marks such a listing whose first answer was an ignored status.
	mayBeEmpty bool

	spooled   []spooledRows // for each table block
	takenBack []spool.Chunk
	ended     bool
	err       error
	outcome
}

// outcome is what a part's fetch found, beside its rows.
type outcome struct {
	next           string            // the checkpoint that it takes the cursor to, or ""
	checkpoints    map[string]string // those of files, and of changed
	contents       contents
	ignoredStatus  int    // that answered it, or 0
	inDoubt        bool   // it may lack records that a later run should ask for
	owesNothing    bool   // it was whole, and had no rejects
	unproven       string // why it cannot show that a key is missing, or ""
	mayHaveSlipped bool   // it is to show missing keys, and had an edge between counted pages
}

// fetcher turns a part's documents into spooled rows.
type fetcher struct {
	*run
	part      *part
	extractor *extract.Extractor
	scanner   *unread.Scanner // nil without new_fields
	encoders  []spool.Encoder // for each table block
	findings
	before      snapshot // the document in hand
	lostKey     bool     // a rejected record's key could not be read
	pageStart   int64    // how many records came before the page in hand
	showedSigns bool     // of not being whole

	// The source's goroutines write these two, and the extracting one the rest.
	reports     reports
	checkpoints map[string]string
}

// findings are what a fetcher has learned from its documents so far.
type findings struct {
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
	fields := r.Layout.rowOf(p.unit).Fields()
	if r.Source.Control.IsMarked(fields) {
		return outcome{owesNothing: true}, nil // the API has shown that the record is gone, so it has no details
	}
	f := &fetcher{run: r, part: p, encoders: make([]spool.Encoder, len(p.spooled))}
	request := providers.Fetch{
		Scope:     providers.Scope{Run: r.Run, Each: fields, Cursor: p.slice.Request},
		ResumeURL: p.slice.ResumeURL,
		Pages:     r.pagesInFlight,
		Observe:   f.observe,
	}
	if r.Source.OnlyNew {
		f.checkpoints = map[string]string{}
		request.SkipFile = f.alreadyLoaded
		request.Skip = func(name string, size int64) bool { return f.alreadyLoaded(providers.File{Name: name, Size: size}) }
	}
	if r.program == nil {
		err := r.Reader.Read(ctx, request, func(providers.Document) error { return nil })
		return outcome{owesNothing: f.leavesNothingOwed()}, err
	}
	output := extract.Output{Rows: f.spool, Unloaded: f.keepKeys}
	if r.cursor != nil {
		f.tracker = r.cursor.Track(&p.slice, cursor.Reading{
			Keyless:     slices.ContainsFunc(r.Source.Tables, r.isSifted),
			PagesShift:  r.countsPages() && !r.hasKeylessTable(),
			NewestFirst: r.stopsAtCursor(),
		})
		output.Cursor = f.seeCursor
	}
	if r.stopsAtCursor() {
		request.IsPastCursor = f.isPastCursor
	}
	if r.countsPages() && (r.hasKeylessTable() || r.provesMissing(p.unit)) {
		output.Record = f.noteRecord
	}
	f.watchFields(&output)
	f.extractor = r.program.Start(request.Scope, p.index<<partIDBits+1, output)
	if err := f.read(ctx, request); err != nil {
		return outcome{}, f.explainExpiry(err)
	}
	if p.confirms() {
		f.tally.add(0, -f.records, 0) // they have been counted
		return outcome{unproven: f.unproven()}, nil
	}
	// A source's only listing reports its totals at once, as the commit may take a while.
	r.tally.update(r.parts == 1, func() { r.tally.masked += f.extractor.Masked })
	r.tally.noteSeen(f.contents.seen)
	result, err := f.finish()
	result.owesNothing = f.leavesNothingOwed()
	return result, err
}

// finish judges a listing that has been read to its end, and moves its cursor.
func (f *fetcher) finish() (outcome, error) {
	result := outcome{checkpoints: f.checkpoints, contents: f.contents, ignoredStatus: f.reports.ignoredStatus()}
	result.unproven = f.unproven()
	result.mayHaveSlipped = f.mayCountPages() && f.provesMissing(f.part.unit) && f.records > 0 && f.reports.requests > 1
	if f.order.overlaps && f.hasKeylessTable() {
		f.warn("a page repeats the last record of the page before, so a table without a key holds some records twice. " +
			"The list moved during paging, or the API hides records after it cuts its pages. Give the table a key")
	}
	if f.cursor == nil {
		_, err := f.judge(false)
		return result, err
	}
	if len(f.reports.bare) > 0 {
		f.tracker.BeginPage(f.reports.bare[0].Response) // for the API's clock, if no document gave it
	}
	if s := f.part.unit.sweep; s != nil && s.readsAgain && !f.isReadingAgain && f.tracker.SawAfter(s.stood) {
		s.sawNews.Store(true)
	}
	f.warnOfStuckCursor()
	checkpoint, err := f.nextCheckpoint()
	if err != nil {
		return result, err
	}
	mayMove, err := f.judge(checkpoint != "" || f.part.slice.Whole)
	if mayMove {
		result.next = checkpoint
	}
	result.inDoubt = !mayMove || f.tracker.FallsShort()
	return result, err
}

func (f *fetcher) observe(activity providers.Activity) {
	f.reports.add(activity)
	switch {
	case activity.Warning == "":
	case activity.Retries > 0:
		f.Retrying(f.inRow(f.part.unit, activity.Warning))
	case activity.Doubt == 0, f.program == nil: // an action stores nothing, so there is nothing to judge
		f.warn(activity.Warning)
	}
	f.tally.noteActivity(activity, f.parts == 1)
}

func (f *fetcher) warn(text string) { f.warnInRow(f.part.unit, text) }

// read extracts every document of the listing.
func (f *fetcher) read(ctx context.Context, request providers.Fetch) error {
	if f.Source.HTTP != nil && f.pagination() == nil { // no other page can be fetched meanwhile
		return f.Reader.Read(ctx, request, f.extract)
	}
	return readAhead(ctx, f.Reader, request, f.extract)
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
		if doc.Streamed || request.IsPastCursor != nil { // which decides by this page whether there is a next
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
	case doc.Response.Number != f.before.number:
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
	f.records, f.order.lastPage = f.records+int64(records), records
	f.tally.add(0, int64(records), 0)
	f.noteDocument(doc, records)
	return f.judgeNewFields(doc)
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
