package shop

import (
	"context"
	"database/sql"
	"fmt"
)

// totals is what the rows of a load add up to.
type totals struct {
	orders, ids, cents         int64
	items, parents, quantities int64
}

// Check compares the counts and sums of the tables orders and order_items
// with those of the catalog.
func (c Catalog) Check(ctx context.Context, db *sql.DB) error {
	var got, want totals
	err := db.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE(SUM(id), 0), COALESCE(SUM(CAST(ROUND(total * 100, 0) AS BIGINT)), 0) FROM orders`).
		Scan(&got.orders, &got.ids, &got.cents)
	if err != nil {
		return err
	}
	err = db.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE(SUM(order_id), 0), COALESCE(SUM(quantity), 0) FROM order_items`).
		Scan(&got.items, &got.parents, &got.quantities)
	if err != nil {
		return err
	}
	for id := 1; id <= c.Orders; id++ {
		order := c.Order(id)
		want.orders++
		want.ids += order.ID
		want.cents += int64(order.Total)
		for _, item := range order.Items {
			want.items++
			want.parents += order.ID
			want.quantities += item.Quantity
		}
	}
	if got != want {
		return fmt.Errorf("the tables add up to %+v, but the API's orders to %+v", got, want)
	}
	return nil
}
