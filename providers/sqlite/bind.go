package sqlite

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file hands rows to SQLite's C interface. The driver would allocate twice
// for each text, which adds half to the time that SQLite takes to store it.

// handleOf is the sqlite3_stmt that the driver has prepared, and still owns.
func handleOf(statement driver.Stmt) uintptr {
	return uintptr(reflect.ValueOf(statement).Elem().FieldByName("pstmt").Uint())
}

// insertRows runs a statement that has a parameter for each value of rows. The caller holds the connection.
func insertRows(tls *libc.TLS, statement uintptr, columns []schema.Column, rows []providers.Row) error {
	size := textBytes(rows)
	b := newBinder(tls, statement, size)
	defer b.release()
	for _, row := range rows {
		for i := range row.Values {
			if code := b.bind(&row.Values[i], &columns[i].Type); code != sqlite3.SQLITE_OK {
				return failureOf(tls, statement, code)
			}
		}
	}
	if code := sqlite3.Xsqlite3_step(tls, statement); code != sqlite3.SQLITE_DONE {
		return failureOf(tls, statement, code)
	}
	return nil
}

// textBytes is enough for the values of rows as text.
func textBytes(rows []providers.Row) (size int) {
	for _, row := range rows {
		for i := range row.Values {
			size += max(len(row.Values[i].Text), len(time.RFC3339Nano))
		}
	}
	return size
}

// binder gives a statement its parameters in order. Their texts go into one
// stretch of SQLite's memory, where it reads them.
type binder struct {
	tls       *libc.TLS
	statement uintptr
	parameter int32
	size      int     // of the stretch
	room      []byte  // what is left of the stretch
	next      uintptr // its address
}

// newBinder has room for size bytes of text.
func newBinder(tls *libc.TLS, statement uintptr, size int) binder {
	start := tls.Alloc(size)
	return binder{tls: tls, statement: statement, size: size, room: libc.GoBytes(start, size), next: start}
}

// release leaves the statement ready for its next use.
func (b *binder) release() {
	sqlite3.Xsqlite3_reset(b.tls, b.statement)
	sqlite3.Xsqlite3_clear_bindings(b.tls, b.statement)
	b.tls.Free(b.size)
}

// following numbers the next parameter.
func (b *binder) following() int32 {
	b.parameter++
	return b.parameter
}

func (b *binder) bind(value *schema.Value, t *schema.Type) (code int32) {
	if !value.Valid {
		return sqlite3.Xsqlite3_bind_null(b.tls, b.statement, b.following())
	}
	switch t.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Bit:
		return sqlite3.Xsqlite3_bind_int64(b.tls, b.statement, b.following(), value.Int)
	case schema.Float:
		return sqlite3.Xsqlite3_bind_double(b.tls, b.statement, b.following(), value.Float())
	case schema.VarBinary:
		return sqlite3.Xsqlite3_bind_blob64(b.tls, b.statement, b.following(), b.place(value.Text), uint64(len(value.Text)), sqlite3.SQLITE_STATIC)
	}
	return b.bindText(value.Format(*t))
}

func (b *binder) bindText(text string) (code int32) {
	return sqlite3.Xsqlite3_bind_text64(b.tls, b.statement, b.following(), b.place(text), uint64(len(text)), sqlite3.SQLITE_STATIC, sqlite3.SQLITE_UTF8)
}

// place copies text, and returns its address.
func (b *binder) place(text string) uintptr {
	address := b.next
	copy(b.room, text)
	b.room, b.next = b.room[len(text):], b.next+uintptr(len(text))
	return address
}

// failure is worded as the driver's errors are.
type failure struct {
	text string
	code int
}

func (f failure) Error() string { return fmt.Sprintf("%s (%d)", f.text, f.code) }

func failureOf(tls *libc.TLS, statement uintptr, code int32) error {
	text := libc.GoString(sqlite3.Xsqlite3_errstr(tls, code))
	if detail := libc.GoString(sqlite3.Xsqlite3_errmsg(tls, sqlite3.Xsqlite3_db_handle(tls, statement))); detail != text {
		text += ": " + detail
	}
	return failure{text, int(code)}
}
