package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
)

const progressInterval = 100 * time.Millisecond

// Progress is a source's running totals.
type Progress struct {
	Pages, Records, Rows     int64
	ControlRowsDone          int64
	TotalPages, TotalRecords int64
	WaitUntil                time.Time
	WaitReason               string
}

// tally adds up what the parts of a source see.
type tally struct {
	report func(Progress)

	mu sync.Mutex
	Progress
	reportedAt        time.Time
	requests, retries int64
	cursor            cursor.Counts
	masked            int64
	unmatched         map[*config.Table][]*config.Column // nil before the first record
}

func (t *tally) update(urgent bool, change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	if urgent || time.Since(t.reportedAt) >= progressInterval {
		t.reportedAt = time.Now()
		t.report(t.Progress)
	}
}

func (t *tally) add(pages, records, rows int64) {
	t.update(false, func() { t.Pages, t.Records, t.Rows = t.Pages+pages, t.Records+records, t.Rows+rows })
}

func (t *tally) noteCursor(seen cursor.Counts) {
	t.update(false, func() {
		t.cursor.Values += seen.Values
		t.cursor.Early += seen.Early
		t.cursor.Older += seen.Older
		t.cursor.AtEdge += seen.AtEdge
	})
}

// noteUnmatched keeps the columns that no part with records has matched.
func (t *tally) noteUnmatched(unmatched map[*config.Table][]*config.Column, records int64) {
	if records == 0 {
		return
	}
	t.update(false, func() {
		first := t.unmatched == nil
		if first {
			t.unmatched = map[*config.Table][]*config.Column{}
		}
		for table, columns := range unmatched {
			if first {
				t.unmatched[table] = slices.Clone(columns)
			}
		}
		for table, columns := range t.unmatched {
			t.unmatched[table] = slices.DeleteFunc(columns, func(c *config.Column) bool { return !slices.Contains(unmatched[table], c) })
		}
	})
}

func (r *run) observe(u *unit, activity providers.Activity) {
	if activity.Warning != "" {
		r.Warn(r.Layout.inRow(u, errors.New(activity.Warning)).Error())
	}
	t := &r.tally
	t.update(activity.Wait > 0, func() {
		t.requests += int64(activity.Requests)
		t.retries += int64(activity.Retries)
		if activity.Wait > 0 {
			t.WaitUntil, t.WaitReason = time.Now().Add(activity.Wait), activity.WaitReason
		}
		// With several fetches, one's total says little of the whole.
		if r.parts == 1 {
			t.TotalPages, t.TotalRecords = max(t.TotalPages, activity.TotalPages), max(t.TotalRecords, activity.TotalRecords)
		}
	})
}

// warnOfRepeats exposes a key that does not tell records apart. With a cursor,
// newest or deletions, several versions of a record are to be expected.
func (r *run) warnOfRepeats(table *config.Table) {
	if len(table.Key) == 0 || table.Parent != nil || table.Newest != "" || table.DeleteWhen != nil || r.cursor != nil {
		return
	}
	repeats := r.written[table]
	for physical, counts := range r.counts {
		if physical.Declared == table {
			repeats -= counts.Inserted + counts.Updated + counts.Unchanged
		}
	}
	if repeats > 0 {
		r.Warn(fmt.Sprintf("%s: %s gave way to a later one with the same key (%s). If they are different records, add a column to the key",
			table.Address(), english.Plural(int(repeats), "row", ""), strings.Join(table.Key, ", ")))
	}
}

// warnOfSurprises says what a load that succeeded may still have got wrong.
func (r *run) warnOfSurprises() {
	t := &r.tally
	for _, table := range r.Source.Tables {
		r.warnOfRepeats(table)
		var names []string
		for _, column := range t.unmatched[table] {
			if column.Default == nil && r.written[table] > 0 {
				names = append(names, fmt.Sprintf("%q", column.Name))
			}
		}
		if len(names) > 0 {
			r.Warn(fmt.Sprintf("%s: no record had a value at the path of %s, which loaded as NULL. "+
				"decant plan -sample suggests the nearest paths", table.Address(), strings.Join(names, ", ")))
		}
	}
	if t.masked > 0 {
		r.Warn(fmt.Sprintf("%s held a credential, which was stored as ***", english.Plural(int(t.masked), "value", "")))
	}
	if r.cursor != nil {
		r.warnOfCursor()
	}
}
