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

func (s *session) Copy(ctx context.Context, table schema.Table, rows sqlrun.Batches) error {
	return s.insert(ctx, s.db.QuoteTable(table.Name), table.Columns, rows)
}

func (s *session) insert(ctx context.Context, table string, columns []schema.Column, batches sqlrun.Batches) error {
	into := "INSERT INTO " + table + " (" + s.db.QuoteColumns(columns) + ") VALUES "
	row := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	s.db.Trace(into + row + ", ...")
	// database/sql would copy every argument, so these statements are the driver's own.
	return s.conn.Raw(func(conn any) error {
		for rows, err := range batches {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for len(rows) > 0 {
				// Powers of two, so that a few statements serve batches of any size.
				n := 1 << (bits.Len(uint(min(len(rows), rowsAtOnce, valuesAtOnce/len(columns)))) - 1)
				statement, err := s.inserts.get(into+strconv.Itoa(n), func() (driver.Stmt, error) {
					return conn.(driver.Conn).Prepare(into + row + strings.Repeat(", "+row, n-1))
				})
				if err != nil {
					return err
				}
				if err := s.send(statement, columns, rows[:n]); err != nil {
					return err
				}
				rows = rows[n:]
			}
		}
		return nil
	})
}

func (s *session) send(statement driver.Stmt, columns []schema.Column, rows []providers.Row) error {
	args := s.args[:0]
	for _, row := range rows {
		for i := range row.Values {
			args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: stored(&row.Values[i], &columns[i].Type)})
		}
	}
	s.args = args
	// The statement is brief, and the driver starts a goroutine for each that can be cancelled.
	_, err := statement.(driver.StmtExecContext).ExecContext(context.Background(), args)
	return err
}

func stored(value *schema.Value, t *schema.Type) driver.Value {
	if !value.Valid {
		return nil
	}
	switch t.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Bit:
		return value.Int
	case schema.Float:
		return value.Float()
	case schema.VarBinary:
		return []byte(value.Text)
	}
	return value.Format(*t)
}
