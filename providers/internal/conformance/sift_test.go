package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
)

// sifts is a connection that calls onRemoval before it removes sifted rows. It counts the siftings.
func (f *fixture) sifts(onRemoval func()) (siftings *int) {
	siftings = new(int)
	f.db = f.open(providers.Connection{Trace: func(statement string) {
		if strings.Contains(statement, "AS s LEFT JOIN") {
			*siftings++
		}
		if strings.Contains(statement, "ctid = ANY") {
			onRemoval()
		}
	}})
	return siftings
}

func (f *fixture) sifted(got *int, want int) {
	f.Helper()
	if f.Provider != "sqlserver" && *got != want {
		f.Fatalf("%d loads were sifted, want %d", *got, want)
	}
}

// item is a row of items, without its order.
type item struct {
	sku string
	run int
}

// basket is a stored order.
type basket struct {
	version int
	items   []item
}

// merge is the model of what becomes of the items. With twins anywhere in the load, any difference has all written anew.
func (b *basket) merge(skus []string, run int, twins bool, counts *providers.Counts) {
	var kept []item
	missing, doubled := slices.Clone(skus), false
	for _, stored := range b.items {
		if i := slices.Index(missing, stored.sku); i >= 0 {
			kept, missing = append(kept, stored), slices.Delete(missing, i, i+1)
		} else {
			doubled = doubled || slices.Contains(skus, stored.sku)
		}
	}
	if doubled || twins && (len(missing) > 0 || len(kept) < len(b.items)) {
		kept, missing = nil, skus
	}
	*counts = counts.Plus(providers.Counts{Inserted: int64(len(missing)), Unchanged: int64(len(kept)), Deleted: int64(len(b.items) - len(kept))})
	b.items = kept
	for _, sku := range missing {
		b.items = append(b.items, item{sku, run})
	}
}

// editByHand changes, removes or doubles the items of an order.
func (b *basket) editByHand(f *fixture, id string, how int) {
	switch how {
	case 0:
		f.exec("UPDATE items SET sku = 'edited' WHERE order_id = '" + id + "'")
		for i := range b.items {
			b.items[i].sku = "edited"
		}
	case 1:
		f.exec("DELETE FROM items WHERE order_id = '" + id + "'")
		b.items = nil
	default:
		f.exec("INSERT INTO items SELECT * FROM items WHERE order_id = '" + id + "'")
		b.items = slices.Repeat(b.items, 2)
	}
}

func TestManyChildrenAgreeWithAModel(t *testing.T) {
	each(t, func(f *fixture) {
		const ids, records = 700, 900
		targets, siftings := orders(f), f.sifts(func() {})
		random, want := rand.New(rand.NewPCG(2026, 18)), map[string]*basket{}
		steps, _ := strconv.Atoi(f.pick("24", "4", "12"))
		for run := range steps {
			twins, version := run%4 == 1, run/2
			var orderLines, itemLines []string
			winners := map[string]record{}
			for place := 1; place <= records; place++ {
				r := record{id: strconv.Itoa(random.IntN(ids)), version: fmt.Sprintf("%03d", version+random.IntN(2)), delete: random.IntN(30) == 0}
				skus := lines("x", "X", "x ", "", null)
				random.Shuffle(len(skus), func(i, j int) { skus[i], skus[j] = skus[j], skus[i] })
				r.tags = skus[:random.IntN(len(skus)+1)]
				if twins && place%5 == 0 {
					r.tags = slices.Repeat(r.tags, 2)
				}
				if r.delete {
					r.tags = nil
				}
				orderLines = append(orderLines, map[bool]string{true: "!"}[r.delete]+r.id+"|"+r.version)
				for _, sku := range r.tags {
					itemLines = append(itemLines, fmt.Sprintf("%d>%s|%s|%d", place, r.id, sku, run))
				}
				if earlier, ok := winners[r.id]; !ok || r.beats(earlier, true) {
					winners[r.id] = r
				}
			}
			var counts providers.Counts
			for id, r := range winners {
				version, _ := strconv.Atoi(r.version)
				if want[id] == nil {
					want[id] = &basket{}
				}
				if stored := want[id]; version >= stored.version {
					stored.version = version
					stored.merge(r.tags, run, twins, &counts)
					if r.delete {
						delete(want, id)
					}
				}
			}
			got, err := f.db.Load(f.Context(), f.loadOf(targets, orderLines, itemLines))
			f.must(err)
			var rows []string
			for id, stored := range want {
				for _, item := range stored.items {
					rows = append(rows, fmt.Sprintf("%s|%s|%d", id, item.sku, item.run))
				}
			}
			f.holds(targets[1].Table, rows...)
			// Staged children of a parent with stored twins are written twice, and may be counted so.
			if got[1] != counts && (f.Provider != "sqlserver" || run < 2) {
				f.Fatalf("run %d counts %+v, want %+v", run, got[1], counts)
			}
			for how := range 9 {
				if id := strconv.Itoa(random.IntN(ids)); want[id] != nil {
					want[id].editByHand(f, id, how%3)
				}
			}
		}
		f.sifted(siftings, steps-1) // the first goes into empty tables
	})
}

