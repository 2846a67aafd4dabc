package conformance

import (
	"fmt"
	"testing"
	"time"

	"github.com/decant/decant/providers"
)

// orders is a parent with keyless children, whose column run shows when each was written.
func orders(f *fixture) []providers.Target {
	return []providers.Target{
		{Table: f.table("orders", "*id NVARCHAR(9)", "version INT"), Mode: providers.Merge, Newest: "version"},
		{Table: f.table("items", "order_id NVARCHAR(9)", "sku NVARCHAR(9)", "run INT"), Mode: providers.Merge, ParentKey: lines("order_id"), Incidental: lines("run")},
	}
}

func TestChildrenFollowAnUnchangedParent(t *testing.T) {
	each(t, func(f *fixture) {
		targets := orders(f)
		items := targets[1].Table
		f.load(targets, lines("o|1", "O|1"), lines("1>o|a|1", "1>o|b|1", "2>O|c|1"))
		f.equal(f.load(targets, lines("o|1"), lines("1>o|b|2", "1>o|a|2")), "+0 ~0 =1 -0, +0 ~0 =2 -0")
		f.equal(f.load(targets, lines("o|1"), lines("1>o|a|3")), "+0 ~0 =1 -0, +0 ~0 =1 -1")
		f.holds(items, "o|a|1", "O|c|1")
		f.equal(f.load(targets, lines("o|1")), "+0 ~0 =1 -0, +0 ~0 =0 -1")
		f.holds(items, "O|c|1")
	})
}

func TestKeylessChildrenAreAMultiset(t *testing.T) {
	each(t, func(f *fixture) {
		targets := orders(f)
		items := targets[1].Table
		f.load(targets, lines("o|1"), lines("1>o|a|1", "1>o|a|1", "1>o|NULL|1"))
		f.equal(f.load(targets, lines("o|1"), lines("1>o|a|2", "1>o|NULL|2", "1>o|a|2")), "+0 ~0 =1 -0, +0 ~0 =3 -0")
		f.load(targets, lines("o|1"), lines("1>o|a|3", "1>o|NULL|3", "1>o|NULL|3"))
		f.holds(items, "o|a|3", "o|NULL|3", "o|NULL|3")
		f.load(targets, lines("o|1"), lines("1>o|a|4", "1>o|NULL|4", "1>o|b|4"))
		f.holds(items, "o|a|4", "o|NULL|4", "o|b|4")
	})
}

func TestAParentWithThousandsOfChildren(t *testing.T) {
	each(t, func(f *fixture) {
		targets := orders(f)
		var items []string
		for i := range 3000 {
			items = append(items, fmt.Sprintf("1>o|%d|1", i))
		}
		f.load(targets, lines("o|1"), items)
		f.equal(f.load(targets, lines("o|1"), items), "+0 ~0 =1 -0, +0 ~0 =3000 -0")
		f.load(targets, lines("o|1"), items[1:])
		f.equal(fmt.Sprint(f.read("SELECT COUNT(*), MIN(CAST(sku AS INT)) FROM items")), "[2999|1]")
	})
}

func TestAMergeThatChangesTensOfThousandsOfChildren(t *testing.T) {
	each(t, func(f *fixture) {
		targets, rows := benchmarkTables(f)
		targets[0].Mode, targets[1].Mode, rows.orders = providers.Merge, providers.Merge, 17_000
		var counts []providers.Counts
		for rows.version = range 2 {
			var err error
			counts, err = f.db.Load(f.Context(), providers.Load{Targets: targets, Rows: rows})
			f.must(err)
		}
		f.equal(fmt.Sprint(counts), fmt.Sprint([]providers.Counts{{Updated: 17000}, {Inserted: 51000, Deleted: 51000}}))
		f.equal(fmt.Sprint(f.read("SELECT version, COUNT(*) FROM bench_items GROUP BY version")), "[1|51000]")
	})
}

