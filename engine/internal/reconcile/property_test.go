package reconcile_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers/schema"
)

var seeds = flag.Int("seeds", 40, "pairs of schemas for TestRandomSchemas on each database")

// A strain is three values, and types that hold the first few of them unchanged.
type strain struct {
	values [3]string
	holds  map[string]int
}

var strains = []strain{
	{[3]string{"1", "200", "9007199254740993"}, map[string]int{
		"BIT": 1, "TINYINT": 2, "SMALLINT": 2, "INT": 2, "BIGINT": 3, "FLOAT": 2, "MONEY": 2, "DECIMAL(20,0)": 3, "DECIMAL(4,2)": 1, "NVARCHAR(30)": 3,
	}},
	{[3]string{"-2", "0.25", "123456789012.123456"}, map[string]int{
		"INT": 1, "DECIMAL(5,2)": 2, "MONEY": 2, "DECIMAL(18,6)": 3, "DECIMAL(38,10)": 3, "VARCHAR(40)": 3,
	}},
	{[3]string{"a", `it's "b"`, "서울йцук😀"}, map[string]int{"NVARCHAR(1)": 1, "VARCHAR(8)": 2, "NVARCHAR(9)": 3, "NVARCHAR(400)": 3, "NVARCHAR(MAX)": 3}},
	{[3]string{"2026-12-24", "2026-12-24 10:00:07", "2026-12-24 10:00:07.123456"}, map[string]int{
		"DATE": 1, "DATETIME": 2, "DATETIME2(0)": 2, "DATETIME2": 3, "DATETIMEOFFSET": 3, "NVARCHAR(40)": 3,
	}},
	{[3]string{guid, "00000000-0000-0000-0000-000000000001", "ffffffff-ffff-ffff-ffff-ffffffffffff"}, map[string]int{"UNIQUEIDENTIFIER": 3, "VARCHAR(36)": 3}},
}

// modelColumn is a column with the values that it must hold, "NULL" included.
type modelColumn struct {
	name, from, typ string
	notNull         bool
	strain          strain
	values          [3]string
}

// model is a table of three rows, told apart by an undeclared column.
type model struct {
	name, from string
	columns    []modelColumn
	key        []string
	indexes    []string
}

func (m model) String() string {
	parts := []string{m.name}
	for _, c := range m.columns {
		text := c.name + " " + c.typ
		if c.notNull {
			text += " NOT NULL"
		}
		if c.from != "" {
			text += " FROM " + c.from
		}
		parts = append(parts, text)
	}
	if len(m.key) > 0 {
		parts = append(parts, "KEY "+strings.Join(m.key, " "))
	}
	if m.from != "" {
		parts = append(parts, "RENAMED "+m.from)
	}
	return strings.Join(append(parts, m.indexes...), "; ")
}

