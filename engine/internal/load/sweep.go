package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
)

// sweep is a control row's reading from the cursor's initial value. A record that
// is edited meanwhile can move from ahead of that reading to behind it, or out of
// its windows. So a second reading follows, from where the cursor stood.
type sweep struct {
	stood      string // the checkpoint as the sweep began
	resumed    bool   // that checkpoint had moved
	readsAgain bool
	unfinished bool // on_missing has yet to act for it
	// sawNews is set if the first reading had a record after stood, which the second must then have too.
	sawNews atomic.Bool
	// ignoredAgain is the status, other than 304, that was taken to say that nothing was edited meanwhile.
	ignoredAgain int
	empty        emptyWindows
}

// sweeping returns the control rows that sweep: those that are due, and those
// that answer for the same stored rows. With all set, every one is due.
func (l *Layout) sweeping(rules *cursor.Cursor, checkpoints map[string]string, run providers.Run, all bool) (map[*unit]bool, error) {
	due, sweeping := map[*unit]bool{}, map[*unit]bool{}
	for _, u := range l.units {
		if all || l.source.Cursor.SweepEvery > 0 && rules.SweepIsDue(checkpoints[u.key], run.StartedAt) {
			due[u], sweeping[u] = true, true
		}
	}
	for block, table := range l.source.Tables {
		if table.OnMissing == "" || len(due) == 0 || len(due) == len(l.units) {
			continue
		}
		scopes, err := l.scopes(block, l.units, run)
		if err != nil {
			return nil, err
		}
		for _, s := range scopes {
			if slices.ContainsFunc(s.units, func(u *unit) bool { return due[u] }) {
				for _, u := range s.units {
					sweeping[u] = true
				}
			}
		}
	}
	return sweeping, nil
}

// sweepSpans is spans, in which the control rows that sweep start from the initial value.
func (l *Layout) sweepSpans(checkpoints map[string]string, run providers.Run, all bool) (*cursor.Cursor, []cursor.Span, map[*unit]*sweep, error) {
	rules, spans, err := l.spans(checkpoints, run.StartedAt)
	if err != nil || rules == nil {
		return nil, nil, nil, err
	}
	findsMissing := false
	for _, table := range l.source.Tables {
		findsMissing = findsMissing || table.OnMissing != ""
		if table.CursorColumn != nil {
			if _, err := rules.InitialIn(table.CursorColumn); err != nil {
				return nil, nil, nil, fmt.Errorf("%s: %w", table.Address(), err)
			}
		}
	}
	sweeping, err := l.sweeping(rules, checkpoints, run, all)
	if err != nil {
		return nil, nil, nil, err
	}
	canReadAgain := l.source.Cursor.Type == cursor.Timestamp || l.source.Cursor.Type == cursor.Number
	sweeps := map[*unit]*sweep{}
	for i, u := range l.units {
		if !sweeping[u] {
			continue
		}
		resumed := spans[i].Resumed
		sweeps[u] = &sweep{stood: checkpoints[u.key], resumed: resumed, readsAgain: canReadAgain && (resumed || findsMissing)}
		spans[i], err = rules.SweepSpan(sweeps[u].stood, run.StartedAt)
		if err != nil {
			return nil, nil, nil, l.inRow(u, err)
		}
	}
	return rules, spans, sweeps, nil
}

// findSpans settles what each control row reads first.
func (r *run) findSpans() (err error) {
	var sweeps map[*unit]*sweep
	checkpoints := r.Checkpoints
	if r.Backfill.IsRange() {
		checkpoints = nil // it neither resumes nor sweeps
	}
	r.cursor, r.spans, sweeps, err = r.Layout.sweepSpans(checkpoints, r.Run, r.Sweep && !r.FullRefresh)
	for _, u := range r.Layout.units {
		u.sweep = sweeps[u]
	}
	r.sweeps = len(sweeps) > 0
	if err != nil {
		return err
	}
	return r.findBackfillSpans()
}

func (u *unit) readsAgain() bool { return u.sweep != nil && u.sweep.readsAgain }

// mayHaveNoNews reports whether an ignored status can be believed: it answers a
// sweep's second reading, and the first found nothing that the second asks for.
func (f *fetcher) mayHaveNoNews() bool {
	return f.isReadingAgain && !f.part.confirms() && !f.part.unit.sweep.sawNews.Load()
}

