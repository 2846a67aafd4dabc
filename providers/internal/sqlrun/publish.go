package sqlrun

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// This file has the steps that strategies are made of. To drop a row is to take
// it out of the staging table, which ends up with just the rows whose children
// are to be written. To remove one is to delete it from the live table.

// manyRows is where a further question, such as whether a table is empty, costs less than it may spare.
const manyRows = 1000

// unstage removes staged rows that are not to be published, and says how many.
func (l *loader) unstage(ctx context.Context, t *table, where string) (int64, error) {
	n, err := l.exec(ctx, fmt.Sprintf(l.Delete, t.stage.name, "s", where))
	t.published -= n
	return n, err
}

// remove deletes stored rows, after their descendants. An empty where is all.
func (l *loader) remove(ctx context.Context, t *table, where string) error {
	for _, child := range t.children {
		theirs := ""
		if where != "" {
			theirs = l.underStored(child, where)
		}
		if err := l.remove(ctx, child, theirs); err != nil {
			return err
		}
	}
	if err := l.noteRemoval(ctx, t, where); err != nil {
		return err
	}
	if err := l.endVersions(ctx, t, where); err != nil {
		return err
	}
	if where == "" {
		// Unlike TRUNCATE, this fires triggers, respects foreign keys and needs no right to alter.
		// Its lock lasts until the commit. On the INSERT it would keep out even the readers of snapshots.
		return l.change(ctx, &t.counts.Deleted, "DELETE FROM "+t.name+l.TableLock)
	}
	return l.change(ctx, &t.counts.Deleted, fmt.Sprintf(l.Delete, t.name, "t", where))
}

// publishing returns the step that settles a staged family, table by table.
func (l *loader) publishing(settleRoot, settleChild step) step {
	publish := func(ctx context.Context, t *table) error {
		t.published = t.stage.rows - t.stage.repeats
		switch {
		case t.parent == nil && t.published == 0, t.parent != nil && t.parent.published == 0:
			t.published = 0
			return nil
		case t.sifted():
			return inOrder(l.sift, l.countUnchanged)(ctx, t)
		case t.parent != nil:
			return inOrder(l.dropOrphans, settleChild, l.countUnchanged)(ctx, t)
		case t.keyed():
			return inOrder(settleRoot, l.countUnchanged)(ctx, t)
		}
		return l.insert(ctx, t, " ORDER BY s.seq")
	}
	return func(ctx context.Context, root *table) error { return forEach(ctx, root.family(), publish) }
}

func (l *loader) countUnchanged(ctx context.Context, t *table) error {
	return l.then(ctx, func() error {
		t.counts.Unchanged += max(0, t.published-t.counts.Inserted-t.counts.Updated)
		return nil
	})
}

// unlessEmpty spares a table without rows the comparisons of settle.
func (l *loader) unlessEmpty(settle step) step {
	return func(ctx context.Context, t *table) error {
		if t.published < manyRows {
			return settle(ctx, t)
		}
		filled, err := l.finds(ctx, t.name)
		switch {
		case err != nil:
			return err
		case filled:
			return settle(ctx, t)
		}
		return l.fill(ctx, t)
	}
}

// fill settles an empty table.
func (l *loader) fill(ctx context.Context, t *table) error {
	if err := l.dropDeletions(ctx, t); err != nil {
		return err
	}
	return l.insert(ctx, t, "")
}

// dropOrphans unstages the children of parents that are not published, and then repeated keys.
func (l *loader) dropOrphans(ctx context.Context, t *table) error {
	if t.parent.published < t.parent.stage.rows {
		if _, err := l.unstage(ctx, t, "NOT "+exists(t.parent.stage.name, "p", "p.seq = s.parent_seq")); err != nil {
			return err
		}
	}
	repeats, err := l.dropRepeats(ctx, t, t.published)
	t.published -= repeats
	return err
}

// mergeChildren gives the published parents just the children that are staged.
func (l *loader) mergeChildren(ctx context.Context, t *table) error {
	if !t.keyed() {
		return l.settleKeyless(ctx, t)
	}
	removeFormer := func(ctx context.Context, t *table) error { return l.removeFormerChildren(ctx, t, t.key) }
	return inOrder(l.removeDeleted, removeFormer, l.upsert)(ctx, t)
}

// upsert updates the stored keys that differ, and inserts the others.
func (l *loader) upsert(ctx context.Context, t *table) error {
	if t.published == 0 {
		return nil
	}
	err := l.update(ctx, t)
	if err == nil && t.live.UniqueKey && t.published >= manyRows {
		err = l.flush(ctx) // the count may spare a search for missing keys
	}
	allUpdated := t.live.UniqueKey && t.counts.Updated == t.published
	if err != nil || allUpdated {
		return err
	}
	return l.insertMissing(ctx, t)
}

// dropStoredParents unstages the keys that are stored, so that their children stay as they are.
func (l *loader) dropStoredParents(ctx context.Context, t *table) error {
	if t.published == 0 || len(t.children) == 0 {
		return nil
	}
	kept, err := l.unstage(ctx, t, exists(t.name, "t", l.findsStored(t, t.key)))
	t.counts.Unchanged += kept
	return err
}

