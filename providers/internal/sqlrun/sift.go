package sqlrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Many keyless children are sifted instead of staged. The stored ones are read in the order of
// their parents, which is that of the new ones, so one pass shows which must go and which
// are to be copied in. It ends in the same rows and counts as settleKeyless.

// Sifter is a Session that can hand over stored rows, and remove them by their places.
type Sifter interface {
	Copier
	// Place is an expression for where the row t lies in table. It is empty unless
	// every row has a place, and the table keeps each value just as Copy gives it.
	Place(ctx context.Context, table schema.Table) (string, error)
	// AtPlaces is the condition that t lies at one of places.
	AtPlaces(places []int64) (condition string, parameters []any)
	// Open begins to read a query for a parent's ID, a Place, and then columns.
	Open(ctx context.Context, query string, columns []schema.Column) (Cursor, error)
}

// Cursor reads a query's rows. Those it has visited may be removed between its calls.
type Cursor interface {
	// Fetch visits up to n further rows, and says how many there were. Fewer are the last.
	Fetch(ctx context.Context, n int, visit func(StoredRow) error) (int, error)
	Close(ctx context.Context) error
}

// StoredRow is valid while it is visited.
type StoredRow interface {
	Parent() int64
	// Place is not found in the one row of a parent that has no children.
	Place() (place int64, found bool)
	// Holds reports whether the row has these values in the Cursor's columns.
	Holds(values []schema.Value) bool
}

// chooseSifting leaves t unstaged if its rows are many, and no parent has too many of them.
func (l *loader) chooseSifting(ctx context.Context, t *table) (err error) {
	sifter, canSift := l.session.(Sifter)
	if !canSift || l.small || l.stagesAll || t.parent == nil || t.keyed() {
		return nil
	}
	// A row that refers to another of its table may need both written by one statement.
	if !t.root().strategy.mergesChildren || t.parent.KeepAbsent || t.refersToItself() {
		return nil
	}
	seen := &staged{}
	for rows, err := range l.Rows.Of(t.number) {
		for _, row := range rows {
			seen.siblings.add(t, row)
		}
		seen.rows += int64(len(rows))
		if err != nil || seen.siblings.crowded || slices.ContainsFunc(rows, isDeletion) {
			return err
		}
	}
	if seen.rows < manyRows {
		return nil
	}
	t.place, err = sifter.Place(ctx, t.Table)
	if t.sifted() {
		t.stage = seen
	}
	return err
}

func isDeletion(row providers.Row) bool { return row.Delete }

func (t *table) sifted() bool { return t.place != "" }

// sift gives the published parents just the children that the load has for them.
// All removals come first, since a new row may take the unique value of one that is gone.
func (l *loader) sift(ctx context.Context, t *table) error {
	s := newSieve(t, l.Rows.Of(t.number))
	defer s.stop()
	if err := l.removeSifted(ctx, t, s); err != nil {
		return err
	}
	t.published = s.published
	if len(s.missing) == 0 {
		return nil
	}
	return l.session.(Sifter).Copy(ctx, t.Table, func(yield func([]providers.Row, error) bool) {
		var number int64
		var missing []providers.Row
		for rows, err := range l.Rows.Of(t.number) {
			missing = missing[:0]
			for _, row := range rows {
				if s.missing.has(number) {
					missing = append(missing, row)
				}
				number++
			}
			t.counts.Inserted += int64(len(missing))
			if !yield(missing, err) {
				return
			}
		}
	})
}

// removeSifted passes the stored children of the published parents through s, and removes those that it holds back.
func (l *loader) removeSifted(ctx context.Context, t *table, s *sieve) (err error) {
	selected := append([]Operand{{SQL: "s." + Sequence}, {SQL: t.place}}, t.stored(t.compared)...)
	query := fmt.Sprintf("SELECT %s FROM %s AS s LEFT JOIN %s AS t ON %s ORDER BY s.%s",
		list(selected), t.parent.stage.name, t.name, l.match(t.stored(t.parentKey), t.parent.staged(t.parent.key)), Sequence)
	if err := l.flush(ctx); err != nil {
		return err
	}
	cursor, err := l.session.(Sifter).Open(ctx, query, each.Map(t.compared, func(i int) schema.Column { return t.Table.Columns[i] }))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cursor.Close(ctx)) }()
	for ended := false; !ended; {
		n, err := cursor.Fetch(ctx, rowsPerRange, s.pass)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		ended = n < rowsPerRange
		if ended {
			s.endParent()
		}
		if err := l.removeAt(ctx, t, s.surplus); err != nil {
			return err
		}
		s.surplus = s.surplus[:0]
	}
	return nil
}

func (l *loader) removeAt(ctx context.Context, t *table, places []int64) error {
	if len(places) == 0 {
		return nil
	}
	before := t.counts.Deleted
	condition, parameters := l.session.(Sifter).AtPlaces(places)
	if err := l.change(ctx, &t.counts.Deleted, fmt.Sprintf(l.Delete, t.name, "t", condition), parameters...); err != nil {
		return err
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	if t.counts.Deleted-before < int64(len(places)) {
		return errNeedsStaging // someone has moved a row since it was read, or a trigger keeps it
	}
	return nil
}
