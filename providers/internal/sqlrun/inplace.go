package sqlrun

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/providers/schema"
)

// This file has the Replace that is InPlace: a merge in which stored values
// have no say, and which also removes the rows that are not staged.

// publishInPlace is called for each table of a family, after its parent.
func (l *loader) publishInPlace(ctx context.Context, t *table) error {
	root := t.root()
	family := root.family()
	if t == root {
		if err := l.dropLosers(ctx, family); err != nil {
			return err
		}
		// Before anything is written, since a new row may take the unique value of one that is gone.
		early, loaded := family, l.written
		switch {
		case l.fallbacks[root.number].approach == removeFirst:
			loaded = slices.Concat(loaded, family)
		case root.refersToItself():
			early = family[1:]
		}
		if err := l.keepingLoadedRows(ctx, root, loaded, func() error { return l.removeUnstaged(ctx, early) }); err != nil {
			return err
		}
	}
	if err := l.writeInPlace(ctx, t); err != nil {
		return err
	}
	t.counts.Unchanged += max(0, t.published-t.counts.Inserted-t.counts.Updated)
	someWaited := root.refersToItself() || slices.ContainsFunc(family, (*table).changesParents)
	if someWaited && t == family[len(family)-1] {
		return l.keepingLoadedRows(ctx, root, slices.Concat(l.written, family), func() error { return l.removeUnstaged(ctx, family) })
	}
	return nil
}

