package conformance

import (
	"iter"
	"strconv"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/schema"
)

const itemsPerOrder = 3

// madeRows makes up orders and their items in flat memory.
type madeRows struct {
	first, orders int64
	version       int64 // a value in every row
	templates     [2][]schema.Value
}

func (m madeRows) Of(target int) iter.Seq2[[]providers.Row, error] {
	perOrder := []int64{1, itemsPerOrder}[target]
	return func(yield func([]providers.Row, error) bool) {
		batch := make([]providers.Row, min(m.orders*perOrder, 1000))
		for i := range batch {
			batch[i].Values = append([]schema.Value(nil), m.templates[target]...)
		}
		for id := int64(0); id < m.orders*perOrder; {
			for i := range batch {
				row := &batch[i]
				row.ID, row.Parent = id, id/perOrder
				row.Values[0].Int, row.Values[1].Int, row.Values[2].Int = m.first+id/perOrder, id%perOrder, m.version
				id++
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func (m madeRows) Wait() (providers.Arrival, error) {
	return providers.Arrival{
		Rows:        []int64{m.orders, m.orders * itemsPerOrder},
		Checkpoints: map[string]string{strconv.FormatInt(m.first, 10): "2026-12-24T10:00:00Z"},
	}, nil
}

func benchmarkTables(f *fixture) ([]providers.Target, madeRows) {
	targets := []providers.Target{
		{Table: f.table("bench_orders", "*id BIGINT", "shop INT", "version INT", "status NVARCHAR(20)", "email NVARCHAR(255)", "city NVARCHAR(255)",
			"note NVARCHAR(MAX)", "total DECIMAL(18,6)", "paid BIT", "day DATE", "updated DATETIME2", "token UNIQUEIDENTIFIER")},
		{Table: f.table("bench_items", "order_id BIGINT", "line INT", "version INT", "sku NVARCHAR(40)", "price DECIMAL(18,6)"), ParentKey: lines("order_id")},
	}
	f.exec("CREATE INDEX bench_items_order ON bench_items (order_id)")
	sample := network(f.loadOf(targets,
		lines("1|1|1|shipped|someone@example.com|Düsseldorf|Leave it with the neighbours on the second floor|1234.5|1|2026-12-24|2026-12-24T10:00:00Z|00112233-4455-6677-8899-aabbccddeeff"),
		lines("1>1|1|1|SKU-0012345|19.99"))).rows
	return targets, madeRows{templates: [2][]schema.Value{sample[0][0].Values, sample[1][0].Values}}
}

// BenchmarkLoad loads 50,000 orders with 150,000 items.
func BenchmarkLoad(b *testing.B) {
	for _, provider := range databasetest.Providers {
		for _, name := range lines("replace", "merge-unchanged", "merge-changed") {
			b.Run(provider+"/"+name, func(b *testing.B) {
				f := newFixture(b, provider)
				targets, rows := benchmarkTables(f)
				rows.orders = 50_000
				load := func(mode providers.Mode) {
					targets[0].Mode, targets[1].Mode = mode, mode
					_, err := f.db.Load(b.Context(), providers.Load{Targets: targets, Rows: rows})
					f.must(err)
				}
				load(providers.Replace)
				b.ReportAllocs()
				for b.Loop() {
					if name == "merge-changed" {
						rows.version++
					}
					load(map[bool]providers.Mode{true: providers.Replace, false: providers.Merge}[name == "replace"])
				}
			})
		}
	}
}

// BenchmarkSmallLoad commits one order, its items and a checkpoint.
func BenchmarkSmallLoad(b *testing.B) {
	for _, provider := range databasetest.Providers {
		b.Run(provider, func(b *testing.B) {
			f := newFixture(b, provider)
			targets, rows := benchmarkTables(f)
			targets[0].Mode, targets[1].Mode, rows.orders = providers.Merge, providers.Merge, 1
			b.ReportAllocs()
			for b.Loop() {
				rows.first++
				_, err := f.db.Load(b.Context(), providers.Load{Targets: targets, Rows: rows, Shared: true, Stream: providers.Stream{Source: "bench"}})
				f.must(err)
			}
		})
	}
}
