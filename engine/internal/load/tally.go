package load

import (
	"slices"
	"sync"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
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
	seen              []extract.Seen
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

// noteSeen adds up what the listings held for each table block.
func (t *tally) noteSeen(seen []extract.Seen) {
	t.update(false, func() {
		if len(t.seen) == 0 {
			t.seen = make([]extract.Seen, len(seen))
		}
		for block := range seen {
			t.seen[block] = t.seen[block].Plus(seen[block])
		}
	})
}

func (t *tally) noteActivity(activity providers.Activity, isOnlyFetch bool) {
	t.update(activity.Wait > 0, func() {
		t.requests += int64(activity.Requests)
		t.retries += int64(activity.Retries)
		if activity.Wait > 0 {
			t.WaitUntil, t.WaitReason = time.Now().Add(activity.Wait), activity.WaitReason
		}
		// With several fetches, one's total says little of the whole.
		if isOnlyFetch {
			t.TotalPages, t.TotalRecords = max(t.TotalPages, activity.TotalPages), max(t.TotalRecords, activity.TotalRecords)
		}
	})
}
