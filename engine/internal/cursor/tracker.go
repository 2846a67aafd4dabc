package cursor

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Standing says whether another run has, or will have, the same record.
type Standing int

// A record with several cursor values has the greatest of their standings.
const (
	Loaded Standing = iota + 1 // an earlier run had it
	Due
	Early // the cursor stays before it, so a later run will have it
)

// Reading is what a Tracker must know of its source.
type Reading struct {
	// PagesShift says that the API counts its pages from the top, so that a
	// record which moves during paging can push another out of sight.
	PagesShift bool
	// Keyless says that a table takes only the records that are Due.
	Keyless bool
	// NewestFirst says that the listing may end where its records get older than the request's cursor.
	NewestFirst bool
}

// Counts are records, by their cursor values.
type Counts struct {
	Values int64 // that have a value
	Early  int64
	Older  int64 // than the stored cursor
	AtEdge int64 // at or beyond the end of a window that another follows
}

// Tracker follows the records of one Slice. A copy of it is a snapshot to go back to.
type Tracker struct {
	Counts
	Unsorted bool // some value came after a greater one

	cursor    *Cursor
	slice     *Slice
	reading   Reading
	start     time.Time // of the first request, by our clock or the API's, whichever is behind
	greatest  Position
	previous  Position // what greatest was before
	firstPage Position // the greatest value whose records were all on the first page
	earliest  Position // of the Early values
	tiesAgain int64    // records with the stored value
	pages     int
	settled   Position // the greatest value that was given before the second page was read
	beyond    int64    // records of later pages with a greater value than that
	beyondSum uint64   // of the hashes of their values
	changed   bool     // a record changed after start
	descent   descent
}

// A record counts as changed during the run only if its time is this near the present.
const clockTolerance = 5 * time.Minute

// Track begins a slice.
func (c *Cursor) Track(slice *Slice, reading Reading) Tracker {
	return Tracker{cursor: c, slice: slice, reading: reading}
}

// BeginPage precedes a page's records.
func (t *Tracker) BeginPage(response providers.Response) {
	if !t.start.IsZero() {
		return
	}
	t.start = cmp.Or(response.FetchedAt, clock.Now())
	// Records carry the API's clock, which may be behind ours. Date is cut to seconds.
	if date, err := http.ParseTime(response.Headers["date"]); err == nil && date.Add(time.Second).Before(t.start) {
		t.start = date
	}
	t.start = t.cursor.beforeRepeatedHour(t.start)
}

// See takes a record's cursor value, or a page's token.
func (t *Tracker) See(raw schema.Raw) (Standing, error) {
	if raw.IsEmpty() {
		return Due, nil
	}
	t.Values++
	c := t.cursor
	position, err := c.read(raw)
	if err == nil && t.reading.NewestFirst {
		t.descend(position)
	}
	switch {
	case err != nil:
		return Due, fmt.Errorf("the cursor's value %.100q is not a %s (the cursor's type and input_format say how to read it): %w",
			raw.Text, c.spec.Type, err)
	case c.spec.Type == Token:
		t.greatest = position
		return Due, nil
	case t.isEarly(position):
		t.Early++
		t.changed = t.changed || t.pages > 0 && t.start.Sub(position.at) < clockTolerance && position.at.Sub(clock.Now()) < clockTolerance
		if !t.earliest.isSet() || c.before(position, t.earliest) {
			t.earliest = position
		}
		return Early, nil
	}
	if t.slice.Whole && !c.before(position, t.slice.until) {
		t.AtEdge++
	}
	if t.pages > 0 && c.spec.Type != Timestamp && c.before(t.settled, position) {
		t.beyond++
		t.beyondSum += hashOf(position.whole)
	}
	switch {
	case t.slice.until.isSet() && c.before(t.slice.until, position):
	case c.before(t.greatest, position):
		t.previous, t.greatest = t.greatest, position
		t.greatest.ties = 1
	case c.before(position, t.greatest):
		t.Unsorted = true
	default:
		t.greatest.ties++
	}
	return t.standing(position), nil
}

