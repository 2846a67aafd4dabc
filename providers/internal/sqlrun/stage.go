package sqlrun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// The staging columns beside c0..cn and Sequence.
const (
	parentColumn = "parent_seq"
	deleteColumn = "removes"
)

// ownColumns is how many of those a staging table can have.
const ownColumns = 3

const rowsPerRange = 50_000

// staged is a table's rows in the database, and what was seen of them on the way.
type staged struct {
	name     string // empty for rows that are sifted
	rows     int64
	repeats  int64   // the rows of a root that lost to another of their key
	deletes  bool    // some row is to Delete
	marks    []int64 // IDs that divide the rows, and their children, into ranges
	compares bool    // the rows will be compared with stored ones
	siblings siblings
	order    keyOrder
	partial  partial // with KeepAbsent
}

// stageFamily stages the rows of a family that is not copied, and leaves one for each key of root.
func (l *loader) stageFamily(ctx context.Context, root *table) error {
	if root.direct {
		return nil
	}
	first := root.stage == nil
	err := forEach(ctx, root.family(), inOrder(l.chooseSifting, l.stageRows))
	if err == nil && first && !root.KeepAbsent { // completeRows needs them all
		root.stage.repeats, err = l.dropRepeats(ctx, root, root.stage.rows)
	}
	return err
}

func (t *table) stageOf(positions []int) Stage {
	var stage Stage
	for _, position := range positions {
		column := t.Table.Columns[position]
		stage.Titles = append(stage.Titles, column.Name)
		stage.Columns = append(stage.Columns, schema.Column{Name: stagedName(position), Type: column.Type, Collation: t.collation(position)})
	}
	return stage
}

func (l *loader) stagePartitions(ctx context.Context, root *table) (err error) {
	if !root.strategy.replaces || len(root.Partition) == 0 || root.partitions != "" {
		return nil
	}
	root.partitions, err = l.stageColumns(ctx, root, root.positions(root.Partition), batchOf(root.Partitions...))
	return err
}

// stageColumns stages rows that have only t's columns at positions.
func (l *loader) stageColumns(ctx context.Context, t *table, positions []int, rows Batches) (string, error) {
	stage := t.stageOf(positions)
	stage.Joined = each.Map(positions, stagedName)
	return l.fillStage(ctx, stage, rows)
}

func batchOf(rows ...[]schema.Value) Batches {
	batch := each.Map(rows, func(values []schema.Value) providers.Row { return providers.Row{Values: values} })
	return func(yield func([]providers.Row, error) bool) { yield(batch, nil) }
}

func (l *loader) stageRows(ctx context.Context, t *table) (err error) {
	if t.stage != nil {
		return nil
	}
	stage := t.stageOf(t.all)
	add := func(name string, kind schema.Kind) {
		stage.Columns = append(stage.Columns, schema.Column{Name: name, Type: schema.Type{Kind: kind}})
		stage.Joined = append(stage.Joined, name)
	}
	if t.sequenced() {
		add(Sequence, schema.BigInt)
	}
	if t.keyed() {
		add(deleteColumn, schema.TinyInt)
	}
	if t.parent != nil {
		add(parentColumn, schema.BigInt)
	}
	keys := slices.Concat(t.key, t.parentKey)
	slices.Sort(keys)
	stage.Joined = append(stage.Joined, each.Map(slices.Compact(keys), stagedName)...)
	t.stage = &staged{compares: !t.root().strategy.blind}
	if t.KeepAbsent {
		stage.Columns = append(stage.Columns, t.partialColumns()...)
	}
	t.stage.name, err = l.fillStage(ctx, stage, t.widen(l.Rows.Of(t.number)))
	return err
}

// sequenced reports whether the order of t's rows matters.
func (t *table) sequenced() bool { return t.keyed() || t.parent == nil }

