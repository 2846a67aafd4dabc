package sqlite

import (
	"context"
	"database/sql/driver"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

func (s *session) Brief(ctx context.Context, text string, parameters ...string) (value string, rows int64, err error) {
	if err := ctx.Err(); err != nil {
		return "", 0, err
	}
	s.db.Trace(text)
	err = s.conn.Raw(func(conn any) error {
		statement, err := s.bound.get(text, func() (driver.Stmt, error) { return conn.(driver.Conn).Prepare(text) })
		if err == nil {
			value, rows, err = runBrief(s.tls, handleOf(statement), parameters)
		}
		return err
	})
	return value, rows, err
}

// runBrief takes one step, which is all that a statement about one row needs. The caller holds the connection.
func runBrief(tls *libc.TLS, statement uintptr, parameters []string) (value string, rows int64, err error) {
	size := 1 // so that an empty text has an address too, without which it would be NULL
	for _, text := range parameters {
		size += len(text)
	}
	b := newBinder(tls, statement, size)
	defer b.release()
	for _, text := range parameters {
		if code := b.bindText(text); code != sqlite3.SQLITE_OK {
			return "", 0, failureOf(tls, statement, code)
		}
	}
	switch code := sqlite3.Xsqlite3_step(tls, statement); {
	case code == sqlite3.SQLITE_ROW:
		text := sqlite3.Xsqlite3_column_text(tls, statement, 0)
		return string(libc.GoBytes(text, int(sqlite3.Xsqlite3_column_bytes(tls, statement, 0)))), 1, nil
	case code != sqlite3.SQLITE_DONE:
		return "", 0, failureOf(tls, statement, code)
	case sqlite3.Xsqlite3_stmt_readonly(tls, statement) != 0:
		return "", 0, nil
	}
	return "", sqlite3.Xsqlite3_changes64(tls, sqlite3.Xsqlite3_db_handle(tls, statement)), nil
}
