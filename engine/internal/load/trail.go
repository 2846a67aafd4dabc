package load

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
)

// trail is how far a control row's cursor has come in one reading. Windows are
// fetched side by side, so it is the publisher that decides, in their order,
// which of them the cursor passes.
type trail struct {
	// held is set once a window may lack records. No later one moves the cursor.
	held bool
	// ignored are the windows since the last answered one. An ignored status
	// may mean "no records", or an outage.
	ignored []ignoredWindow
}

type ignoredWindow struct {
	slice      cursor.Slice
	status     int
	checkpoint string // that passes it, if any does
}

// settleCheckpoints adds to p's commit the checkpoints that p moves, once p has ended.
func (r *run) settleCheckpoints(p *part) error {
	r.noteVersion(p)
	hasCursor := r.cursor != nil && r.program != nil
	if hasCursor {
		if err := r.settleCursor(p); err != nil {
			return err
		}
		r.noteProgress(p)
		r.settleSweep(p)
	}
	if r.Backfill.IsRange() {
		r.confineToRange(p)
	}
	isCompared := !r.FullRefresh
	for key, value := range p.checkpoints {
		r.stored.settle(p.commit, move{key: key, to: value, isCompared: isCompared})
	}
	readsFromCursor := hasCursor && !r.Backfill.IsRange() // so it is compared even where it stays
	if readsFromCursor || p.next != "" {
		r.stored.settle(p.commit, move{key: p.unit.key, to: p.next, isCompared: isCompared})
	}
	return nil
}

// settleCursor corrects p's checkpoint for what became of the windows before it.
func (r *run) settleCursor(p *part) error {
	t := p.trail
	switch {
	case t.held && !r.hasKeylessTable():
		p.next = ""
	case p.ignoredStatus != 0 && p.slice.IsWindow():
		t.ignored = append(t.ignored, ignoredWindow{p.slice, p.ignoredStatus, p.next})
		p.next = ""
	case p.inDoubt && len(t.ignored) > 0:
		p.next = ""
	default:
		r.passIgnored(p, len(t.ignored), "twice, though a later one succeeded")
	}
	t.held = t.held || p.inDoubt
	if p.last && len(t.ignored) > 0 {
		return r.leaveIgnored(p)
	}
	return nil
}

// passIgnored moves the cursor past the first so many ignored windows.
func (r *run) passIgnored(p *part, count int, how string) {
	t := p.trail
	passed := t.ignored[:count]
	t.ignored = t.ignored[count:]
	if count == 0 {
		return
	}
	if p.next == "" {
		for _, window := range passed {
			if window.checkpoint != "" {
				p.next = window.checkpoint
			}
		}
	}
	outcome := "The cursor moves on, so if"
	if r.Backfill.IsRange() {
		outcome = "If"
	}
	p.commit.warnAfterwards(r.inRow(p.unit, fmt.Sprintf("%s %s. %s that was an outage, "+
		"the records of that time are missing until they are read again with %s", describeWindows(passed), how, outcome, r.rereadWindows(passed))))
}

// leaveIgnored ends a control row whose last windows were ignored. It passes
// those that an earlier run found so too, and leaves the rest to the next run.
func (r *run) leaveIgnored(p *part) error {
	t, key := p.trail, p.unit.key
	if r.Backfill.IsRange() {
		r.passIgnored(p, len(t.ignored), "at the end of the range")
		return nil
	}
	mayPass := !t.held && r.Source.OnIncomplete != "fail"
	again := 0
	for mayPass && again < len(t.ignored) && t.ignored[again].slice.WasIgnored() {
		again++
	}
	r.passIgnored(p, again, "in this run and an earlier one")
	if len(t.ignored) == 0 || t.ignored[0].status == http.StatusNotModified {
		return nil
	}
	if s := p.unit.sweep; s != nil && !r.isReadingAgain && t.ignored[0].slice.StartsBefore(s.stood) {
		r.coverage.hasGap = true
		p.commit.warnAfterwards(r.inRow(p.unit, describeWindows(t.ignored)+", so no record of that time was read again"))
	} else if s == nil || !s.resumed || r.isReadingAgain {
		p.commit.warnAfterwards(r.inRow(p.unit, describeWindows(t.ignored)+". The cursor stays before that, and the next run asks again"))
	}

	var lastWhole cursor.Slice
	for _, window := range t.ignored {
		if window.slice.Whole {
			lastWhole = window.slice
		}
	}
	if !mayPass || !lastWhole.Whole {
		return nil
	}
	current := cmp.Or(p.next, r.reached(key))
	checkpoint, err := r.cursor.NoteIgnored(current, lastWhole)
	checkpoint.For = r.Layout.describe(p.unit)
	p.next = checkpoint.String()
	return err
}

func (r *run) rereadWindows(windows []ignoredWindow) string {
	from, _ := windows[0].slice.Period()
	_, to := windows[len(windows)-1].slice.Period()
	return advice.Range(r.Source, from, to)
}

func describeWindows(windows []ignoredWindow) string {
	first, last := windows[0], windows[len(windows)-1]
	return fmt.Sprintf("%s answered %s from %s to %s", nameIgnored(first.status),
		english.Plural(len(windows), "window", ""), first.slice.Request.Value.Text, last.slice.Request.Until.Text)
}

// askAgain fetches and publishes the ignored windows before c, if c shows that
// the API is answering. It reports whether c itself has been replaced.
func (p *publisher) askAgain(ctx context.Context, c *commit) (replaced bool) {
	later := c.parts[0]
	t := later.trail
	if len(t.ignored) == 0 || t.held || later.isRepeat {
		return false
	}
	c.waitForParts()
	if later.err != nil || later.ignoredStatus != 0 || later.inDoubt {
		return false
	}
	// Beside other requests, it may have been answered just before an outage began.
	if p.Source.Parallelism > 1 && !later.isAlone {
		p.fetchAlone(ctx, &part{unit: later.unit, slice: later.slice, preSQL: later.preSQL, trail: later.trail, last: later.last})
		return true
	}
	windows := t.ignored
	t.ignored = nil
	for _, window := range windows {
		p.fetchAlone(ctx, &part{unit: later.unit, slice: window.slice, preSQL: later.preSQL, trail: later.trail, isRepeat: true})
	}
	return false
}

// fetchAlone fetches and publishes one window out of turn.
func (p *publisher) fetchAlone(ctx context.Context, window *part) {
	window.isAlone = true
	c := p.newCommit([]*unit{window.unit}, window)
	p.workers <- struct{}{}
	p.runPart(ctx, window, true)
	<-p.workers
	p.take(ctx, c)
	p.release(c)
}

// mustWait reports whether c has to be left to the next run: the cursor is held
// before it, and a table without a key would then get its records twice.
func (r *run) mustWait(c *commit) bool {
	p := c.parts[0]
	if !p.trail.held || !r.hasKeylessTable() {
		return false
	}
	c.waitForParts()
	return p.err == nil && (p.next != "" || len(p.checkpoints) > 0)
}
