package main

import (
	"iter"
	"strings"

	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/internal/each"
)

// table is the rows of one table of main.hcl, ready-made for the floor. Its
// first column is an order's id. The others repeat after shop.Period orders,
// so they are held only once.
type table struct {
	name     string
	columns  []string
	orders   int
	perOrder int
	tails    [][]any // nil, int64, bool, string, shop.Cents or time.Time
}

func tablesOf(catalog shop.Catalog) (orders, items table) {
	orders = table{name: "orders", orders: catalog.Orders, perOrder: 1, columns: []string{
		"id", "reference", "status", "paid", "currency", "total", "shipping",
		"created_at", "updated_at", "note", "customer_id", "customer", "city", "country",
	}}
	items = table{name: "order_items", orders: catalog.Orders, perOrder: catalog.Items, columns: []string{
		"order_id", "sku", "name", "quantity", "price",
	}}
	for id := 1; id <= min(catalog.Orders, shop.Period); id++ {
		o := catalog.Order(id)
		var note any
		if o.Note != nil {
			note = *o.Note
		}
		orders.tails = append(orders.tails, []any{
			o.Reference, o.Status, o.Paid, o.Currency, o.Total, o.Shipping, o.CreatedAt, o.UpdatedAt,
			note, o.Customer.ID, o.Customer.Name, o.Customer.Address.City, o.Customer.Address.Country,
		})
		for _, item := range o.Items {
			items.tails = append(items.tails, []any{item.SKU, item.Name, item.Quantity, item.Price})
		}
	}
	return orders, items
}

func (t table) columnList() string { return strings.Join(t.columns, ", ") }

// rows yields each row's id and the index of its tail.
func (t table) rows() iter.Seq2[int64, int] {
	return func(yield func(int64, int) bool) {
		for row := range t.orders * t.perOrder {
			if !yield(int64(1+row/t.perOrder), row%len(t.tails)) {
				return
			}
		}
	}
}

// converted returns the tails with each value put through convert.
func (t table) converted(convert func(any) any) [][]any {
	return each.Map(t.tails, func(tail []any) []any { return each.Map(tail, convert) })
}
