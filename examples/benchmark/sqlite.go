package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"github.com/decant/decant/examples/internal/shop"
)

// parametersPerInsert balances the cost of a statement against that of binding,
// which in this driver grows with the square of the parameters.
const parametersPerInsert = 200

var sqliteBulk = bulkPath{
	open: func(url string) (*sql.DB, error) {
		// As durable as decant's own connection, with a larger cache.
		return sql.Open("sqlite", strings.TrimPrefix(url, "sqlite:")+"?_pragma=synchronous(NORMAL)&_pragma=cache_size(-64000)")
	},
	ready:   readySQLite,
	stage:   stageLike,
	version: "SELECT 'SQLite ' || sqlite_version()",
	begin:   "BEGIN IMMEDIATE",
	empty:   "DELETE FROM %s",
}

func readySQLite(t table) (send, error) {
	tails := t.converted(func(value any) any {
		switch value := value.(type) {
		case shop.Cents:
			return value.String()
		case time.Time:
			return value.Format(time.DateTime)
		}
		return value
	})
	return func(ctx context.Context, driverConn any, into string) error {
		rowsPerInsert := parametersPerInsert / len(t.columns)
		row := "(?" + strings.Repeat(",?", len(t.columns)-1) + ")"
		prepare := func(rows int) (driver.Stmt, error) {
			return driverConn.(driver.Conn).Prepare(fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s", into, t.columnList(), row, strings.Repeat(","+row, rows-1)))
		}
		full, err := prepare(rowsPerInsert)
		if err != nil {
			return err
		}
		defer full.Close()
		args := make([]driver.NamedValue, 0, rowsPerInsert*len(t.columns))
		for id, tail := range t.rows() {
			args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: id})
			for _, value := range tails[tail] {
				args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: value})
			}
			if len(args) == cap(args) {
				if err := insert(ctx, full, args); err != nil {
					return err
				}
				args = args[:0]
			}
		}
		if len(args) == 0 {
			return nil
		}
		rest, err := prepare(len(args) / len(t.columns))
		if err != nil {
			return err
		}
		defer rest.Close()
		return insert(ctx, rest, args)
	}, nil
}

func insert(ctx context.Context, statement driver.Stmt, args []driver.NamedValue) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// For a context that can end, the driver starts a goroutine each time.
	_, err := statement.(driver.StmtExecContext).ExecContext(context.WithoutCancel(ctx), args)
	return err
}