// widen adds the values of the staging table's own columns.
func (t *table) widen(batches Batches) Batches {
	return func(yield func([]providers.Row, error) bool) {
		var wide []providers.Row
		var values []schema.Value
		for rows, err := range batches {
			wide, values = wide[:0], slices.Grow(values[:0], len(rows)*(len(t.all)+ownColumns))
			for _, row := range rows {
				if row.Delete && !t.keyed() {
					continue
				}
				t.stage.rows++
				if t.stage.rows%rowsPerRange == 0 {
					t.mark(row)
				}
				start := len(values)
				values = t.appendStaged(values, row)
				wide = append(wide, providers.Row{Values: values[start:]})
			}
			if !yield(wide, err) {
				return
			}
		}
	}
}

func (t *table) mark(row providers.Row) {
	t.stage.marks = append(t.stage.marks, row.ID)
	if t.parent != nil {
		t.parent.stage.marks = append(t.parent.stage.marks, row.Parent)
	}
}

func (t *table) appendStaged(values []schema.Value, row providers.Row) []schema.Value {
	values = append(values, row.Values...)
	if t.sequenced() {
		values = append(values, schema.Value{Int: row.ID, Valid: true})
	} else if t.stage.compares {
		t.stage.siblings.add(t, row)
	}
	if t.keyed() {
		t.stage.order.add(t, row)
		t.stage.deletes = t.stage.deletes || row.Delete
		values = append(values, flagValue(row.Delete))
	}
	if t.parent != nil {
		values = append(values, schema.Value{Int: row.Parent, Valid: true})
	}
	if t.KeepAbsent {
		values = t.appendPartial(values, row)
	}
	return values
}

// isStaged is the condition that a staged row, sought by positions, meets a
// stored row and all of more.
func (l *loader) isStaged(ctx context.Context, t *table, positions []int, more ...string) (string, error) {
	conditions := append([]string{l.findsStaged(t, positions)}, more...)
	return exists(t.stage.name, "s", All(conditions)), l.indexStage(ctx, t, positions)
}

// indexStage prepares for seeking t's staged rows by positions.
func (l *loader) indexStage(ctx context.Context, t *table, positions []int) error {
	return l.index(ctx, t.stage.name, positions)
}

func (l *loader) index(ctx context.Context, stage string, positions []int) error {
	if embedded, ok := l.session.(Embedded); ok {
		return embedded.Index(ctx, stage, each.Map(positions, stagedName))
	}
	return l.indexIfLarge(ctx, stage, positions)
}

// dropRepeats leaves one staged row of each key, and returns how many it removed.
func (l *loader) dropRepeats(ctx context.Context, t *table, rows int64) (int64, error) {
	if !t.keyed() || rows < 2 || t.stage.order.distinct() {
		return 0, nil
	}
	from, key := t.stage.name+" AS s", strings.Join(exact(l.Backend, t.staged(t.key)), ", ")
	if repeats, err := l.finds(ctx, from+" GROUP BY "+key+" HAVING COUNT(*) > 1"); err != nil || !repeats {
		return 0, err
	}
	var dropped int64
	drop := func(window, loses string) error {
		n, err := l.exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE seq IN (SELECT seq FROM (SELECT s.seq, %s AS n FROM %s) AS ranked WHERE %s)",
			t.stage.name, window, from, loses))
		dropped += n
		return err
	}
	order := "s.seq DESC"
	if t.Newest != "" {
		newest := t.stagedAt(t.position(t.Newest))
		order = fmt.Sprintf("CASE WHEN %s IS NULL THEN 1 ELSE 0 END, %s DESC, %s", newest.SQL, l.Backend.Ordered(newest.SQL, newest.Type), order)
		if t.stage.deletes {
			// A deletion that carries no time undoes all that came before it.
			lastUndated := fmt.Sprintf("MAX(CASE WHEN s.removes = 1 AND %s IS NULL THEN s.seq END) OVER (PARTITION BY %s)", newest.SQL, key)
			if err := drop(lastUndated, "seq < n"); err != nil {
				return 0, err
			}
		}
	}
	err := drop(fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s)", key, order), "n > 1")
	return dropped, err
}
