package extract

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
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

// notation writes an order. Its verbs are those of orders, and an item's are its sku, title, quantity and price.
type notation struct {
	count, rowsOfEach                int
	start, order, item, between, end string
}

func (n notation) orders() []byte {
	var orders []string
	for id := range n.count {
		var items []string
		for i := range 3 {
			items = append(items, fmt.Sprintf(n.item, fmt.Sprintf("SKU-%05d", id*7+i), fmt.Sprint("Article ", id%97), i+1, fmt.Sprintf("%d.%02d", id%300, id%100)))
		}
		orders = append(orders, fmt.Sprintf(n.order, 1_000_000+id, fmt.Sprintf("6f9619ff-8b86-d011-b42d-%012x", id), id%2 == 0, fmt.Sprintf("%d.%02d", id*3, id%100),
			fmt.Sprintf("2026-03-%02dT10:15:00Z", id%28+1), fmt.Sprintf("2026-04-%02dT08:30:12.250+02:00", id%28+1), 5000+id, strings.Join(items, n.between)))
	}
	return []byte(n.start + strings.Join(orders, n.between) + n.end)
}

var (
	jsonOrders = notation{
		count: ordersInPage, rowsOfEach: 4,
		start: `{"data":[`, between: ",", end: `],"next":"page2"}`,
		order: `{"id":%d,"reference":"%s","status":"shipped","paid":%t,"total":%s,"currency":"EUR","created_at":"%s","updated_at":"%s","note":"Leave it at the side door, please",` +
			`"customer":{"id":%d,"name":"Customer %[7]d","email":"customer%[7]d@shop.example","address":{"city":"Zürich","country":"CH"}},"items":[%s]}`,
		item: `{"sku":"%s","title":"%s","qty":%d,"price":%s}`,
	}
	xmlOrders = notation{
		count: ordersInPage, rowsOfEach: 4,
		start: `<?xml version="1.0"?><page xmlns="urn:shop"><data>`, between: "\n", end: `</data><next>page2</next></page>`,
		order: `<order id="%d"><reference>%s</reference><status>shipped</status><paid>%t</paid><total>%s</total><currency>EUR</currency>` +
			`<created_at>%s</created_at><updated_at>%s</updated_at><note>Side door &amp; ring, please</note><customer><id>%d</id><name>Customer %[7]d</name>` +
			`<email>customer%[7]d@shop.example</email><address><city>Zürich</city><country>CH</country></address></customer><items>%s</items></order>`,
		item: `<item sku="%s"><title>%s</title><qty>%d</qty><price>%s</price></item>`,
	}
	csvOrders = notation{
		count: 10 * ordersInPage, rowsOfEach: 1,
		start: "id,reference,status,paid,total,currency,created_at,updated_at,note,customer.id,customer.name,customer.email,customer.address.city,customer.address.country\n",
		order: `%d,%s,shipped,%t,%s,EUR,%s,%s,"Leave it at the side door, please",%d,Customer %[7]d,customer%[7]d@shop.example,Zürich,CH%.0[8]s`, between: "\n", end: "\n",
	}
)

func BenchmarkOrders(b *testing.B) {
	benchmarkPage(b, jsonOrders, `records = "$.data[*]"`, orderTables, "next")
}

func BenchmarkXML(b *testing.B) {
	page := xmlOrders.orders()
	benchmarkLibrary(b, "encoding-xml", page, func() func() error {
		decoder := xml.NewDecoder(bytes.NewReader(page))
		return func() error { _, err := decoder.Token(); return err }
	})
	tables := strings.NewReplacer("customer.address.", "customer/address/", "customer.", "customer/", "items[*]", "items/item").Replace(orderTables)
	benchmarkPage(b, xmlOrders, "format = \"xml\"\nrecords = \"/page/data/order\"", tables, "/page/next")
}