type generator struct {
	*rand.Rand
	// plain keeps to nullable columns, the only ones that Babelfish can alter.
	plain bool
}

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) names() []string {
	names := []string{"a", "b", "c", "d", "e", "f", "g"}
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

func (g generator) typeOf(s strain) string {
	return slices.Sorted(maps.Keys(s.holds))[g.IntN(len(s.holds))]
}

func (g generator) column(name string, filled bool) modelColumn {
	c := modelColumn{name: name, strain: strains[g.IntN(len(strains))], values: [3]string{"NULL", "NULL", "NULL"}}
	c.typ = g.typeOf(c.strain)
	for row := range c.values {
		if filled && !g.oneIn(8) {
			c.values[row] = c.strain.values[row%c.strain.holds[c.typ]]
		}
	}
	return c
}

// constrain adds a key, indexes and NOT NULL. Unless careful, the rows may not allow them.
func (g generator) constrain(m *model, careful bool) {
	for i := range m.columns {
		c := &m.columns[i]
		filled := !slices.Contains(c.values[:], "NULL")
		distinct := len(slices.Compact(slices.Sorted(slices.Values(c.values[:])))) == len(c.values)
		reckless := !careful && g.oneIn(15)
		c.notNull = !g.plain && (filled || reckless) && g.oneIn(3)
		switch {
		case strings.Contains(c.typ, "MAX"):
		case !g.plain && filled && (distinct || reckless) && len(m.key) < 2 && g.oneIn(2):
			m.key = append(m.key, c.name)
		case (distinct || reckless) && g.oneIn(3):
			m.indexes = append(m.indexes, fmt.Sprintf("UNIQUE x%d %s", len(m.indexes), c.name))
		case g.oneIn(3):
			m.indexes = append(m.indexes, fmt.Sprintf("INDEX x%d %s", len(m.indexes), c.name))
		}
	}
}

// pair gives a table before and after. Renames may swap, chain or reuse names.
func (g generator) pair(name string) (before, after model) {
	before, after = model{name: name}, model{name: name}
	if g.oneIn(4) {
		after.name, after.from = name+"2", name
	}
	names := g.names()
	for _, name := range names[:2+g.IntN(4)] {
		before.columns = append(before.columns, g.column(name, true))
	}
	free := slices.Clone(names[len(before.columns):])
	var renamed []int
	for _, c := range before.columns {
		if g.oneIn(6) {
			continue
		}
		if g.oneIn(2) {
			c.typ = g.typeOf(c.strain)
		}
		if g.oneIn(3) {
			renamed, free = append(renamed, len(after.columns)), append(free, c.name)
		}
		after.columns = append(after.columns, c)
	}
	g.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	for i, at := range renamed {
		c := &after.columns[at]
		c.from, c.name = c.name, free[i]
	}
	if len(after.columns) == 0 || g.oneIn(2) {
		after.columns = append(after.columns, g.column(free[len(renamed)], false))
	}
	g.constrain(&before, true)
	g.constrain(&after, false)
	return before, after
}

// possible reports whether the rows fit m as they are.
func (m model) possible() bool {
	keys := map[string]bool{}
	for row := range 3 {
		key := ""
		for _, c := range m.columns {
			value, inKey := c.values[row], slices.Contains(m.key, c.name)
			unique := slices.ContainsFunc(m.indexes, func(index string) bool { return index[0] == 'U' && strings.HasSuffix(index, " "+c.name) })
			if value == "NULL" && (c.notNull || inKey) || slices.Index(c.strain.values[:], value) >= c.strain.holds[c.typ] ||
				unique && slices.Index(c.values[:], value) < row {
				return false
			}
			if inKey {
				key += value + ","
			}
		}
		keys[key] = true
	}
	return len(m.key) == 0 || len(keys) == 3
}

// TestRandomSchemas takes tables with rows from one random schema to another,
// by Apply or by the script. A value may change only in a column that the plan
// says loses data; a schema that the rows fit is never refused; and afterwards
// the plan is empty.
func TestRandomSchemas(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		refused := 0
		for seed := range uint64(*seeds) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				if !b.migrateAtRandom(t, generator{rand.New(rand.NewPCG(seed, 0)), b.babelfish}, seed%4 == 0) {
					refused++
				}
			})
		}
		t.Logf("%d of %d were refused", refused, *seeds)
		if refused > *seeds/2 {
			t.Error("too few changes were applied to prove much")
		}
	})
}

func (b *bench) migrateAtRandom(t *testing.T, g generator, byScript bool) (applied bool) {
	before, after := g.pair("t")
	t.Logf("from %s\n  to %s", before, after)
	b.remembered = nil
	b.exec(t, "DROP TABLE IF EXISTS t", "DROP TABLE IF EXISTS t2")
	b.apply(t, b.plan(t, b.input(t, []string{before.String()})))
	b.exec(t, "ALTER TABLE t ADD place INT")
	for row := range 3 {
		var values []string
		for _, c := range before.columns {
			values = append(values, b.literal(t, c, row))
		}
		b.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%s, %d)", strings.Join(values, ", "), row))
	}

	in := b.input(t, []string{after.String()})
	result := b.plan(t, in)
	t.Logf("%s\n%s", describe(result), result.Script)
	table := result.Tables[0]
	if len(table.Errors) > 0 {
		if after.possible() {
			t.Fatal("the rows fit, but the plan is refused")
		}
		b.refuses(t, in, result)
		return false
	}
	if byScript {
		b.succeed(t, b.runScript(t, result.Script))
	} else {
		b.apply(t, result)
	}
	b.settled(t, in)

	for _, c := range after.columns {
		warned := slices.ContainsFunc(table.Changes, func(change schema.Change) bool {
			return change.Action == schema.Update && change.Name == c.name &&
				slices.ContainsFunc(change.Hazards, func(h schema.Hazard) bool { return h.Risk == schema.LosesData })
		})
		rows := b.rows(t, "SELECT "+c.name+" FROM "+after.name+" ORDER BY place")
		for row, want := range c.values {
			if got := rows[row][0]; !warned && essence(got) != essence(want) {
				t.Errorf("column %s holds %s instead of %s", c.name, got, want)
			} else if typ := parseType(t, c.typ); !warned && b.Provider == "sqlite" && want != "NULL" && !typ.IsText() && got != loaded(t, typ, want) {
				t.Errorf("column %s holds %s, but a load stores %s", c.name, got, loaded(t, typ, want))
			}
		}
	}
	return true
}

func (b *bench) literal(t *testing.T, c modelColumn, row int) string {
	if c.values[row] == "NULL" {
		return "NULL"
	}
	return quote(loaded(t, parseType(t, c.typ), c.values[row]))
}

// loaded is the text that a load makes of a value.
func loaded(t *testing.T, typ schema.Type, value string) string {
	return convert(t, typ, value).Format(typ)
}

// essence is a value without the zeros that its type adds.
func essence(value string) string {
	value = strings.TrimSpace(strings.TrimSuffix(value, "+00:00"))
	if strings.Contains(value, ".") {
		value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	return strings.TrimSuffix(value, " 00:00:00")
}
