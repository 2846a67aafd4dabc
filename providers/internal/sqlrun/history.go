package sqlrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file keeps histories. It compares open versions with the stored rows,
// after they are published, and so need not know how they came to be as they
// are. In its statements the history is t, and the stored rows pose as a staging table, s.

// history is the table of another's versions. Its key and all are those of that
// table; its compared are the columns whose change makes a version.
type history struct {
	*table
	of       *table
	filling  []int
	from, to Operand
	fence    string // the Dialect's
	empty    bool   // it has no rows
	whole    bool   // every stored row is compared, not only the staged keys
}

func (l *loader) newHistory(ctx context.Context, t *table) (*history, error) {
	h := &history{of: t, fence: l.Fence, table: &table{name: l.QuoteTable(t.History.Table.Name), quote: l.Quote}}
	h.Table = t.History.Table
	h.key = h.positions(t.Table.Key)
	unversioned := slices.Concat(t.Table.Key, t.History.Ignore)
	for i, column := range h.Table.Columns {
		if column.Name == providers.ValidFrom || column.Name == providers.ValidTo {
			continue
		}
		h.all = append(h.all, i)
		if !slices.Contains(unversioned, column.Name) {
			h.compared = append(h.compared, i)
		}
		if slices.Contains(t.History.Filling, column.Name) {
			h.filling = append(h.filling, i)
		}
	}
	err := l.findLive(ctx, h.table)
	h.from, h.to = h.storedAt(h.position(providers.ValidFrom)), h.storedAt(h.position(providers.ValidTo))
	return h, err
}

// beginHistories comes before any row is written.
func (l *loader) beginHistories(ctx context.Context) error {
	l.committedAt = time.Time{}
	return forEach(ctx, l.tables, l.beginHistory)
}

// beginHistory finds out how much must be compared. An empty history starts from the stored rows.
func (l *loader) beginHistory(ctx context.Context, t *table) (err error) {
	if t.History == nil {
		return nil
	}
	t.history, err = l.newHistory(ctx, t)
	if err != nil {
		return err
	}
	h := t.history
	const hasRows, hasVersions = 1, 2
	const ifFilled = "CASE WHEN EXISTS (SELECT 1 FROM %s) THEN %d ELSE 0 END"
	found, err := l.number(ctx, fmt.Sprintf("SELECT "+ifFilled+" + "+ifFilled, t.name, hasRows, h.name, hasVersions))
	if err != nil {
		return h.failed(err)
	}
	h.empty = found&hasVersions == 0
	h.whole = t.History.Whole || t.root().strategy.replaces || t.root().direct || found&hasRows == 0
	if found != hasRows {
		return nil
	}
	return l.openVersions(ctx, h, "")
}

// recordHistories comes after the last row is written.
func (l *loader) recordHistories(ctx context.Context) error {
	return forEach(ctx, l.tables, func(ctx context.Context, t *table) error {
		if t.history == nil {
			return nil
		}
		return explaining(ctx, t.history.failed, func(ctx context.Context) error { return l.recordVersions(ctx, t.history) })
	})
}

func (l *loader) recordVersions(ctx context.Context, h *history) error {
	t, touched := h.of, ""
	if !h.whole {
		if err := l.flush(ctx); err != nil || t.counts.Inserted+t.counts.Updated == 0 {
			return err
		}
		touched = l.Backend.Among(t.stored(t.key), keys(t.staged(t.key), t.stage.name+" AS s"))
	}
	if !h.empty {
		if err := l.closeOutdated(ctx, h, touched); err != nil {
			return err
		}
	}
	return l.openVersions(ctx, h, touched)
}

// closeOutdated leaves open only the versions that agree with their rows, among those for which touched holds.
func (l *loader) closeOutdated(ctx context.Context, h *history, touched string) error {
	rows := h.rows(h.all, touched)
	if h.whole {
		key := h.staged(h.key)
		for i, position := range h.of.key {
			key[i].Collation = h.of.collation(position) // that of the index to seek by
		}
		hasRow := exists(h.rows(h.key, ""), "s", l.match(key, h.stored(h.key)))
		if err := l.closeVersions(ctx, h, "(SELECT 1 AS one)", h.to.SQL+" IS NULL AND NOT "+hasRow); err != nil {
			return err
		}
	}
	if len(h.compared) > 0 {
		if err := l.closeVersions(ctx, h, rows, l.findsOpen(h)+" AND "+l.outdated(h)); err != nil {
			return err
		}
	}
	for _, i := range h.filling {
		unfilled := All([]string{l.findsOpen(h), l.isUnfilled(h, i), l.differs(h.table, []int{i})})
		if err := l.change(ctx, nil, fmt.Sprintf(l.Update, h.name, h.assignments([]int{i}), rows, unfilled)); err != nil {
			return err
		}
	}
	return nil
}

// outdated is the condition that a version differs from its row in more than a first filling.
func (l *loader) outdated(h *history) string {
	agreements := l.same(h.table, h.compared)
	for i, position := range h.compared {
		if slices.Contains(h.filling, position) {
			agreements[i] = "(" + agreements[i] + " OR " + l.isUnfilled(h, position) + ")"
		}
	}
	return "CASE WHEN " + All(agreements) + " THEN 0 ELSE 1 END = 1"
}

