package sqlrun

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file measures for a Guard. The statements' own counts say what a load did
// to a table, or to its only partition. Stored rows are counted when the Guard
// asks, and where those counts cannot be told apart by partition.

// byPartition is a number for each of a family's Partitions.
type byPartition []int64

// needsCensus reports whether t's counts fail to say what became of each partition.
func (t *table) needsCensus() bool {
	root := t.root()
	// A key that comes from another partition is updated, yet makes this one grow.
	keysCanMove := slices.ContainsFunc(root.Partition, func(name string) bool { return !slices.Contains(root.Table.Key, name) })
	return t.Guard != nil && t.Guard.EachPartition && (len(root.Partitions) > 1 || root.Mode == providers.Replace || keysCanMove)
}

// rewrites reports whether rows that come again may be deleted and inserted.
func (t *table) rewrites() bool { return !t.keyed() || t.root().strategy.rewrites }

// numberPartitions stages root's Partitions with their places, if a Guard of its family asks about each.
func (l *loader) numberPartitions(ctx context.Context, root *table) (err error) {
	asks := func(t *table) bool { return t.Guard != nil && t.Guard.EachPartition }
	if root.numbered != "" || !slices.ContainsFunc(root.family(), asks) {
		return nil
	}
	rows := make([]providers.Row, len(root.Partitions))
	for i, values := range root.Partitions {
		rows[i].Values = append(slices.Clip(values), schema.Value{Int: int64(i), Valid: true})
	}
	positions := root.positions(root.Partition)
	stage := root.stageOf(positions)
	stage.Columns = append(stage.Columns, schema.Column{Name: Sequence, Type: schema.Type{Kind: schema.BigInt}})
	stage.Joined = each.Map(positions, stagedName)
	root.numbered, err = l.fillStage(ctx, stage, func(yield func([]providers.Row, error) bool) { yield(rows, nil) })
	return err
}

// countBefore runs in the transaction, before anything is published.
func (l *loader) countBefore(ctx context.Context) error {
	return forEach(ctx, l.tables, func(ctx context.Context, t *table) error {
		if !t.needsCensus() {
			return nil
		}
		t.before, t.removed = make(byPartition, len(t.root().Partitions)), make(byPartition, len(t.root().Partitions))
		return l.countByPartition(ctx, t, t.before)
	})
}

// noteRemoval must come before a statement that deletes or marks the stored rows for which where holds.
func (l *loader) noteRemoval(ctx context.Context, t *table, where string) error {
	if !t.needsCensus() || t.rewrites() || where == "" {
		return nil
	}
	return l.countByPartition(ctx, t, t.removed, "("+where+")")
}

// noteReturns must come before the update that clears marks. It counts those rows as updated, yet they make the table grow.
func (l *loader) noteReturns(ctx context.Context, t *table) error {
	if t.Guard == nil || t.Mark == "" {
		return nil
	}
	isStaged := l.Backend.Among(t.stored(t.key), keys(t.staged(t.key), t.stage.name+" AS s"))
	if t.listed != nil { // most rows are staged and few are marked, so it pays to start from the marks
		isStaged = exists(t.stage.name, "s", l.findsStaged(t, t.key))
	}
	return l.lookUp(ctx, &t.returned, fmt.Sprintf("SELECT %s(*) FROM %s AS t WHERE t.%s IS NOT NULL AND %s", l.Count, t.name, t.quote(t.Mark), isStaged))
}

// countByPartition queues a query that adds t's rows that meet conditions to counts.
func (l *loader) countByPartition(ctx context.Context, t *table, counts byPartition, conditions ...string) error {
	var partition, rows int64
	query := fmt.Sprintf("SELECT s.%[1]s, %[2]s(*) FROM %[3]s GROUP BY s.%[1]s", Sequence, l.Count, l.inPartitionsOf(t, conditions...))
	return l.enqueue(ctx, &Statement{SQL: query, Targets: []any{&partition, &rows}, Visit: func() { counts[partition] += rows }})
}

