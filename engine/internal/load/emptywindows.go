package load

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/engine/internal/cursor"
)

// Some APIs answer every empty window with an ignored status, so a sweep that took none for
// evidence would never finish. An outage looks the same. So before a key is removed, a window
// that was answered must be answered again, and after that the ignored ones are asked once more.

// emptyWindows are the windows of a sweep that got an ignored status.
type emptyWindows struct {
	count    int
	status   int           // of the latest
	answered *cursor.Slice // the latest window that got none
}

// mayBeEmptyWindow reports whether the ignored status that answered the listing waits for that test, or has passed it.
func (f *fetcher) mayBeEmptyWindow(status int) bool {
	if f.part.confirms() {
		return f.part.mayBeEmpty
	}
	return f.isEmptyWindow(f.part, status)
}

func (r *run) isEmptyWindow(p *part, status int) bool {
	return status != 0 && status != http.StatusNotModified && p.slice.IsWindow() && r.Source.OnIncomplete != "fail"
}

// noteWindow takes a window of a sweep that has ended well.
func (r *run) noteWindow(p *part) {
	empty := &p.unit.sweep.empty
	switch {
	case p.ignoredStatus == 0:
		empty.answered = new(p.slice)
	case r.isEmptyWindow(p, p.ignoredStatus) && !p.isRepeat:
		empty.count, empty.status = empty.count+1, p.ignoredStatus
		r.unconfirmed[p.unit] = append(r.unconfirmed[p.unit], rereading{slice: p.slice, mayBeEmpty: true})
	}
}

func (u *unit) hasEmptyWindows() bool { return u.sweep != nil && u.sweep.empty.count > 0 }

// testForOutage asks for a window that was answered. Its outcome is unproven if u's empty windows cannot be believed.
func (r *run) testForOutage(ctx context.Context, u *unit, seen *seenKeys) (outcome, error) {
	r.workers <- struct{}{}
	defer func() { <-r.workers }()
	return r.fetch(ctx, r.keysPart(u, rereading{slice: *u.sweep.empty.answered}, seen))
}

// warnOfEmptyWindows says so when table has lost keys on their word.
func (r *run) warnOfEmptyWindows(table *Table) {
	for _, u := range r.Layout.units {
		if u.hasEmptyWindows() && r.lackOf(u) == "" && slices.Contains(u.tables, table) {
			r.warnInRow(u, fmt.Sprintf("%s: %s counts as no records for %s of the sweep, asked again after another was answered. "+
				"If the API has records there, their rows are %s until the next sweep or -backfill",
				table.Declared.Address(), nameIgnored(u.sweep.empty.status), english.Plural(u.sweep.empty.count, "window", ""), removedOrMarked(table)))
			return
		}
	}
}
