package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// column is a declared column and its counterparts.
type column struct {
	schema.Column
	live       *providers.LiveColumn // nil when it must be added
	remembered *schema.Column
	// current is its name while the table is altered: the live one, or a spare
	// when it is added under a name that another column has yet to leave.
	current    string
	change     providers.ColumnChange
	operations providers.Operation // of change; none when the column is as declared
	refused    bool                // stored values do not allow the change
}

// pairColumns finds the live column of each declared one, and those to drop.
func (t *table) pairColumns() {
	live := map[string]*providers.LiveColumn{}
	for i, c := range t.live.Columns {
		live[t.nameKey(c.Name)] = &t.live.Columns[i]
	}
	remembered := map[string]*schema.Column{}
	for _, c := range t.lastApplied().Columns {
		remembered[t.nameKey(c.Name)] = &c
	}
	for _, c := range t.Table.Collated() {
		t.columns = append(t.columns, &column{Column: c, live: live[t.nameKey(c.Name)], current: c.Name})
	}
	if t.Managed {
		t.followColumnRenames(live, remembered)
		t.followLetterCase()
	}
	for i, c := range t.columns {
		switch {
		case c.live != nil:
			c.current, c.remembered = c.live.Name, remembered[t.nameKey(c.live.Name)]
			c.live = new(t.asRemembered(*c.live, c.remembered))
		case live[t.nameKey(c.Name)] != nil:
			c.current = "_decant_adding_" + strconv.Itoa(i)
		}
	}
	paired := t.pairedColumns()
	for _, c := range t.live.Columns {
		if was := remembered[t.nameKey(c.Name)]; was != nil && paired[c.Name] == nil {
			t.dropping = append(t.dropping, t.asRemembered(c, was))
		}
	}
	t.applied.Columns = t.inLiveOrder()
}

// asRemembered gives a live column the type it was declared with, where the
// database has one type for several of those.
func (t *table) asRemembered(live providers.LiveColumn, remembered *schema.Column) providers.LiveColumn {
	if remembered == nil || live.Type.Kind == schema.Other {
		return live
	}
	if sameType, _ := t.db.Matches(live, *remembered); sameType {
		live.Type, live.Like = remembered.Type, remembered.Type
	}
	return live
}

// pairedColumns gives the declared columns by their live names.
func (t *table) pairedColumns() map[string]*column {
	paired := map[string]*column{}
	for _, c := range t.columns {
		if c.live != nil {
			paired[c.live.Name] = c
		}
	}
	return paired
}

func (t *table) declaredColumn(name string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return t.sameName(c.Name, name) }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

// currentNames translates declared names.
func (t *table) currentNames(declared []string) []string {
	return each.Map(declared, func(name string) string { return t.declaredColumn(name).current })
}

func (t *table) isDropping(name string) bool {
	return slices.ContainsFunc(t.dropping, func(c providers.LiveColumn) bool { return t.sameName(c.Name, name) })
}

func (t *table) undeclaredColumns() []providers.LiveColumn {
	paired := t.pairedColumns()
	return slices.DeleteFunc(slices.Clone(t.live.Columns), func(c providers.LiveColumn) bool {
		return paired[c.Name] != nil || t.isDropping(c.Name)
	})
}

// inLiveOrder is the declared columns as the table will hold them. The state
// keeps that order, which is all that shows whether two have swapped names.
func (t *table) inLiveOrder() []schema.Column {
	position := map[string]int{}
	for i, c := range t.live.Columns {
		position[c.Name] = i - len(t.live.Columns) // added columns, at 0, come last
	}
	declaredAt := map[string]int{}
	for _, c := range t.columns {
		if c.live != nil {
			declaredAt[c.Name] = position[c.live.Name]
		}
	}
	return slices.SortedStableFunc(slices.Values(t.Table.Columns), func(a, b schema.Column) int {
		return cmp.Compare(declaredAt[a.Name], declaredAt[b.Name])
	})
}

func (t *table) followColumnRenames(live map[string]*providers.LiveColumn, remembered map[string]*schema.Column) {
	var wishes []*wish[string]
	var renamed []*column
	for _, c := range t.columns {
		if old, ok := t.OldColumnNames[c.Name]; ok {
			renamed = append(renamed, c)
			wishes = append(wishes, &wish[string]{
				from: t.nameKey(old), to: t.nameKey(c.Name), fromExists: live[t.nameKey(old)] != nil, toExists: c.live != nil,
				reused:   remembered[t.nameKey(old)] != nil,
				recorded: t.remembered != nil && t.sameName(t.remembered.OldColumnNames[c.Name], old),
			})
		}
	}
	settle(wishes)
	swapPending := t.swapPending(wishes)

	moved := map[*column]*providers.LiveColumn{}
	for i, w := range wishes {
		c := renamed[i]
		old := t.OldColumnNames[c.Name]
		switch {
		case w.verdict == pending, w.verdict == circular && swapPending:
			moved[c] = live[w.from]
		case w.verdict == circular && t.remembered == nil:
			t.note("The state does not say whether column %s has swapped names with %s already, so nothing is renamed.", c.Name, old)
		case w.verdict == noneExists:
			t.note("renamed_from of column %s names %s, which the table does not have, so %s is added empty.", c.Name, old, c.Name)
		case w.verdict == contested:
			t.fail("Column %s is not the only one renamed from %s. Remove renamed_from from one of them.", c.Name, old)
		case w.verdict == bothExist && remembered[w.from] != nil && t.declaredColumn(old) == nil:
			t.fail("Column %s cannot be renamed to %s, which exists. Drop that column first, or remove renamed_from.", old, c.Name)
		case w.verdict == bothExist:
			t.note("Columns %s and %s both exist, so nothing is renamed.", old, c.Name)
		}
	}
	for _, source := range moved {
		if heir := t.declaredColumn(source.Name); heir != nil {
			heir.live = nil
		}
	}
	for c, source := range moved {
		c.live = source
	}
}

// swapPending reports whether columns that are to swap names still stand as
// they were last applied. The state alone cannot tell, as a DBA may have run the script.
func (t *table) swapPending(wishes []*wish[string]) bool {
	var swapping []string
	for _, w := range wishes {
		if w.verdict == circular {
			swapping = append(swapping, w.from)
		}
	}
	if len(swapping) == 0 || t.remembered == nil {
		return false
	}
	then := each.Map(t.remembered.Definition.Columns, func(c schema.Column) string { return c.Name })
	now := each.Map(t.live.Columns, func(c providers.LiveColumn) string { return c.Name })
	stays := func(name string) bool { return !t.has(swapping, name) }
	return t.sameNames(slices.DeleteFunc(then, stays), slices.DeleteFunc(now, stays))
}

// followLetterCase pairs id with ID where the database tells them apart. The
// live column is then renamed, as loads could not find it otherwise.
func (t *table) followLetterCase() {
	if !t.snapshot.ExactNames {
		return
	}
	paired := t.pairedColumns()
	for _, c := range t.columns {
		for i := 0; c.live == nil && i < len(t.live.Columns); i++ {
			if live := &t.live.Columns[i]; paired[live.Name] == nil && strings.EqualFold(live.Name, c.Name) {
				c.live = live
			}
		}
	}
}
