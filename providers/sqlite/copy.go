package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"math/bits"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// An INSERT is fastest with a few dozen rows.
const (
	rowsAtOnce   = 64
	valuesAtOnce = 4096
)

func (s *session) Copy(ctx context.Context, table schema.Table, batches sqlrun.Batches) error {
	into := " INTO " + s.db.QuoteTable(table.Name) + " (" + s.db.QuoteColumns(table.Columns) + ") VALUES "
	row := "(?" + strings.Repeat(", ?", len(table.Columns)-1) + ")"
	s.db.Trace("INSERT" + into + row + ", ...")
	verb, asked := "INSERT", false
	for rows, err := range batches {
		if err == nil && !asked && len(rows) >= rowsAtOnce {
			verb, err = s.insertVerb(ctx, table.Name.Table)
			asked = true
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		err = s.conn.Raw(func(conn any) error { return s.insert(conn.(driver.Conn), verb+into, row, table.Columns, rows) })
		if err != nil {
			return err
		}
	}
	return nil
}

// insertVerb is OR FAIL where it can be, since SQLite then keeps no copy of each page by which to undo
// a single statement: a failed load is rolled back whole. It would override a table's or trigger's own choice.
func (s *session) insertVerb(ctx context.Context, table string) (string, error) {
	definition, err := s.catalog.of(ctx, s.conn, table)
	if err != nil || s.catalog.triggered[foldCase(table)] || strings.Contains(strings.ToUpper(definition), "CONFLICT") {
		return "INSERT", err
	}
	var triggered bool
	err = s.conn.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM sqlite_temp_schema WHERE type = 'trigger')").Scan(&triggered)
	if triggered {
		return "INSERT", err
	}
	return "INSERT OR FAIL", err
}

func (s *session) insert(conn driver.Conn, start, row string, columns []schema.Column, rows []providers.Row) error {
	for len(rows) > 0 {
		// Powers of two, so that a few statements serve batches of any size.
		n := 1 << (bits.Len(uint(min(len(rows), rowsAtOnce, valuesAtOnce/len(columns)))) - 1)
		statement, err := s.bound.get(start+strconv.Itoa(n), func() (driver.Stmt, error) {
			return conn.Prepare(start + row + strings.Repeat(", "+row, n-1))
		})
		if err != nil {
			return err
		}
		if err := insertRows(s.tls, handleOf(statement), columns, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}
