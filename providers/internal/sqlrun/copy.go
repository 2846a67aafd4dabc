package sqlrun

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/decant/decant/providers"
)

// errNeedsStaging ends an attempt to copy rows straight into their tables.
var errNeedsStaging = errors.New("the rows need staging")

// parentsPerRound is about how many rows of a parent table are copied before their children.
const parentsPerRound = 8192

// canCopy reports whether root's family can do without staging, provided that
// no key repeats.
func (l *loader) canCopy(ctx context.Context, root *table) (bool, error) {
	if _, ok := l.session.(Copier); !ok {
		return false, nil
	}
	for _, t := range root.family() {
		if t.keyed() && !t.live.UniqueKey {
			return false, nil
		}
	}
	if root.replacedWhole() || root.Mode != providers.Merge && len(root.children) == 0 {
		return true, nil
	}
	if l.small {
		return false, nil
	}
	for _, t := range root.family() {
		if stored, err := l.finds(ctx, t.name); err != nil || stored {
			return false, err
		}
	}
	return true, nil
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
	for !feeds[root].ended {
		for _, t := range root.family() {
			if err := l.copy(ctx, t, feeds[t]); err != nil {
				return t.failed(err)
			}
		}
	}
	return nil
}

func (l *loader) copy(ctx context.Context, t *table, f *feed) error {
	rows, err := f.take()
	if len(rows) == 0 {
		return err
	}
	copier, before := l.session.(Copier), t.counts.Inserted
	err = copier.Copy(ctx, t.Table, func(yield func([]providers.Row, error) bool) {
		for err := error(nil); len(rows) > 0 || err != nil; rows, err = f.take() {
			t.counts.Inserted += int64(len(rows))
			if !yield(rows, err) || err != nil || t.counts.Inserted-before >= f.round {
				return
			}
		}
	})
	if err != nil && !isFinal(err) && copier.NeedsStaging(err) {
		return errNeedsStaging
	}
	return err
}

// feed hands out a table's rows, never before their parents: a DBA may have added a foreign key.
type feed struct {
	next    func() ([]providers.Row, error, bool)
	parent  *feed
	round   int64 // the most rows in one
	pending []providers.Row
	lastID  int64
	ended   bool
}

// take returns no rows when the rest must wait for their parents, or there are none.
func (f *feed) take() ([]providers.Row, error) {
	for len(f.pending) == 0 && !f.ended {
		rows, err, more := f.next()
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