// inPartitionsOf is what follows FROM for t's rows, each joined to its partition s.
func (l *loader) inPartitionsOf(t *table, conditions ...string) string {
	from, alias := t.name+" AS t", "t"
	conditions = append(conditions, t.present()...)
	columns := func(of *table, alias string, positions []int) []Operand {
		return each.Map(positions, func(i int) Operand { return of.storedAs(alias, i) })
	}
	for ; t.parent != nil; t = t.parent {
		above := "a" + strconv.Itoa(t.parent.number)
		from += ", " + t.parent.name + " AS " + above
		conditions = append(conditions, l.match(columns(t, alias, t.parentKey), columns(t.parent, above, t.parent.key)))
		alias = above
	}
	hasNull := slices.Contains(slices.Concat(t.Partitions...), schema.Value{})
	for _, position := range t.positions(t.Partition) {
		stored, given := t.storedAs(alias, position), t.stagedAt(position).SQL
		match := l.Backend.Match(stored, given)
		if hasNull {
			match = fmt.Sprintf("(%s OR %s IS NULL AND %s IS NULL)", match, stored.SQL, given)
		}
		conditions = append(conditions, match)
	}
	return t.numbered + " AS s, " + from + " WHERE " + All(conditions)
}

// present gives the condition, if one is needed, that a stored row is not marked as deleted.
func (t *table) present() []string {
	if t.Mark == "" {
		return nil
	}
	return []string{"t." + t.quote(t.Mark) + " IS NULL"}
}

// guard asks each table's Guard, so that one error names all that have tripped.
func (l *loader) guard(ctx context.Context) error {
	var tripped []error
	for _, t := range l.tables {
		if t.Guard == nil {
			continue
		}
		whole, partitions, err := l.effects(ctx, t)
		if err != nil {
			return t.failed(err)
		}
		err = t.Guard.Judge(whole, partitions)
		if _, isDatabases := errors.AsType[tableError](err); isDatabases {
			return err
		}
		tripped = append(tripped, err)
	}
	return errors.Join(tripped...)
}

func (l *loader) effects(ctx context.Context, t *table) (whole providers.Effect, partitions []providers.Effect, err error) {
	after := make(byPartition, len(t.before))
	if t.needsCensus() {
		err = l.countByPartition(ctx, t, after)
	}
	if err == nil {
		err = l.flush(ctx)
	}
	from := t.name + " AS t"
	if t.Mark != "" {
		from += " WHERE " + All(t.present())
	}
	removed := t.counts.Deleted + t.counts.Marked
	whole = providers.Effect{Removed: removed, Rewritten: t.rewrites(), Growth: t.counts.Inserted + t.returned - removed, Left: l.counter(ctx, t, from)}
	if t.Guard.EachPartition && !t.needsCensus() {
		only := whole
		only.Left = l.counter(ctx, t, l.inPartitionsOf(t))
		return whole, []providers.Effect{only}, err
	}
	for i, left := range after {
		effect := providers.Effect{Removed: t.removed[i], Rewritten: t.rewrites(), Growth: left - t.before[i]}
		if effect.Rewritten {
			effect.Removed = t.before[i]
		}
		effect.Left = func(int64) (int64, error) { return left, nil }
		partitions = append(partitions, effect)
	}
	return whole, partitions, err
}

// counter reads no more rows than it must, so a small removal from a large table stays cheap.
func (l *loader) counter(ctx context.Context, t *table, from string) func(enough int64) (int64, error) {
	return func(enough int64) (int64, error) {
		query := "SELECT 1 AS one FROM " + from
		if enough < math.MaxInt32 {
			query = l.First(int(enough), "1 AS one FROM "+from)
		}
		rows, err := l.number(ctx, fmt.Sprintf("SELECT %s(*) FROM (%s) AS counted", l.Count, query))
		if err != nil {
			return 0, t.failed(err)
		}
		return rows, nil
	}
}