// warnOfNoNews says so when table has lost keys on the word of such a status.
func (r *run) warnOfNoNews(table *Table) {
	for _, u := range r.Layout.units {
		if u.sweep != nil && u.sweep.ignoredAgain != 0 && slices.Contains(u.tables, table) {
			r.warnInRow(u, fmt.Sprintf("%s: %s counts as no edits during the sweep. If that was an outage, "+
				"a record that was edited meanwhile is %s until the next run", table.Declared.Address(), nameIgnored(u.sweep.ignoredAgain), removedOrMarked(table)))
			return
		}
	}
}

// readAgain is the second reading of the sweeps. It begins once every first one
// has ended, since a record can also move from one control row to another.
func (r *run) readAgain(ctx context.Context) (err error) {
	var groups [][]*unit
	for i, u := range r.Layout.units {
		u.isDone = u.isDone && (!u.readsAgain() || u.halted.Load())
		if !u.readsAgain() || u.halted.Load() || r.stopping() {
			continue
		}
		r.spans[i], err = r.cursor.SpanPast(u.sweep.stood, clock.Now())
		if err != nil {
			return r.Layout.inRow(u, err)
		}
		groups = append(groups, []*unit{u})
	}
	if len(groups) > 0 {
		r.isReadingAgain = true
		r.tally.update(false, func() { r.tally.ControlRowsDone -= int64(len(groups)) })
		r.fetchAndPublish(ctx, slices.Values(groups))
	}
	return nil
}

// settleSweep keeps p's checkpoint from moving the cursor back, and carries the time of the last sweep along.
func (r *run) settleSweep(p *part) {
	if p.unit.sweep == nil && r.Source.Cursor.SweepEvery == 0 {
		return
	}
	stored := r.stored.at(p.unit.key)
	if s := p.unit.sweep; s != nil && r.leavesCursor(s, stored, p.next) {
		p.next = ""
	}
	switch next := p.next; {
	case r.Source.Cursor.SweepEvery == 0:
	case stored == "": // a first load reads all that a sweep would
		p.next = r.sweptAt(p.unit, next, r.Run.StartedAt)
	case next != "":
		earlier, _ := cursor.ParseCheckpoint(stored) // its span has been found
		p.next = r.sweptAt(p.unit, next, earlier.SweptAt)
	}
}

// leavesCursor reports whether the cursor stays at stored, though a listing of s would take it to next.
func (r *run) leavesCursor(s *sweep, stored, next string) bool {
	switch {
	case s.resumed && s.readsAgain:
		return !r.isReadingAgain // which is an ordinary run's reading
	case s.resumed && r.Source.Cursor.Type == cursor.Token:
		// Only the earlier token still leads to the deletions since then.
		return slices.ContainsFunc(r.Source.Tables, func(t *config.Table) bool { return t.DeleteWhen != nil && t.OnMissing == "" })
	}
	later, known := cursor.Later(stored, next)
	return known && later != next
}

// sweptAt returns u's checkpoint, which is "" if its cursor has not moved yet, with the time of its last sweep.
func (r *run) sweptAt(u *unit, stored string, at time.Time) string {
	unmoved := cursor.Checkpoint{For: r.Layout.describe(u), Type: r.Source.Cursor.Type, Unmoved: true}
	checkpoint, _ := cursor.ParseCheckpoint(cmp.Or(stored, unmoved.String())) // this run has read or written it
	checkpoint.SweptAt = at.UTC()
	return checkpoint.String()
}

// leaveUnswept keeps the sweeps of units due.
func leaveUnswept(units []*unit) {
	for _, u := range units {
		if u.sweep != nil {
			u.sweep.unfinished = true
		}
	}
}

// finishSweeps stores the time of the sweeps that have done all their work.
func (r *run) finishSweeps(ctx context.Context) error {
	if !r.sweeps || r.Source.Cursor.SweepEvery == 0 || r.stopping() {
		return nil
	}
	change := OnlyCheckpoints{Checkpoints: map[string]string{}, StartedFrom: map[string]string{}}
	for _, u := range r.Layout.units {
		if u.sweep != nil && !u.sweep.unfinished && u.wasRead() {
			key := u.key
			change.Checkpoints[key], change.StartedFrom[key] = r.sweptAt(u, r.stored.at(key), r.Run.StartedAt), r.stored.at(key)
		}
	}
	return r.commitCheckpoints(ctx, change)
}

// mirror follows the first reading. It ends the sweeps, and removes the keys that wait for a last commit.
func (r *run) mirror(ctx context.Context) error {
	defer r.warnOfLacks()
	if err := r.readAgain(ctx); err != nil {
		return err
	}
	if err := r.removeMissing(ctx); err != nil {
		return err
	}
	if err := r.rememberLast(ctx); err != nil {
		return err
	}
	return r.finishSweeps(ctx)
}
