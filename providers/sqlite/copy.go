package sqlite

import (
	"context"
	"math/bits"
	"strconv"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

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

func (s *session) NeedsStaging(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY || code == sqlite3.SQLITE_CONSTRAINT_UNIQUE
}

func (s *session) insert(ctx context.Context, table string, columns []schema.Column, batches sqlrun.Batches) error {
	into := "INSERT INTO " + table + " (" + s.db.QuoteColumns(columns) + ") VALUES "
	row := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	s.db.trace(into + row + ", ...")
	// These statements are brief, and the driver starts a goroutine for each that can be cancelled.
	brief := context.WithoutCancel(ctx)
	var args []any
	for rows, err := range batches {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		for len(rows) > 0 {
			// Powers of two, so that a few statements serve batches of any size.
			n := 1 << (bits.Len(uint(min(len(rows), rowsAtOnce, valuesAtOnce/len(columns)))) - 1)
			statement, err := s.prepare(brief, into+strconv.Itoa(n), func() string { return into + row + strings.Repeat(", "+row, n-1) })
			if err != nil {
				return err
			}
			args = args[:0]
			for _, row := range rows[:n] {
				for i := range row.Values {
					args = append(args, stored(&row.Values[i], &columns[i].Type))
				}
			}
			if _, err := statement.ExecContext(brief, args...); err != nil {
				return err
			}
			rows = rows[n:]
		}
	}
	return nil
}

func stored(value *schema.Value, t *schema.Type) any {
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
