package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// isSifted reports whether table leaves out the records that another run loads.
// It cannot when its rows do not come from records, or a file is never read again.
func (r *run) isSifted(table *config.Table) bool {
	return extract.IsKeyless(table) && !r.Source.OnlyNew && (table.Rows == nil || !table.Rows.FromDocument())
}

func (r *run) pagination() *providers.Pagination {
	if r.Source.HTTP == nil {
		return nil
	}
	return r.Source.HTTP.Pagination
}

// countsPages reports whether pages are asked for by their place in the list.
func (r *run) countsPages() bool {
	return paging.KindOf(r.pagination()).Counts != paging.Nothing
}

// mayCountPages adds next links, which are often a page's number in disguise.
func (r *run) mayCountPages() bool {
	return r.countsPages() || paging.KindOf(r.pagination()).FollowsLinks
}

func (r *run) stopsAtCursor() bool {
	return r.cursor != nil && r.pagination() != nil && r.pagination().StopAt.Cursor
}

func (f *fetcher) isPastCursor() bool {
	records := f.records - f.pageStart
	f.pageStart = f.records
	return f.tracker.IsPast(records)
}

func (f *fetcher) seeCursor(value schema.Raw) (cursor.Standing, error) {
	standing, err := f.tracker.See(value)
	if f.Source.OnlyNew {
		standing = cursor.Due
	}
	return standing, err
}

// nextCheckpoint is where the listing takes the cursor, or "" if nowhere.
func (f *fetcher) nextCheckpoint() (string, error) {
	checkpoint, moved, err := f.tracker.Result()
	if err != nil {
		table := f.Source.Tables[slices.IndexFunc(f.Source.Tables, f.isSifted)]
		return "", fmt.Errorf("%w. Give %s a key, without which it cannot tell the new records from those it has", err, table.Address())
	}
	f.tally.noteCursor(f.tracker.Counts)
	if f.tracker.Shifted() {
		f.warn("records changed while the pages were read, which can push others across a page's edge. " +
			"The cursor stays at the first page, so the next run reads the rest again. Sorting the list by id avoids this")
	}
	if f.tracker.Rises() {
		f.warn(fmt.Sprintf(`the records do not come newest first by %s, so stop_at = ["cursor"] cannot end the listing, and all its pages are read. `+
			"Ask the API to sort them that way", f.Source.Cursor.Path))
	}
	if !moved {
		return "", nil
	}
	if f.Secrets.HoldsCredential(checkpoint.Value) {
		return "", f.refuseCredential()
	}
	if f.mayHaveOvertaken() && f.hasKeylessTable() {
		f.warn("the pages are not sorted by the cursor, so it may have passed a record that came or changed while they were read. " +
			"Sort the list by the cursor, or give the table a key and the cursor a lookback")
	} else if f.mayHaveOvertaken() {
		checkpoint = f.tracker.SafeResult()
	}
	checkpoint.For = f.Layout.describe(f.part.unit)
	return checkpoint.String(), nil
}

func (f *fetcher) refuseCredential() error {
	const problem = "the cursor's value holds a credential, so it cannot be stored"
	if f.hasKeylessTable() {
		return errors.New(problem + ", and a table without a key would get its records again. Point the cursor's path at another value, or give the table a key")
	}
	f.warn(problem + ", and the next run reads the same records again. Point the cursor's path at another value")
	return nil
}

// mayHaveOvertaken reports whether a number or text cursor may have passed a
// record that changed during paging. In a list that is sorted by the cursor such
// a record just comes again, at the end.
func (f *fetcher) mayHaveOvertaken() bool {
	if f.pagination() == nil || !f.tracker.MayHaveOvertaken() {
		return false
	}
	if f.tracker.Unsorted {
		return true
	}
	// Values that rise with the keys may do so by chance. And where pages are
	// counted, a record that moves to the end pushes another across a page's edge.
	return f.versionedTable() >= 0 && !f.hasKeylessTable() && (!f.order.keysFall || f.countsPages())
}

func (r *run) warnOfCursor() {
	seen := r.tally.cursor
	if seen.Values == 0 && r.tally.Records > 0 {
		r.Warn(fmt.Sprintf("the cursor's path %s matched nothing, so the next run loads the same records again", r.Source.Cursor.Path))
	}
	for _, table := range r.Source.Tables {
		warn := func(records int64, message string) {
			if records > 0 {
				r.Warn(table.Address() + " has no key, so " + fmt.Sprintf(message, english.Plural(int(records), "record", "")))
			}
		}
		switch {
		case r.Source.OnlyNew || !extract.IsKeyless(table):
			continue
		case r.isSifted(table):
			warn(seen.Early, "it waits for a later run to take %s with a time not yet over. With a key there is no such wait")
			if !r.stopsAtCursor() { // whose last page always has some
				warn(seen.Older, "it left out %s from before the cursor, as loaded by an earlier run")
			}
		default:
			warn(seen.Early, "it will hold %s twice: the cursor stays before a time that is not yet over")
			warn(seen.Older, "it may hold %s twice, from before the cursor")
		}
		warn(seen.AtEdge, "it may hold %s twice, from a window's end or later. Give it a key, or ask for records before cursor.until")
	}
}
