package sqlrun

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// manyRows is where it pays to ask whether a table is empty before comparing with it.
const manyRows = 1000

// change runs a statement and adds the rows that it changed to count.
func (l *loader) change(ctx context.Context, count *int64, statement string) error {
	n, err := l.exec(ctx, statement)
	*count += n
	return err
}

// unstage removes staged rows that are not to be published, and says how many.
func (l *loader) unstage(ctx context.Context, t *table, where string) (int64, error) {
	n, err := l.exec(ctx, l.Backend.Delete(t.stage.name, "s", where))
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
	if where == "" {
		// Unlike TRUNCATE, this fires triggers, respects foreign keys and needs no right to alter.
		return l.change(ctx, &t.counts.Deleted, "DELETE FROM "+t.name)
	}
	return l.change(ctx, &t.counts.Deleted, l.Backend.Delete(t.name, "t", where))
}

// clear removes what a Replace replaces.
func (l *loader) clear(ctx context.Context, root *table) error {
	if root.replacedWhole() {
		return l.remove(ctx, root, "")
	}
	return l.remove(ctx, root, l.inPartitions(root))
}

// inPartitions is the condition that a stored row lies in one of the Partitions.
func (l *loader) inPartitions(root *table) string {
	positions := root.positions(root.Partition)
	if slices.Contains(slices.Concat(root.Partitions...), schema.Value{}) {
		// NULL has to match NULL, for which no index is of use.
		return exists(root.partitions, "s", All(l.same(root, positions)))
	}
	return l.Backend.Among(l.stored(root, positions), keys(root.staged(positions), root.partitions+" AS s"))
}

// publish brings a table in line with its staged rows. It leaves in the
// staging table exactly the rows whose children are to be written.
func (l *loader) publish(ctx context.Context, t *table) error {
	if t.root().InPlace {
		return l.publishInPlace(ctx, t)
	}
	t.published = t.stage.rows - t.stage.repeats
	if t.parent != nil {
		if t.parent.published == 0 {
			t.published = 0
			return nil
		}
		if err := l.dropOrphans(ctx, t); err != nil {
			return err
		}
	} else if t.published == 0 {
		return nil
	}
	if t.parent == nil && !t.keyed() {
		return l.insert(ctx, t, " ORDER BY s.seq")
	}
	vacant := t.replacedWhole()
	if !vacant && t.published >= manyRows {
		stored, err := l.finds(ctx, t.name)
		if err != nil {
			return err
		}
		vacant = !stored
	}
	err := l.settle(ctx, t, vacant)
	t.counts.Unchanged += max(0, t.published-t.counts.Inserted-t.counts.Updated)
	return err
}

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

func (l *loader) settle(ctx context.Context, t *table, vacant bool) error {
	switch {
	case vacant:
		if err := l.dropDeletions(ctx, t); err != nil {
			return err
		}
		return l.insert(ctx, t, "")
	case !t.keyed():
		return l.settleKeyless(ctx, t)
	}
	if err := l.dropOutdated(ctx, t); err != nil {
		return err
	}
	if err := l.removeGone(ctx, t); err != nil || t.published == 0 {
		return err
	}
	byKey := l.match(l.stored(t, t.key), t.staged(t.key))
	switch {
	case t.parent != nil || t.Mode != providers.Append:
		if err := l.update(ctx, t, byKey); err != nil || t.live.UniqueKey && t.counts.Updated == t.published {
			return err
		}
	case len(t.children) > 0:
		// The children of a stored parent stay as they are.
		kept, err := l.unstage(ctx, t, exists(t.name, "t", byKey))
		if t.counts.Unchanged += kept; err != nil {
			return err
		}
	}
	return l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", byKey))
}

// dropOutdated lets a stored row win over an older one. A child has no such
// say: it becomes what its winning parent's record holds.
func (l *loader) dropOutdated(ctx context.Context, t *table) error {
	if t.Newest == "" || t.parent != nil {
		return nil
	}
	position := t.positions([]string{t.Newest})
	stored, staged := l.stored(t, position)[0], t.staged(position)[0]
	newer := fmt.Sprintf("(%s > %s OR %s IS NOT NULL AND %s IS NULL AND s.removes = 0)",
		l.Backend.Ordered(stored.SQL, stored.Type), l.Backend.Ordered(staged.SQL, staged.Type), stored.SQL, staged.SQL)
	outdated, err := l.unstage(ctx, t, exists(t.name, "t", l.match(l.stored(t, t.key), t.staged(t.key))+" AND "+newer))
	t.counts.Unchanged += outdated
	return err
}

// removeGone removes the keys to Delete, and the children that their parents no longer have.
func (l *loader) removeGone(ctx context.Context, t *table) error {
	stored, staged := l.stored(t, t.key), t.staged(t.key)
	if t.stage.deletes {
		if err := l.remove(ctx, t, l.Backend.Among(stored, keys(staged, t.stage.name+" AS s WHERE s.removes = 1"))); err != nil {
			return err
		}
	}
	if err := l.dropDeletions(ctx, t); err != nil || t.parent == nil {
		return err
	}
	gone, err := l.unstaged(ctx, t, t.key)
	if err != nil {
		return err
	}
	return l.removeChildren(ctx, t, gone)
}

// removeChildren removes those stored children of the staged parents for which
// where holds. An embedded database lists the rows of a DELETE in decant's own
// memory, so it gets one range of parents at a time.
func (l *loader) removeChildren(ctx context.Context, t *table, where string) error {
	clauses := []string{""}
	if marks := slices.Sorted(slices.Values(t.parent.stage.marks)); l.OneWriter && len(marks) > 0 {
		clauses[0] = fmt.Sprintf(" WHERE s.seq >= %d", marks[len(marks)-1])
		from := int64(math.MinInt64)
		for _, mark := range marks {
			clauses, from = append(clauses, fmt.Sprintf(" WHERE s.seq >= %d AND s.seq < %d", from, mark)), mark
		}
	}
	for _, clause := range clauses {
		if err := l.remove(ctx, t, l.underParents(t, clause)+" AND "+where); err != nil {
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
	return l.Backend.Among(l.stored(t, t.parentKey), keys(t.parent.staged(t.parent.key), t.parent.stage.name+" AS s"+clause))
}

// underStored is the condition that a stored child belongs to a stored parent for which where holds.
func (l *loader) underStored(t *table, where string) string {
	return l.Backend.Among(l.stored(t, t.parentKey), keys(l.stored(t.parent, t.parent.key), t.parent.name+" AS t WHERE "+where))
}

func (l *loader) update(ctx context.Context, t *table, byKey string) error {
	if len(t.compared) == 0 {
		return nil
	}
	outsideKey := slices.DeleteFunc(slices.Clone(t.all), func(position int) bool { return slices.Contains(t.key, position) })
	statement := l.Backend.Update(t.name, l.assignments(t, outsideKey), t.stage.name, byKey+" AND "+l.differs(t, t.compared))
	return l.change(ctx, &t.counts.Updated, statement)
}

// assignments gives the columns at positions their staged values.
func (l *loader) assignments(t *table, positions []int) string {
	parts := make([]string, len(positions))
	for i, position := range positions {
		parts[i] = l.Quote(t.Table.Columns[position].Name) + " = s." + stagedName(position)
	}
	return strings.Join(parts, ", ")
}

func (l *loader) insert(ctx context.Context, t *table, clause string) error {
	if t.published == 0 {
		return nil
	}
	return l.change(ctx, &t.counts.Inserted, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s AS s%s",
		t.name, l.QuoteColumns(t.Table.Columns), list(t.staged(t.all)), t.stage.name, clause))
}
