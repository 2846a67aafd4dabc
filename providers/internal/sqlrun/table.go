package sqlrun

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// table is a Target during one attempt. Its lists of columns hold positions
// in Table.Columns.
type table struct {
	providers.Target
	number   int
	name     string // quoted
	quote    func(string) string
	live     Live
	parent   *table
	children []*table
	history  *history // nil without one
	defaults string   // the staging table of its history's Defaults

	all, key, parentKey []int
	// compared are the columns whose change makes a row changed, apart from
	// those by which the row is found.
	compared []int

	strategy   strategy // of a root
	direct     bool     // of a root: its family skips staging
	place      string   // of a child that is sifted: where its stored row t lies
	stage      *staged
	listed     *listed // nil unless its missing keys go
	partitions string  // the staging table of Partitions
	published  int64   // the staged rows that are left once the losers are gone
	counts     providers.Counts

	numbered        string // the staging table of Partitions with their places, for a Guard
	before, removed byPartition
	returned        int64 // the rows that lose their mark, for a Guard
}

func (l *loader) describe() {
	for number, target := range l.Targets {
		t := &table{Target: target, number: number, name: l.QuoteTable(target.Table.Name), quote: l.Quote}
		t.key, t.parentKey = t.positions(t.Table.Key), t.positions(t.ParentKey)
		t.Stored = cmp.Or(t.Stored, &providers.LiveTable{})
		finders := t.key
		if !t.keyed() {
			finders = t.parentKey
		}
		for i, column := range t.Table.Columns {
			t.all = append(t.all, i)
			if !slices.Contains(finders, i) && !slices.Contains(t.Incidental, column.Name) {
				t.compared = append(t.compared, i)
			}
		}
		if len(t.ParentKey) == 0 {
			l.roots = append(l.roots, t)
		} else {
			t.parent = l.tables[t.Parent]
			t.parent.children = append(t.parent.children, t)
		}
		l.tables = append(l.tables, t)
	}
}

func (t *table) positions(names []string) []int { return each.Map(names, t.position) }

// position is -1 for a column that is not declared. Declared names never differ only by case.
func (t *table) position(name string) int {
	return slices.IndexFunc(t.Table.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *table) keyed() bool { return len(t.key) > 0 }

func (t *table) root() *table {
	if t.parent != nil {
		return t.parent.root()
	}
	return t
}

// family lists t and its descendants, each after its parent.
func (t *table) family() []*table {
	family := []*table{t}
	for i := 0; i < len(family); i++ {
		family = append(family, family[i].children...)
	}
	return family
}

// tableError is an error that names the table that was being written.
type tableError struct{ error }

func (e tableError) Unwrap() error { return e.error }

// failed names t in err, unless err names a table already or is the source's.
func (t *table) failed(err error) error {
	if source, ok := errors.AsType[sourceError](err); ok {
		return source
	}
	if _, named := errors.AsType[tableError](err); named {
		return err
	}
	return tableError{fmt.Errorf("writing %s: %w", t.Table.Name, err)}
}

func (t *table) collation(position int) string {
	return t.live.Collations[strings.ToLower(t.Table.Columns[position].Name)]
}

func stagedName(position int) string { return "c" + strconv.Itoa(position) }

// storedAt is a column of the live table, whose alias is t.
func (t *table) storedAt(position int) Operand { return t.storedAs("t", position) }

func (t *table) storedAs(alias string, position int) Operand {
	column := t.Table.Columns[position]
	return Operand{alias + "." + t.quote(column.Name), column.Type, t.collation(position)}
}

// stagedAt is a column of a staging table, whose alias is s.
func (t *table) stagedAt(position int) Operand {
	return Operand{"s." + stagedName(position), t.Table.Columns[position].Type, schema.CaseSensitive}
}

func (t *table) stored(positions []int) []Operand { return each.Map(positions, t.storedAt) }
func (t *table) staged(positions []int) []Operand { return each.Map(positions, t.stagedAt) }

// match is the condition that finds sought by given, neither of which is NULL.
func (l *loader) match(sought, given []Operand) string {
	conditions := make([]string, len(sought))
	for i := range sought {
		conditions[i] = l.Backend.Match(sought[i], given[i].SQL)
	}
	return All(conditions)
}

// findsStored is the condition that seeks a stored row by a staged row's values at positions.
func (l *loader) findsStored(t *table, positions []int) string {
	return l.match(t.stored(positions), t.staged(positions))
}

// findsStaged is findsStored the other way round.
func (l *loader) findsStaged(t *table, positions []int) string {
	return l.match(t.staged(positions), t.stored(positions))
}

// same gives the conditions that a stored and a staged row agree in positions.
func (l *loader) same(t *table, positions []int) []string {
	return each.Map(positions, func(i int) string {
		stored, staged := t.storedAt(i), t.stagedAt(i)
		return "(" + Identical(l.Backend, stored.SQL, staged.SQL, stored.Type) + " OR " + stored.SQL + " IS NULL AND " + staged.SQL + " IS NULL)"
	})
}

// differs is the condition that a stored and a staged row disagree in one of positions.
func (l *loader) differs(t *table, positions []int) string {
	// NOT would be unknown, rather than true, where only one side is NULL.
	return "CASE WHEN " + All(l.same(t, positions)) + " THEN 0 ELSE 1 END = 1"
}

// keys is a query for Among.
func keys(columns []Operand, from string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.SQL + " AS k" + strconv.Itoa(i)
	}
	return "SELECT " + strings.Join(parts, ", ") + " FROM " + from
}

func exists(table, alias, where string) string {
	return "EXISTS (SELECT 1 FROM " + table + " AS " + alias + " WHERE " + where + ")"
}
