package main

import (
	"iter"
	"strings"

	"github.com/decant/decant/examples/internal/shop"
)

// table is the rows of one table of main.hcl, ready-made for the floor. Its
// first column is an order's id. The others repeat after shop.Period orders,
// so they are held only once.
type table struct {
	name     string
	columns  []string
	orders   int
	perOrder int
	tails    [][]any // int64, bool, string, *string, shop.Cents or time.Time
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
		orders.tails = append(orders.tails, []any{
			o.Reference, o.Status, o.Paid, o.Currency, o.Total, o.Shipping, o.CreatedAt, o.UpdatedAt,
			o.Note, o.Customer.ID, o.Customer.Name, o.Customer.Address.City, o.Customer.Address.Country,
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

// converted returns the tails with each value that is not NULL put through convert.
func (t table) converted(convert func(any) any) [][]any {
	tails := make([][]any, len(t.tails))
	for i, tail := range t.tails {
		tails[i] = make([]any, len(tail))
		for j, value := range tail {
			if text, optional := value.(*string); !optional {
				tails[i][j] = convert(value)
			} else if text != nil {
				tails[i][j] = convert(*text)
			}
		}
	}
	return tails
}
