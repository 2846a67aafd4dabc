package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"
	"time"

	"github.com/decant/decant/examples/internal/shop"
)

// checkValues reads both tables whole, and fails unless every value is the catalog's.
func checkValues(ctx context.Context, db *sql.DB, catalog shop.Catalog) error {
	return checkValuesUpTo(ctx, db, catalog, math.MaxInt64)
}

// checkValuesUpTo leaves out the orders after lastID.
func checkValuesUpTo(ctx context.Context, db *sql.DB, catalog shop.Catalog, lastID int64) error {
	orders, items := tablesOf(catalog)
	for _, t := range []table{orders, items} {
		var want contents
		for id, tail := range t.rows() {
			want.add(id, t.tails[tail])
		}
		got, err := readContents(ctx, db, t, lastID)
		if err != nil {
			return err
		}
		if got.rows != want.rows {
			return fmt.Errorf("%s has %d rows, and the API %d", t.name, got.rows, want.rows)
		}
		if got.sum != want.sum {
			return fmt.Errorf("%s holds other values than the API", t.name)
		}
	}
	return nil
}

func readContents(ctx context.Context, db *sql.DB, t table, lastID int64) (got contents, err error) {
	rows, err := db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s <= %d", t.columnList(), t.name, t.columns[0], lastID))
	if err != nil {
		return got, err
	}
	defer rows.Close()
	var id int64
	tail := make([]any, len(t.columns)-1)
	targets := []any{&id}
	for i := range tail {
		targets = append(targets, &tail[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return got, err
		}
		got.add(id, tail)
	}
	return got, rows.Err()
}

// contents stands for a table's rows, in any order.
type contents struct {
	rows int64
	sum  uint64 // of their hashes
}

var seed = maphash.MakeSeed()

func (c *contents) add(id int64, tail []any) {
	text := strconv.AppendInt(make([]byte, 0, 256), id, 10)
	for _, value := range tail {
		text = appendValue(append(text, 0), value)
	}
	c.rows++
	c.sum += maphash.Bytes(seed, text)
}

// appendValue spells a value alike whichever driver has read it.
func appendValue(text []byte, value any) []byte {
	switch value := value.(type) {
	case []byte:
		return append(text, value...)
	case time.Time:
		return value.AppendFormat(text, time.DateTime+".999999999")
	case bool:
		if value {
			return append(text, '1')
		}
		return append(text, '0')
	}
	return fmt.Append(text, value)
}
