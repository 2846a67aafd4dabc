package sqlrun

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// settleKeyless makes each staged parent's stored children the same multiset
// as its staged ones.
func (l *loader) settleKeyless(ctx context.Context, t *table) error {
	if !t.stage.siblings.irregular {
		if settled, err := l.settleAsSets(ctx, t); err != nil || settled {
			return err
		}
	}
	// Rows without a key cannot be told from their twins, so a parent whose
	// children differ in any way gets them all anew.
	if err := l.remove(ctx, t, l.underParents(t, " WHERE s.seq IN ("+l.changedParents(t)+")")); err != nil {
		return err
	}
	if err := l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", l.findsStored(t, t.parentKey))); err != nil {
		return err
	}
	return l.then(ctx, func() error {
		twice := max(0, t.counts.Inserted-t.published)
		t.counts.Inserted, t.counts.Deleted = t.counts.Inserted-twice, t.counts.Deleted-twice
		return nil
	})
}

// settleAsSets removes the stored rows that are not staged, and adds the staged
// rows that are not stored. That settles it, unless stored rows have twins.
func (l *loader) settleAsSets(ctx context.Context, t *table) (bool, error) {
	theirs, same := l.underParents(t, ""), l.same(t, t.compared)
	missing := " WHERE NOT " + exists(t.name, "t", All(append([]string{l.findsStored(t, t.parentKey)}, same...)))
	found, err := l.findOverlap(ctx, t)
	if err != nil {
		return false, err
	}
	if found.disjoint {
		if err := l.remove(ctx, t, theirs); err != nil {
			return false, err
		}
		return true, l.insert(ctx, t, "")
	}
	stored, unchanged, err := l.countStored(ctx, t, theirs, missing)
	if err != nil || unchanged {
		return unchanged, err
	}
	deletedBefore := t.counts.Deleted
	if stored > found.matched {
		if err := l.removeFormerChildren(ctx, t, t.parentKey, same...); err != nil {
			return false, err
		}
	}
	if err := l.flush(ctx); err != nil {
		return false, err
	}
	stored -= t.counts.Deleted - deletedBefore
	if stored == 0 {
		missing = ""
	}
	if err := l.insert(ctx, t, missing); err != nil {
		return false, err
	}
	err = l.flush(ctx)
	return stored+t.counts.Inserted == t.published, err
}

// countStored counts the stored rows that are theirs. Where no parent has changed,
// one comparison can prove that no child has: as many are stored as staged, and none is missing.
func (l *loader) countStored(ctx context.Context, t *table, theirs, missing string) (stored int64, unchanged bool, err error) {
	provable := t.parent.counts.Inserted+t.parent.counts.Updated == 0
	proveBy := func(rows int64) {
		if err != nil || !provable || rows != t.published {
			return
		}
		var lacking int64
		lacking, err = l.count(ctx, t.stage.name+" AS s"+missing)
		provable, unchanged = false, lacking == 0
	}
	// Many sources send everything each time, and a whole table is counted without a join.
	if provable && t.published >= manyRows {
		stored, err = l.count(ctx, "("+l.First(int(t.published)+1, "1 AS n FROM "+t.name)+") AS some_rows")
		proveBy(stored)
	}
	if err == nil && !unchanged {
		stored, err = l.count(ctx, t.name+" AS t WHERE "+theirs)
		proveBy(stored)
	}
	return stored, unchanged, err
}

// overlap is how the staged children meet the stored ones. The zero value says nothing.
type overlap struct {
	matched  int64 // the stored rows that are staged
	disjoint bool  // none is, though some of their parents have stored rows
}

// findOverlap asks only where every parent has changed. Often all their children have then,
// or none, and a server's join tells so in less time than its DELETE takes to compare them.
func (l *loader) findOverlap(ctx context.Context, t *table) (found overlap, err error) {
	if l.OneWriter || t.published < manyRows || t.parent.counts.Updated == 0 || t.parent.counts.Unchanged > 0 {
		return found, nil
	}
	if err := l.indexStage(ctx, t, t.parentKey); err != nil {
		return found, err
	}
	pairs, byParent := t.name+" AS t JOIN "+t.stage.name+" AS s ON ", l.findsStored(t, t.parentKey)
	found.matched, err = l.count(ctx, pairs+All(append([]string{byParent}, l.same(t, t.compared)...)))
	if err == nil && found.matched == 0 {
		found.disjoint, err = l.finds(ctx, pairs+byParent) // even a DELETE of nothing needs the permission
	}
	return found, err
}

// changedParents is a query for the staged parents that have some child more
// or less often staged than stored.
func (l *loader) changedParents(t *table) string {
	staged, stored := exact(l.Backend, t.staged(t.compared)), exact(l.Backend, t.stored(t.compared))
	groups := []string{"parent_seq"}
	for i := range staged {
		groups = append(groups, "v"+strconv.Itoa(i))
		staged[i] += " AS " + groups[i+1]
	}
	return fmt.Sprintf("SELECT parent_seq FROM (SELECT %s FROM %s AS s UNION ALL SELECT %s FROM %s AS s JOIN %s AS t ON %s) AS both_sides GROUP BY %s HAVING SUM(n) <> 0",
		strings.Join(append(staged, "s.parent_seq", "1 AS n"), ", "), t.stage.name,
		strings.Join(append(stored, "s.seq", "-1"), ", "), t.parent.stage.name, t.name,
		l.match(t.stored(t.parentKey), t.parent.staged(t.parent.key)), strings.Join(groups, ", "))
}