// A line of CSV has an order's 14 columns, without its items.
func BenchmarkCSV(b *testing.B) {
	page := csvOrders.orders()
	for _, reuses := range []bool{false, true} {
		benchmarkLibrary(b, fmt.Sprint("encoding-csv,ReuseRecord=", reuses), page, func() func() error {
			reader := csv.NewReader(bytes.NewReader(page))
			reader.ReuseRecord = reuses
			return func() error { _, err := reader.Read(); return err }
		})
	}
	table, _, _ := strings.Cut(orderTables, `table "items"`)
	benchmarkPage(b, csvOrders, `format = "csv"`, table, "")
}

// BenchmarkTinyDocument is what a control row with one record costs.
func BenchmarkTinyDocument(b *testing.B) {
	f := setUp(b, `cursor { path = "updated_at" }
		query = { since = cursor.value }`, `table "t" {
		source = source.s
		key    = ["id"]
		column "id" { type = "INT" }
		column "name" {}
		column "updated_at" { type = "DATETIME2" }
	}`)
	page := []byte(`[{"id":1,"name":"x","updated_at":"2026-03-01T10:15:00Z"}]`)
	out := Output{Rows: func(int, []providers.Row) error { return nil }, Cursor: func(schema.Raw) (cursor.Standing, error) { return cursor.Due, nil }}
	b.ReportAllocs()
	for b.Loop() {
		for doc, err := range format.Open(format.Input{Body: bytes.NewBuffer(page), ContentType: "application/json"}, f.source.Format) {
			if err != nil {
				b.Fatal(err)
			}
			extractor := f.program.Start(providers.Scope{}, 1, out)
			err = extractor.Extract(providers.Document{Document: doc})
			if count, _ := doc.Count(); err != nil || count != 1 || extractor.Seen()[0].Rows != 1 {
				b.Fatalf("%d records, error %v", count, err)
			}
		}
	}
}

// benchmarkLibrary only reads each token or record of a page, and keeps nothing.
func benchmarkLibrary(b *testing.B, name string, page []byte, open func() (next func() error)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(page)))
		b.ReportAllocs()
		for b.Loop() {
			next := open()
			var err error
			for err == nil {
				err = next()
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
}

// benchmarkPage does all that happens to a page between the network and the database, streamed and not:
// reading it into memory, checking its encoding and syntax, extraction, conversion, and what pagination asks of it.
func benchmarkPage(b *testing.B, in notation, source, tables, nextPath string) {
	page := in.orders()
	for _, stream := range []bool{false, true} {
		b.Run(fmt.Sprint("stream=", stream), func(b *testing.B) {
			f := setUp(b, fmt.Sprint(source, "\nstream = ", stream), tables)
			options, rows := f.source.Format, 0
			if nextPath != "" {
				next, err := options.ParsePath(nextPath)
				if err != nil {
					b.Fatal(err)
				}
				options.Lookups = []*format.Path{next}
			}
			extractor := f.program.Start(providers.Scope{}, 1, Output{Rows: func(_ int, batch []providers.Row) error {
				rows += len(batch)
				return nil
			}})
			b.SetBytes(int64(len(page)))
			b.ReportAllocs()
			for b.Loop() {
				rows = 0
				var body io.Reader = bytes.NewReader(page)
				if !stream {
					body = bytes.NewBuffer(bytes.Clone(page)) // as it is received: Open takes a buffer over
				}
				for doc, err := range format.Open(format.Input{Body: body}, options) {
					if err != nil {
						b.Fatal(err)
					}
					err = extractor.Extract(providers.Document{Document: doc})
					if count, _ := doc.Count(); err != nil || count != in.count || rows != in.rowsOfEach*in.count || doc.Digest() == 0 {
						b.Fatalf("%d records, %d rows, error %v", count, rows, err)
					}
					for _, next := range options.Lookups {
						if link, err := doc.Lookup(next); link.Text != "page2" {
							b.Fatalf("next is %q, error %v", link.Text, err)
						}
					}
				}
			}
			if unmatched := extractor.Unmatched(); len(unmatched) > 0 {
				b.Fatalf("columns without a value: %v", unmatched)
			}
		})
	}
}