// plainOrders has enough orders with one item each for them to be sifted.
func plainOrders(format string) (orderLines, itemLines []string) {
	for id := 1; id <= 1000; id++ {
		orderLines = append(orderLines, fmt.Sprintf("%d|1", id))
		itemLines = append(itemLines, fmt.Sprintf("%d>%[1]d|"+format, id))
	}
	return orderLines, itemLines
}

func family(f *fixture, childName string, childColumns ...string) []providers.Target {
	return []providers.Target{
		{Table: f.table("owners", "*id INT", "version INT"), Mode: providers.Merge},
		{Table: f.table(childName, append(lines("owner_id INT"), childColumns...)...), Mode: providers.Merge, ParentKey: lines("owner_id")},
	}
}

func TestManyChildrenShowAChangeOfEveryType(t *testing.T) {
	each(t, func(f *fixture) {
		var columns []string
		for i, column := range extremes {
			columns = append(columns, fmt.Sprintf("v%d %s", i, column.declared))
		}
		targets, siftings := family(f, "extreme_children", columns...), f.sifts(func() {})
		nulls := slices.Repeat(lines(null), len(extremes))
		// Each of the first children has one value, and then the next of its type.
		load := func(shift int) (counts string, children int) {
			orderLines, itemLines := plainOrders(strings.Join(nulls, "|"))
			for i, column := range extremes {
				all := append(lines(null), column.values...)
				for j := range all {
					values := slices.Clone(nulls)
					values[i] = all[(j+shift)%len(all)]
					children++
					itemLines[children-1] = fmt.Sprintf("%d>%[1]d|%s", children, strings.Join(values, "|"))
				}
			}
			_, counts, _ = strings.Cut(f.load(targets, orderLines, itemLines), ", ")
			return counts, children
		}
		_, n := load(0)
		for i, want := range lines("+0 ~0 =1000 -0", fmt.Sprintf("+%d ~0 =%d -%[1]d", n, 1000-n), "+0 ~0 =1000 -0") {
			got, _ := load(min(i, 1))
			f.equal(got, want)
		}
		f.sifted(siftings, 3)
	})
}

func TestManyChildrenStayInAColumnThatConvertsThem(t *testing.T) {
	each(t, func(f *fixture) {
		targets := family(f, "converted_children", "n INT")
		f.exec("ALTER TABLE converted_children ADD price " + f.pick("NUMERIC", "DECIMAL(18,4)", "numeric(18,4)"))
		targets[1].Table.Columns = append(targets[1].Table.Columns, f.table("prices", "price DECIMAL(9,2)").Columns...)
		orderLines, itemLines := plainOrders("1|2.50")
		f.load(targets, orderLines, itemLines)
		f.equal(f.load(targets, orderLines, itemLines), "+0 ~0 =1000 -0, +0 ~0 =1000 -0")
	})
}

func TestManyChildrenMayTradeAUniqueValue(t *testing.T) {
	each(t, func(f *fixture) {
		targets := family(f, "unique_children", "n INT +NOT NULL UNIQUE")
		orderLines, itemLines := plainOrders("%[1]d")
		f.load(targets, orderLines, itemLines)
		itemLines[0], itemLines[999] = "1>1|1000", "1000>1000|1"
		f.equal(f.load(targets, orderLines, itemLines), "+0 ~0 =1000 -0, +2 ~0 =998 -2")
	})
}

func TestAChildThatIsEditedWhileManyAreSiftedStillGoes(t *testing.T) {
	f := newFixture(t, "postgres")
	targets := family(f, "edited_children", "n INT")
	siftings := f.sifts(func() { f.exec("UPDATE edited_children SET n = 9 WHERE owner_id = 7") })
	orderLines, itemLines := plainOrders("1")
	f.load(targets, orderLines, itemLines)
	orderLines[0], itemLines[6] = "1|2", "7>7|2"
	f.equal(f.load(targets, orderLines, itemLines), "+0 ~1 =999 -0, +1 ~0 =999 -1")
	f.equal(fmt.Sprint(f.read("SELECT n FROM edited_children WHERE owner_id = 7")), "[2]")
	f.sifted(siftings, 1)
}

func TestManyChildrenOfParentsThatHaveAllChanged(t *testing.T) {
	each(t, func(f *fixture) {
		targets := family(f, "counted_children", "n INT")
		orderLines, itemLines := plainOrders("1")
		load := func(version int) string {
			for i := range orderLines {
				orderLines[i] = fmt.Sprintf("%d|%d", i+1, version)
			}
			return f.load(targets, orderLines, itemLines)
		}
		load(1)
		f.equal(load(2), "+0 ~1000 =0 -0, +0 ~0 =1000 -0")
		itemLines = append(itemLines, "1000>1000|5")
		f.equal(load(3), "+0 ~1000 =0 -0, +1 ~0 =1000 -0")
		itemLines[0] = "1>1|5"
		f.equal(load(4), "+0 ~1000 =0 -0, +1 ~0 =1000 -1")
		f.exec("INSERT INTO counted_children VALUES (2, 1), (1001, 1)")
		f.equal(load(5), "+0 ~1000 =0 -0, +1 ~0 =1000 -2")
		_, itemLines = plainOrders("7")
		f.equal(load(6), "+0 ~1000 =0 -0, +1000 ~0 =0 -1001")
		f.equal(fmt.Sprint(f.read("SELECT n, COUNT(*) FROM counted_children GROUP BY n")), "[1|1 7|1000]")
	})
}