// dropOutdated lets a stored row win over an older one. A child has no such
// say: it becomes what its winning parent's record holds. Nor has a marked row,
// any more than a deleted one.
func (l *loader) dropOutdated(ctx context.Context, t *table) error {
	if t.Newest == "" {
		return nil
	}
	outdated, err := l.unstage(ctx, t, l.isOutdated(t))
	t.counts.Unchanged += outdated
	return err
}

// isOutdated is the condition that a staged row is older than the stored one.
func (l *loader) isOutdated(t *table) string {
	stored, staged := t.storedAt(t.position(t.Newest)), t.stagedAt(t.position(t.Newest))
	newer := fmt.Sprintf("(%s > %s OR %s IS NOT NULL AND %s IS NULL AND s.removes = 0)",
		l.Backend.Ordered(stored.SQL, stored.Type), l.Backend.Ordered(staged.SQL, staged.Type), stored.SQL, staged.SQL)
	if t.KeepAbsent {
		newer += " AND s.anew = 0"
	}
	return exists(t.name, "t", All(append(t.present(), l.findsStored(t, t.key), newer)))
}

// removeDeleted removes the keys to Delete, and unstages them.
func (l *loader) removeDeleted(ctx context.Context, t *table) error {
	if !t.stage.deletes {
		return nil
	}
	deleted := l.Backend.Among(t.stored(t.key), keys(t.staged(t.key), t.stage.name+" AS s WHERE s.removes = 1"))
	if err := l.discard(ctx, t, deleted); err != nil {
		return err
	}
	return l.dropDeletions(ctx, t)
}

// removeFormerChildren removes those stored children of the staged parents that
// no staged row meets in positions and in all of more. An embedded database lists
// the rows of a DELETE in decant's own memory, so it gets one range of parents at a time.
func (l *loader) removeFormerChildren(ctx context.Context, t *table, positions []int, more ...string) error {
	isStaged, err := l.isStaged(ctx, t, positions, more...)
	if err != nil {
		return err
	}
	clauses := []string{""}
	marks := slices.Sorted(slices.Values(t.parent.stage.marks))
	if l.OneWriter && len(marks) > 0 {
		clauses[0] = fmt.Sprintf(" WHERE s.seq >= %d", marks[len(marks)-1])
		from := int64(math.MinInt64)
		for _, mark := range marks {
			clauses, from = append(clauses, fmt.Sprintf(" WHERE s.seq >= %d AND s.seq < %d", from, mark)), mark
		}
	}
	for _, clause := range clauses {
		if err := l.remove(ctx, t, l.underParents(t, clause)+" AND NOT "+isStaged); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) dropDeletions(ctx context.Context, t *table) (err error) {
	if t.stage.deletes {
		_, err = l.unstage(ctx, t, "s.removes = 1")
	}
	return err
}

// underParents is the condition that a stored child belongs to one of the
// staged parents that clause leaves.
func (l *loader) underParents(t *table, clause string) string {
	return l.Backend.Among(t.stored(t.parentKey), keys(t.parent.staged(t.parent.key), t.withLists()+" AS s"+clause))
}

// underStored is the condition that a stored child belongs to a stored parent for which where holds.
func (l *loader) underStored(t *table, where string) string {
	return l.Backend.Among(t.stored(t.parentKey), keys(t.parent.stored(t.parent.key), t.parent.name+" AS t WHERE "+where))
}

func (l *loader) update(ctx context.Context, t *table) error {
	if len(t.compared) == 0 {
		return nil
	}
	if err := l.noteReturns(ctx, t); err != nil {
		return err
	}
	outsideKey := slices.DeleteFunc(slices.Clone(t.all), func(position int) bool { return slices.Contains(t.key, position) })
	return l.updateWhere(ctx, t, &t.counts.Updated, t.assignments(outsideKey), l.findsStored(t, t.key)+" AND "+l.differs(t, t.compared))
}

// refusedUpdate is the error of an UPDATE that the login may not make.
type refusedUpdate struct{ error }

func (e refusedUpdate) Unwrap() error { return e.error }

func (l *loader) updateWhere(ctx context.Context, t *table, count *int64, assignments, where string) error {
	markRefusal := func(err error) error {
		if l.Backend.Classify(err) == NotPermitted {
			return refusedUpdate{err}
		}
		return err
	}
	return explaining(ctx, markRefusal, func(ctx context.Context) error {
		return l.change(ctx, count, fmt.Sprintf(l.Update, t.name, assignments, t.stage.name, where))
	})
}

// assignments gives the columns at positions their staged values.
func (t *table) assignments(positions []int) string {
	return Join(positions, func(i int) string { return t.quote(t.Table.Columns[i].Name) + " = s." + stagedName(i) })
}

func (l *loader) insertMissing(ctx context.Context, t *table) error {
	return l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", l.findsStored(t, t.key)))
}

func (l *loader) insert(ctx context.Context, t *table, clause string) error {
	if t.published == 0 {
		return nil
	}
	return l.change(ctx, &t.counts.Inserted, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s AS s%s",
		t.name, l.QuoteColumns(t.Table.Columns), list(t.staged(t.all)), t.stage.name, clause))
}