// dropLosers leaves in the staging tables just the rows that the tables are to hold.
func (l *loader) dropLosers(ctx context.Context, family []*table) error {
	for _, t := range family {
		t.published = t.stage.rows - t.stage.repeats
		if t.parent != nil {
			if err := l.dropOrphans(ctx, t); err != nil {
				return err
			}
		}
		if err := l.dropDeletions(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// removeUnstaged removes what is gone, children first.
func (l *loader) removeUnstaged(ctx context.Context, family []*table) error {
	for _, t := range slices.Backward(family) {
		conditions, err := l.gone(ctx, t)
		if err != nil {
			return err
		}
		childless := ""
		for _, child := range t.children {
			if t.waitsFor(child) {
				childless += " AND NOT " + l.hasChild(t, child)
			}
		}
		for _, where := range conditions {
			if err := l.change(ctx, &t.counts.Deleted, l.Backend.Delete(t.name, "t", where+childless)); err != nil {
				return err
			}
		}
	}
	return nil
}

// gone gives conditions, one of which holds for each stored row that is replaced
// and has no staged row in its place. Joined by OR, they could not be planned as
// joins. Of a child without a key they ask only whether the parent is gone.
func (l *loader) gone(ctx context.Context, t *table) ([]string, error) {
	owner, key := t, t.key
	if !t.keyed() {
		owner, key = t.parent, t.parentKey
	}
	if err := l.indexStage(ctx, owner, owner.key); err != nil {
		return nil, err
	}
	unstaged := "NOT " + exists(owner.stage.name, "s", l.match(owner.staged(owner.key), l.stored(t, key)))
	if len(t.root().Partition) == 0 {
		return []string{unstaged}, nil
	}
	if t.parent == nil {
		return []string{l.inPartitions(t) + " AND " + unstaged}, nil
	}
	parentGone, err := l.gone(ctx, t.parent)
	conditions := []string{l.underParents(t, "") + " AND " + unstaged}
	for _, where := range parentGone {
		conditions = append(conditions, l.underStored(t, where)+" AND "+unstaged)
	}
	return conditions, err
}

// changesParents reports whether a row can keep its key and have another parent.
func (t *table) changesParents() bool {
	return t.keyed() && slices.ContainsFunc(t.parentKey, func(position int) bool { return !slices.Contains(t.key, position) })
}

// waitsFor reports whether a row of t that is gone stays until its rows in child
// have moved, so that a foreign key between the two does not take them along.
// It cannot wait if its successor may need its place in a unique index.
func (t *table) waitsFor(child *table) bool {
	hasUnique := slices.ContainsFunc(t.Table.Indexes, func(index schema.Index) bool { return index.Unique })
	return !hasUnique && slices.ContainsFunc(child.family(), (*table).changesParents)
}

func (l *loader) hasChild(t, child *table) string {
	return exists(child.name, "c", l.match(l.storedAs("c", child, child.parentKey), l.stored(t, t.key)))
}

func (l *loader) writeInPlace(ctx context.Context, t *table) error {
	if !t.keyed() {
		return l.writeKeylessInPlace(ctx, t)
	}
	if t.published == 0 {
		return nil
	}
	byKey := l.match(l.stored(t, t.key), t.staged(t.key))
	changed, err := l.anyDiffers(ctx, t, byKey, t.compared)
	if err != nil {
		return err
	}
	update := nothing
	if changed {
		if err := l.parkTradedValues(ctx, t, byKey); err != nil {
			return l.refusedUpdate(err)
		}
		update = func() error { return l.refusedUpdate(l.update(ctx, t, byKey)) }
	}
	insert := func() error { return l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", byKey)) }
	first, second := update, insert
	if t.refersToItself() {
		first, second = insert, update
	}
	if err := first(); err != nil {
		return err
	}
	if err := second(); err != nil {
		return err
	}
	return l.restamp(ctx, t, byKey)
}

func (l *loader) writeKeylessInPlace(ctx context.Context, t *table) error {
	if t.parent.published == 0 {
		return nil
	}
	if t.stage.siblings.irregular {
		// They are too many, or too alike, to pair off for restamp.
		t.compared = slices.Concat(t.compared, t.positions(t.Incidental))
		return l.settleKeyless(ctx, t)
	}
	if err := l.settleKeyless(ctx, t); err != nil {
		return err
	}
	byParent := l.match(l.stored(t, t.parentKey), t.staged(t.parentKey))
	return l.restamp(ctx, t, All(append([]string{byParent}, l.same(t, t.compared)...)))
}

// restamp gives the unchanged rows this run's incidental values, as any Replace does.
func (l *loader) restamp(ctx context.Context, t *table, matches string) error {
	stamps := t.positions(t.Incidental)
	stale, err := l.anyDiffers(ctx, t, matches, stamps)
	if err != nil || !stale {
		return err
	}
	_, err = l.exec(ctx, l.Backend.Update(t.name, l.assignments(t, stamps), t.stage.name, matches+" AND "+l.differs(t, stamps)))
	return l.refusedUpdate(err)
}

// anyDiffers reports whether an UPDATE of positions would change a row. Even
// one that changes none needs the permission.
func (l *loader) anyDiffers(ctx context.Context, t *table, matches string, positions []int) (bool, error) {
	if len(positions) == 0 {
		return false, nil
	}
	// COUNT makes the planner expect to read every row. For the first alone it may choose nested loops.
	n, err := l.count(ctx, t.stage.name+" AS s JOIN "+t.name+" AS t ON "+matches+" WHERE "+l.differs(t, positions))
	return n > 0, err
}

// refusedUpdate marks the error of an UPDATE for which the login lacks the permission.
func (l *loader) refusedUpdate(err error) error {
	if err != nil && l.Backend.Refusal(err) == NotPermitted {
		return fmt.Errorf("%w: %w", errNoUpdate, err)
	}
	return err
}

// parkTradedValues moves aside each unique value that passes from one stored row
// to another. Where an index is checked row by row, the update would fail on it.
func (l *loader) parkTradedValues(ctx context.Context, t *table, byKey string) error {
	parker, ok := l.Backend.(Parker)
	if !ok {
		return nil
	}
	for _, index := range t.Table.Indexes {
		if !index.Unique {
			continue
		}
		positions := t.positions(index.Columns)
		assignment := l.parking(parker, t, positions)
		if assignment == "" {
			continue
		}
		wanted := l.Backend.Among(l.stored(t, positions), keys(t.staged(positions), t.stage.name+" AS s"))
		where := All([]string{byKey, l.differs(t, positions), wanted})
		if _, err := l.exec(ctx, l.Backend.Update(t.name, assignment, t.stage.name, where)); err != nil {
			return err
		}
	}
	return nil
}

// parking assigns a spare value to the first of positions that can take one. It may be empty.
func (l *loader) parking(parker Parker, t *table, positions []int) string {
	for i, column := range l.stored(t, positions) {
		position := positions[i]
		if slices.Contains(t.key, position) || slices.Contains(t.parentKey, position) {
			continue
		}
		if spare := parker.Spare(column); spare != "" {
			return l.Quote(t.Table.Columns[position].Name) + " = " + spare
		}
	}
	return ""
}
