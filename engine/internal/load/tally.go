package load

import (
	"sync"
	"time"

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
	newFields         []string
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