func TestManyChildrenOfUnchangedParentsAreRepaired(t *testing.T) {
	each(t, func(f *fixture) {
		targets := family(f, "counted_children", "n INT")
		orderLines, itemLines := plainOrders("1")
		f.load(targets, orderLines, itemLines)
		for _, step := range []struct{ edit, want string }{
			{"UPDATE counted_children SET n = 1", "+0 ~0 =1000 -0"},
			{"UPDATE counted_children SET n = 2 WHERE owner_id = 7", "+1 ~0 =999 -1"},
			{"INSERT INTO counted_children VALUES (7, 2)", "+0 ~0 =1000 -1"},
			// The table has as many rows as the load, but one is another parent's.
			{"UPDATE counted_children SET owner_id = 1001 WHERE owner_id = 7", "+1 ~0 =999 -0"},
			{"UPDATE counted_children SET n = 1", "+0 ~0 =1000 -0"},
		} {
			f.exec(step.edit)
			f.equal(f.load(targets, orderLines, itemLines), "+0 ~0 =1000 -0, "+step.want)
		}
		f.equal(fmt.Sprint(f.read("SELECT n, COUNT(*) FROM counted_children GROUP BY n")), "[1|1001]")
	})
}

func TestOnlyTheWinnerKeepsItsChildren(t *testing.T) {
	each(t, func(f *fixture) {
		targets := orders(f)
		f.load(targets, lines("o|2", "o|1"), lines("1>o|newer|1", "2>o|older|1"))
		f.load(targets, lines("o|1"), lines("1>o|stale|2"))
		f.holds(targets[0].Table, "o|2")
		f.holds(targets[1].Table, "o|newer|1")
		f.equal(f.load(targets, lines("!o|NULL")), "+0 ~0 =0 -1, +0 ~0 =0 -1")
	})
}

func TestForeignKeysFromChildToParentHold(t *testing.T) {
	each(t, func(f *fixture) {
		targets := []providers.Target{
			{Table: f.table("heads", "*id INT")},
			{Table: f.table("tails", "head_id INT +REFERENCES heads (id)", "n INT"), ParentKey: lines("head_id")},
		}
		for _, mode := range []providers.Mode{providers.Append, providers.Replace, providers.Merge} {
			targets[0].Mode, targets[1].Mode = mode, mode
			f.load(targets, lines("1", "2"), lines("1>1|1", "2>2|2"))
		}
		f.load(targets, lines("!1"))
		f.holds(targets[1].Table, "2|2")
	})
}

// More parents than one round copies, most of them without grandchildren.
func TestNoRowOfALargeFamilyPrecedesItsParent(t *testing.T) {
	each(t, func(f *fixture) {
		targets := []providers.Target{
			{Table: f.table("heads", "*id INT"), Mode: providers.Append},
			{Table: f.table("middles", "head_id INT +REFERENCES heads (id)", "*id INT"), Mode: providers.Append, ParentKey: lines("head_id")},
			{Table: f.table("tails", "middle_id INT +REFERENCES middles (id)"), Mode: providers.Append, ParentKey: lines("middle_id"), Parent: 1},
		}
		var heads, middles, tails []string
		for n := 1; n <= 18_000; n++ {
			heads, middles = append(heads, fmt.Sprint(n)), append(middles, fmt.Sprintf("%d>%[1]d|%[1]d", n))
			if n%3 == 0 {
				tails = append(tails, fmt.Sprintf("%d>%[1]d", n))
			}
		}
		load := f.loadOf(targets, heads, middles, tails)
		load.Rows.(*memoryRows).pause = 2 * time.Millisecond // a round ends only when parents are awaited
		counts, err := f.db.Load(f.Context(), load)
		f.must(err)
		f.equal(fmt.Sprint(counts[0].Inserted, counts[1].Inserted, counts[2].Inserted), "18000 18000 6000")
		f.equal(fmt.Sprint(f.read("SELECT COUNT(*), MAX(middle_id) FROM tails")), "[6000|18000]")
	})
}