// isUnfilled is the condition that a version has yet to get its value of an added column.
func (l *loader) isUnfilled(h *history, position int) string {
	name, stored := h.Table.Columns[position].Name, h.storedAt(position)
	if !h.of.History.Defaults[name].Valid {
		return stored.SQL + " IS NULL"
	}
	isDefault := Identical(l.Backend, stored.SQL, "d."+stagedName(h.of.position(name)), stored.Type)
	return "(" + stored.SQL + " IS NULL OR " + exists(h.of.defaults, "d", isDefault) + ")"
}

// stageDefaults stages one row with the Defaults of t's history, if it has any.
func (l *loader) stageDefaults(ctx context.Context, t *table) (err error) {
	if t.History == nil || len(t.History.Defaults) == 0 || t.defaults != "" {
		return nil
	}
	names := slices.Sorted(maps.Keys(t.History.Defaults))
	values := each.Map(names, func(name string) schema.Value { return t.History.Defaults[name] })
	t.defaults, err = l.stageColumns(ctx, t, t.positions(names), batchOf(values))
	return err
}

// endVersions closes the versions of the stored rows for which where holds. It
// must come before they are deleted or marked. Without a history it does nothing.
func (l *loader) endVersions(ctx context.Context, t *table, where string) error {
	h := t.history
	if h == nil || h.whole {
		return nil
	}
	return l.closeVersions(ctx, h, h.rows(h.key, where), l.findsOpen(h))
}

// closeVersions ends each version after its beginning, whatever the clock says.
func (l *loader) closeVersions(ctx context.Context, h *history, rows, where string) error {
	now := l.commitTime(h)
	end := fmt.Sprintf("%s = CASE WHEN %s < %s THEN %[3]s ELSE %s END", l.Quote(providers.ValidTo), h.from.SQL, now, fmt.Sprintf(l.JustAfter, h.from.SQL))
	return l.change(ctx, nil, fmt.Sprintf(l.Update, h.name, end, rows, where))
}

// openVersions adds a version for each stored row that has none open, among those for which touched holds.
func (l *loader) openVersions(ctx context.Context, h *history, touched string) error {
	if err := l.refuseTwins(ctx, h, touched); err != nil {
		return err
	}
	begins, lacking := l.commitTime(h), ""
	if !h.empty {
		// The last version ends after now only if the clock has stood still or gone back.
		lastEnd := fmt.Sprintf("SELECT MAX(%s) FROM %s AS t WHERE %s AND %[1]s > %[4]s", h.to.SQL, h.name, l.findsStored(h.table, h.key), begins)
		begins = fmt.Sprintf("COALESCE((%s), %s)", lastEnd, begins)
		lacking = " WHERE NOT " + exists(h.name, "t", l.findsOpen(h))
	}
	h.empty = false
	columns := Join(h.all, func(i int) string { return l.Quote(h.Table.Columns[i].Name) })
	return l.change(ctx, &h.of.counts.Versions, fmt.Sprintf("INSERT INTO %s (%s, %s) SELECT %s, %s FROM %s AS s%s",
		h.name, columns, l.Quote(providers.ValidFrom), list(h.staged(h.all)), begins, h.rows(h.all, touched), lacking))
}

// refuseTwins keeps a table that does not enforce its key from giving one key two open versions.
func (l *loader) refuseTwins(ctx context.Context, h *history, touched string) error {
	if h.of.live.UniqueKey {
		return nil
	}
	key := strings.Join(exact(l.Backend, h.staged(h.key)), ", ")
	found, err := l.finds(ctx, h.rows(h.key, touched)+" AS s GROUP BY "+key+" HAVING COUNT(*) > 1")
	if found {
		return errors.New("several stored rows have the same key, and a history follows one row for each. Delete all but one")
	}
	return err
}

// findsOpen is the condition that seeks a row's open version.
func (l *loader) findsOpen(h *history) string {
	return l.findsStored(h.table, h.key) + " AND " + h.to.SQL + " IS NULL"
}

// rows is a derived table of the unmarked rows for which where holds, with the
// history's columns at positions under their staging names. An empty where is all.
func (h *history) rows(positions []int, where string) string {
	columns := each.Map(positions, func(i int) string { return h.storedAt(i).SQL + " AS " + stagedName(i) })
	query := "SELECT " + strings.Join(columns, ", ") + " FROM " + h.of.name + " AS t WHERE (" + cmp.Or(where, "1 = 1") + ")"
	if h.of.Mark != "" {
		query += " AND t." + h.quote(h.of.Mark) + " IS NULL"
	}
	if where != "" {
		query += h.fence
	}
	return "(" + query + ")"
}

// commitTime is an expression for the one time that all versions of this commit share.
func (l *loader) commitTime(h *history) string {
	if l.committedAt.IsZero() {
		now := h.of.History.Clock
		if now == nil {
			now = clock.Now
		}
		l.committedAt = now().UTC()
	}
	return fmt.Sprintf("CAST('%s' AS %s)", l.committedAt.Format(Microseconds), l.ColumnType(schema.Column{Type: h.from.Type}))
}

// Microseconds is the layout of a version's times. It drops trailing zeros, as SQLite's stored times do.
const Microseconds = "2006-01-02 15:04:05.999999"
