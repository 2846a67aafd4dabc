package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func inPlace(targets ...providers.Target) []providers.Target {
	for i := range targets {
		targets[i].Mode = providers.Replace
	}
	targets[0].InPlace = true
	return targets
}

func TestAReplaceInPlaceHoldsWhatAnyReplaceWould(t *testing.T) {
	each(t, func(f *fixture) {
		targets := inPlace(recordTables(f)...)
		steps, _ := strconv.Atoi(f.pick("500", "20", "60"))
		random, want, root := rand.New(rand.NewPCG(2026, 13)), model{}, &targets[0]
		var sizes [4]int64
		for step := range steps {
			firm := []string{"f", "F", null}[random.IntN(3)]
			root.Newest, root.Partition, root.Partitions = []string{"", "version"}[random.IntN(2)], nil, nil
			if random.IntN(2) == 0 {
				root.Partition, root.Partitions = lines("firm"), [][]schema.Value{{f.value(root.Table.Columns[1].Type, firm)}}
			}
			records := randomRecords(random, providers.Replace, firm)
			if len(root.Partition) > 0 {
				// A key that another partition holds is no part of what is replaced.
				records = slices.DeleteFunc(records, func(r record) bool { return want[r.id].id != "" && want[r.id].firm != firm })
			}
			loaded := tables(records, true)
			counts, err := f.db.Load(f.Context(), f.loadOf(targets, loaded[:]...))
			f.must(err)
			want.load(*root, firm, records)
			for i, rows := range tables(slices.Collect(maps.Values(want)), false) {
				slices.Sort(rows)
				sizes[i] += counts[i].Inserted - counts[i].Deleted
				if got := f.stored(targets[i].Table); !slices.Equal(got, rows) || sizes[i] != int64(len(rows)) {
					f.Fatalf("step %d, with newest %q and partition %q of\n%q\n%s holds\n%q, want\n%q; the counts %+v add up to %d",
						step, root.Newest, root.Partition, loaded, targets[i].Table.Name, got, rows, counts[i], sizes[i])
				}
			}
		}
	})
}

func TestAReplaceInPlaceKeepsTheRowsThatComeAgain(t *testing.T) {
	each(t, func(f *fixture) {
		targets := inPlace(
			providers.Target{Table: f.table("kept", "*id INT", "version INT", "run INT", "+mine INT"), Newest: "version", Incidental: lines("run")},
			providers.Target{Table: f.table("kept_tags", "id INT", "tag INT", "run INT", "+mine INT"), ParentKey: lines("id"), Incidental: lines("run")},
		)
		f.load(targets, lines("1|5|1", "2|5|1", "3|5|1"), lines("1>1|10|1", "1>1|11|1", "3>3|30|1"))
		f.exec("INSERT INTO kept_tags (id, tag) VALUES (9, 90)") // an orphan
		f.exec("UPDATE kept SET mine = 7")
		f.exec("UPDATE kept_tags SET mine = 7")

		counts := f.load(targets, lines("1|5|2", "2|4|2", "4|5|2"), lines("1>1|10|2", "1>1|12|2"))
		f.equal(counts, "+1 ~1 =1 -1, +1 ~0 =1 -3")
		f.holds(targets[0].Table, "1|5|2|7", "2|4|2|7", "4|5|2|NULL")
		f.holds(targets[1].Table, "1|10|2|7", "1|12|2|NULL")

		f.load(targets, lines("1|5|3"), lines("1>1|10|3", "1>1|10|3"))
		f.load(targets, lines("1|5|4"), lines("1>1|10|4", "1>1|10|4"))
		f.holds(targets[1].Table, "1|10|4|NULL", "1|10|4|NULL")

		f.equal(f.load(targets), "+0 ~0 =0 -1, +0 ~0 =0 -2")
	})
}

func TestAChildOutlivesItsFormerParentInPlace(t *testing.T) {
	each(t, func(f *fixture) {
		targets := inPlace(
			providers.Target{Table: f.table("folders", "*id INT")},
			providers.Target{Table: f.table("papers", "folder INT +REFERENCES folders (id) ON DELETE CASCADE", "*id INT", "+mine INT"), ParentKey: lines("folder")},
		)
		f.load(targets, lines("1"), lines("1>1|10", "1>1|11"))
		f.exec("UPDATE papers SET mine = 7")
		f.equal(f.load(targets, lines("2"), lines("1>2|10")), "+1 ~0 =0 -1, +0 ~1 =0 -1")
		f.holds(targets[0].Table, "2")
		f.holds(targets[1].Table, "2|10|7")
	})
}

func TestUniqueValuesPassBetweenRowsInPlace(t *testing.T) {
	for i, c := range []struct{ columnType, a, b, c string }{
		{"NVARCHAR(9)", "a", "b", "c"},
		{"INT", "0", "1", "2"},
		{"DATE", "2026-01-01", "2026-01-02", "2026-01-03"},
	} {
		t.Run(c.columnType, func(t *testing.T) {
			each(t, func(f *fixture) {
				name := fmt.Sprint("seats", i)
				table := f.table(name, "*id INT", "seat "+c.columnType+" +NOT NULL UNIQUE", "+mine INT")
				table.Indexes = []schema.Index{{Name: "seat", Columns: lines("seat"), Unique: true}}
				targets := inPlace(providers.Target{Table: table})
				f.load(targets, lines("1|"+c.a, "2|"+c.b, "3|"+c.c))
				f.exec("UPDATE " + name + " SET mine = id")
				f.equal(f.load(targets, lines("1|"+c.a, "2|"+c.b, "4|"+c.c)), "+1 ~0 =2 -1")
				if f.isBabelfish() {
					f.Skip("NOT TESTED: a swap, since Babelfish checks a unique index row by row")
				}
				f.equal(f.load(targets, lines("1|"+c.b, "2|"+c.a, "4|"+c.c)), "+0 ~2 =1 -0")
				f.equal(fmt.Sprint(f.read("SELECT id, mine FROM "+name+" WHERE seat = '"+c.a+"'")), "[2|2]")
			})
		})
	}
}
