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

	cursor      *Cursor
	slice       Slice
	pagesShift  bool
	start       time.Time // of the first request, by the slower of two clocks
	greatest    Position
	firstChange time.Time // the earliest value after start
	pages       []pageMark
}

// pageMark is the greatest value up to a page, and a time by which that page had been served.
type pageMark struct {
	greatest Position
	servedBy time.Time
}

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
		if t.firstChange.IsZero() || position.at.Before(t.firstChange) {
			t.firstChange = position.at
		}
	case t.slice.until.isSet() && c.before(t.slice.until, position):
	case c.before(t.greatest, position):
		t.greatest = position
	}
	return nil
}

// EndPage follows a page's records.
func (t *Tracker) EndPage(now time.Time) {
	// The value is a slice of the page, which should not be kept alive for it.
	t.greatest.Value.Text = strings.Clone(t.greatest.Value.Text)
	if t.pagesShift && t.cursor.spec.Type == Timestamp {
		t.pages = append(t.pages, pageMark{t.greatest, now})
	}
}

// Result is the checkpoint to commit with the slice's rows, if it has moved.
func (t *Tracker) Result() (checkpoint Checkpoint, moved bool) {
	c := t.cursor
	reached := t.greatest
	switch {
	case c.spec.Type == Token:
		return c.checkpoint(reached), reached.isSet()
	case t.slice.whole && (t.start.IsZero() || !t.slice.until.at.After(t.start)):
		reached = t.slice.until
	case !t.firstChange.IsZero():
		// Only the pages served before the first change are known to join up.
		for i, page := range t.pages {
			if i == 0 || page.servedBy.Before(t.firstChange) {
				reached = page.greatest
			}
		}
	}
	return c.checkpoint(reached), c.before(t.slice.floor, reached)
}