// isEarly reports whether p was not yet over when the listing began. Moving the
// cursor to p would then skip records that change later and get the same value.
func (t *Tracker) isEarly(p Position) bool {
	switch {
	case t.cursor.spec.Type != Timestamp:
		return false
	case t.reading.Keyless && !p.at.Before(t.start.Truncate(time.Second)):
		// Some APIs write 10:00:05.000 as 10:00:05, so the whole running second has to wait.
		return true
	}
	return p.at.After(t.start) || t.cursor.spelledAlike(p, t.start)
}

func (t *Tracker) standing(p Position) Standing {
	stored := t.slice.stored
	switch {
	case t.reading.NewestFirst && t.cursor.before(p, t.slice.from): // read only to find the end
		t.Older++
	case stored.ties == 0, t.cursor.before(stored, p): // no record at an initial value or a window's end has been loaded yet
		return Due
	case t.cursor.before(p, stored):
		t.Older++
	default:
		t.tiesAgain++
	}
	return Loaded
}

// EndPage follows a page's records.
func (t *Tracker) EndPage() {
	// The values are slices of the page, which should not be kept alive for them.
	for _, p := range []*Position{&t.greatest, &t.previous, &t.earliest} {
		p.Value.Text = strings.Clone(p.Value.Text)
	}
	t.pages++
	if t.pages == 1 {
		t.firstPage = t.previous // the next page may begin with more of the greatest
		t.settled = t.cursor.later(t.greatest, t.seenBefore())
	}
}

// Shifted reports that a record may have been passed over. In a list sorted by
// the cursor a changed record moves to the end, and the rest move up by one:
// any page but the first may then have lost its top record to the one before.
func (t *Tracker) Shifted() bool { return t.reading.PagesShift && t.changed && !t.Unsorted }

// SawAfter reports whether some record lay after the stored checkpoint, which may be empty.
func (t *Tracker) SawAfter(stored string) bool {
	checkpoint, err := ParseCheckpoint(stored)
	if err != nil || checkpoint.Unmoved {
		return t.Values > 0
	}
	position, err := t.cursor.restore(checkpoint)
	return err != nil || t.Early > 0 || t.greatest.isSet() && t.cursor.before(position, t.greatest)
}

func (t *Tracker) passesEarly(p Position) bool {
	return t.earliest.isSet() && !t.cursor.before(p, t.earliest)
}

// FallsShort reports whether a window that another follows may yet get more
// records, as it had not ended by the API's clock.
func (t *Tracker) FallsShort() bool {
	endsLater := !t.start.IsZero() && t.slice.until.at.After(t.start)
	return t.slice.Whole && (endsLater || t.passesEarly(t.slice.until))
}

// Result is the checkpoint to commit with the slice's rows, if it has moved.
// It fails where a table without a key would lack a record for good.
func (t *Tracker) Result() (checkpoint Checkpoint, moved bool, err error) {
	c, slice := t.cursor, t.slice
	reached := t.greatest
	switch {
	case c.spec.Type == Token:
		return c.checkpoint(reached), reached.isSet(), nil
	case t.reading.Keyless && t.tiesAgain > slice.stored.ties:
		return checkpoint, false, fmt.Errorf("%d records now have the cursor's value %.100q, and %d were loaded",
			t.tiesAgain, slice.stored.Value.Text, slice.stored.ties)
	case t.reading.Keyless && t.passesEarly(reached):
		return checkpoint, false, fmt.Errorf("the cursor's value %.100q may yet get more records, and %.100q is already past it",
			t.earliest.Value.Text, reached.Value.Text)
	case slice.Whole && !t.FallsShort():
		reached = c.later(reached, slice.until)
	case t.Shifted():
		reached = t.firstPage
	}
	firstAtFloor := reached.ties > 0 && slice.floor.ties == 0 && !c.before(reached, slice.floor)
	return c.checkpoint(reached), firstAtFloor || c.before(slice.floor, reached), nil
}
