package extract

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const orderTables = `
table "orders" {
  source = source.s
  key    = ["id"]
  column "id"         { type = "BIGINT" }
  column "reference"  { type = "UNIQUEIDENTIFIER" }
  column "status"     { type = "NVARCHAR(20)" }
  column "paid"       { type = "BIT" }
  column "total"      { type = "DECIMAL(18,2)" }
  column "currency"   { type = "NVARCHAR(3)" }
  column "created_at" { type = "DATETIME2" }
  column "updated_at" { type = "DATETIMEOFFSET" }
  column "note"       {}
  column "customer_id" {
    type = "INT"
    path = "customer.id"
  }
  column "name"    { path = "customer.name" }
  column "email"   { path = "customer.email" }
  column "city"    { path = "customer.address.city" }
  column "country" { path = "customer.address.country" }
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "items[*]"
  column "sku"   {}
  column "title" {}
  column "qty"   { type = "INT" }
  column "price" { type = "DECIMAL(18,2)" }
}`

const ordersInPage = 1000

func orderPage() []byte {
	var orders []string
	for id := range ordersInPage {
		var items []string
		for n := range 3 {
			items = append(items, fmt.Sprintf(`{"sku":"SKU-%05d","title":"Article %d","qty":%d,"price":%d.%02d}`, id*7+n, id%97, n+1, id%300, id%100))
		}
		orders = append(orders, fmt.Sprintf(`{"id":%d,"reference":"6f9619ff-8b86-d011-b42d-%012x","status":"shipped","paid":%t,"total":%d.%02d,"currency":"EUR",`+
			`"created_at":"2026-03-%02dT10:15:00Z","updated_at":"2026-04-%02dT08:30:12.250+02:00","note":"Leave it at the side door, please",`+
			`"customer":{"id":%d,"name":"Customer %[8]d","email":"customer%[8]d@shop.example","address":{"city":"Zürich","country":"CH"}},"items":[%s]}`,
			1_000_000+id, id, id%2 == 0, id*3, id%100, id%28+1, id%28+1, 5000+id, strings.Join(items, ",")))
	}
	return []byte(`{"data":[` + strings.Join(orders, ",") + `],"next":"page2"}`)
}

// BenchmarkOrders does all that happens to a page between the network and the
// database: checking it, extraction, conversion, and what pagination asks of it.
func BenchmarkOrders(b *testing.B) {
	page := orderPage()
	for _, stream := range []bool{false, true} {
		b.Run(fmt.Sprint("stream=", stream), func(b *testing.B) {
			f := setUp(b, fmt.Sprint("records = \"$.data[*]\"\nstream = ", stream), orderTables)
			options, rows := f.source.Format, 0
			next := options.KeyPath("next")
			options.Lookups = []*format.Path{next}
			extractor := f.program.Start(providers.Scope{}, 1, Output{Rows: func(_ int, batch []providers.Row) error {
				rows += len(batch)
				return nil
			}})
			b.SetBytes(int64(len(page)))
			b.ReportAllocs()
			for b.Loop() {
				rows = 0
				for doc, err := range format.Open(format.Input{Body: bytes.NewBuffer(page)}, options) {
					if err != nil {
						b.Fatal(err)
					}
					err = extractor.Extract(providers.Document{Document: doc})
					link, _ := doc.Lookup(next)
					if count, _ := doc.Count(); err != nil || count != ordersInPage || rows != 4*ordersInPage || link.Text != "page2" {
						b.Fatalf("%d records, %d rows, next %q, error %v", count, rows, link.Text, err)
					}
				}
			}
		})
	}
}
