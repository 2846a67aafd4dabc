package sqlrun

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/decant/decant/providers"
)

// errNeedsStaging ends an attempt to copy rows straight into their tables.
var errNeedsStaging = errors.New("the rows need staging")

// Children get their turn once this many parents are copied, and were awaited for this long.
// A server idles between two copies, so a round goes on while parents are at hand.
const (
	parentsPerRound = 4096
	waitPerRound    = 10 * time.Millisecond
)

// chooseCopying lets root's family do without staging where that gives the
// same rows, provided that no key repeats.
func (l *loader) chooseCopying(ctx context.Context, root *table) error {
	_, canCopy := l.session.(Copier)
	repeatsGoUnseen := func(t *table) bool { return t.keyed() && !t.live.UniqueKey }
	if !canCopy || root.KeepAbsent || slices.ContainsFunc(root.family(), repeatsGoUnseen) {
		return nil
	}
	if root.strategy.blind || l.small {
		root.direct = root.strategy.blind
		return nil
	}
	for _, t := range root.family() {
		if filled, err := l.finds(ctx, t.name); err != nil || filled {
			return err
		}
	}
	root.direct = true
	return nil
}

// copyFamily takes the tables in rounds, so that the database has children to
// write while further parents are on their way.
func (l *loader) copyFamily(ctx context.Context, root *table) error {
	feeds := map[*table]*feed{}
	for _, t := range root.family() {
		next, stop := iter.Pull2(l.Rows.Of(t.number))
		defer stop()
		feeds[t] = &feed{next: next, parent: feeds[t.parent], lastID: math.MinInt64, round: math.MaxInt64}
	}
	if len(root.children) > 0 {
		feeds[root].round = parentsPerRound
	}
	copyRound := func(ctx context.Context, t *table) error { return l.copy(ctx, t, feeds[t]) }
	for !feeds[root].ended {
		if err := forEach(ctx, root.family(), copyRound); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) copy(ctx context.Context, t *table, f *feed) error {
	rows, err := f.take()
	if len(rows) == 0 {
		return err
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	before := t.counts.Inserted
	f.waited = 0
	err = l.session.(Copier).Copy(ctx, t.Table, func(yield func([]providers.Row, error) bool) {
		for err := error(nil); len(rows) > 0 || err != nil; rows, err = f.take() {
			t.counts.Inserted += int64(len(rows))
			if !yield(rows, err) || err != nil {
				return
			}
			if t.counts.Inserted-before >= f.round && f.waited >= waitPerRound {
				return
			}
		}
	})
	if fault := l.Backend.Classify(err); !isFinal(err) && (fault == RepeatedKey || fault == NoCopy) {
		return errNeedsStaging
	}
	return err
}

// feed hands out a table's rows, never before their parents: a DBA may have added a foreign key.
type feed struct {
	next    func() ([]providers.Row, error, bool)
	parent  *feed
	round   int64         // the fewest rows in one
	waited  time.Duration // for rows, in this round
	pending []providers.Row
	lastID  int64
	ended   bool
}

// take returns no rows when the rest must wait for their parents, or there are none.
func (f *feed) take() ([]providers.Row, error) {
	for len(f.pending) == 0 && !f.ended {
		asked := time.Now()
		rows, err, more := f.next()
		f.waited += time.Since(asked)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rows, func(row providers.Row) bool { return row.Delete }) {
			return nil, errNeedsStaging
		}
		f.pending, f.ended = rows, !more
	}
	ready := 0
	for ready < len(f.pending) && (f.parent == nil || f.parent.ended || f.pending[ready].Parent <= f.parent.lastID) {
		f.lastID = f.pending[ready].ID
		ready++
	}
	rows := f.pending[:ready]
	f.pending = f.pending[ready:]
	return rows, nil
}
