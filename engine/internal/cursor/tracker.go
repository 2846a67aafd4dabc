package cursor

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Tracker follows the records of one Slice. A copy of it is a snapshot to go back to.
type Tracker struct {
	// Values counts the records that had a cursor value, and Ahead those of
	// them that are newer than the first request.
	Values, Ahead int64

	cursor     *Cursor
	slice      Slice
	pagesShift bool
	start      time.Time // of the first request, by the slower of two clocks
	greatest   Position
	firstPage  Position // the greatest value on it
	pages      int
	unsorted   bool // some value came after a greater one
	changed    bool // a record changed after start
}

// A value further ahead than this is a date in the future, not a change just made.
const clockTolerance = 5 * time.Minute

// Track begins a slice. pagesShift says that the API counts its pages from the
// top, so that a record which moves during paging can push another out of
// sight, and that reading records again does no harm.
func (c *Cursor) Track(slice Slice, pagesShift bool) Tracker {
	return Tracker{cursor: c, slice: slice, pagesShift: pagesShift}
}

// BeginPage precedes a page's records.
func (t *Tracker) BeginPage(response providers.Response) {
	if !t.start.IsZero() {
		return
	}
	t.start = cmp.Or(response.FetchedAt, time.Now())
	// Records carry the API's clock, which may be behind ours. Date is cut to seconds.
	if date, err := http.ParseTime(response.Headers["date"]); err == nil && date.Add(time.Second).Before(t.start) {
		t.start = date
	}
}

// See takes a record's cursor value, or a page's token.
func (t *Tracker) See(raw schema.Raw) error {
	if raw.IsEmpty() {
		return nil
	}
	t.Values++
	c := t.cursor
	position, err := c.read(raw)
	switch {
	case err != nil:
		return fmt.Errorf("the cursor's value %.100q is not a %s (the cursor's type and input_format say how to read it): %w",
			raw.Text, c.spec.Type, err)
	case c.spec.Type == Token:
		t.greatest = position
	case position.at.After(t.start):
		t.Ahead++
		t.changed = t.changed || t.pages > 0 && time.Until(position.at) < clockTolerance
	case t.slice.until.isSet() && c.before(t.slice.until, position):
	case c.before(t.greatest, position):
		t.greatest = position
	case c.before(position, t.greatest):
		t.unsorted = true
	}
	return nil
}

// EndPage follows a page's records.
func (t *Tracker) EndPage() {
	// The value is a slice of the page, which should not be kept alive for it.
	t.greatest.Value.Text = strings.Clone(t.greatest.Value.Text)
	if t.pages++; t.pages == 1 {
		t.firstPage = t.greatest
	}
}

// Shifted reports that a record may have been passed over. In a list sorted by
// the cursor a changed record moves to the end, and the rest move up by one:
// any page but the first may then have lost its top record to the one before.
func (t *Tracker) Shifted() bool { return t.pagesShift && t.changed && !t.unsorted }

// Result is the checkpoint to commit with the slice's rows, if it has moved.
func (t *Tracker) Result() (checkpoint Checkpoint, moved bool) {
	c := t.cursor
	reached := t.greatest
	switch {
	case c.spec.Type == Token:
		return c.checkpoint(reached), reached.isSet()
	case t.slice.whole && (t.start.IsZero() || !t.slice.until.at.After(t.start)):
		reached = t.slice.until
	case t.Shifted():
		reached = t.firstPage
	}
	return c.checkpoint(reached), c.before(t.slice.floor, reached)
}
