package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"slices"
	"strings"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

const rowID = "_rowid_"

// Place errs on the safe side about a table WITHOUT ROWID.
func (s *session) Place(ctx context.Context, table schema.Table) (string, error) {
	definition, err := s.catalog.of(ctx, s.conn, table.Name.Table)
	if err != nil || strings.Contains(strings.ToUpper(definition), "ROWID") || !strings.HasPrefix(definition, "CREATE TABLE") {
		return "", err
	}
	types := map[string]string{}
	var name, written string
	err = sqlrun.EachRow(ctx, s.conn.QueryContext, "SELECT name, type FROM pragma_table_info(?)", []any{table.Name.Table}, []any{&name, &written}, func() {
		types[foldCase(name)] = written
	})
	converts := func(column schema.Column) bool { return !keepsValues(types[foldCase(column.Name)], column.Type) }
	if err != nil || slices.ContainsFunc(table.Columns, converts) {
		return "", err
	}
	return "t." + rowID, nil
}

// keepsValues reports whether a column of the type that is written gives back t's values as they were bound.
func keepsValues(written string, t schema.Type) bool {
	_, like := liveType(written)
	switch {
	case t.IsInteger():
		return like.IsInteger()
	case t.Kind == schema.Bit, t.Kind == schema.Float, t.Kind == schema.VarBinary:
		return like.Kind == t.Kind
	}
	return keepsText(written)
}

// AtPlaces prefers a range, which SQLite deletes in one pass.
func (*session) AtPlaces(places []int64) (condition string, parameters []any) {
	if first, last := slices.Min(places), slices.Max(places); last-first == int64(len(places)-1) {
		return "t." + rowID + " BETWEEN ?1 AND ?2", []any{first, last}
	}
	list, _ := json.Marshal(places) // numbers always encode
	return "t." + rowID + " IN (SELECT value FROM json_each(?1))", []any{string(list)}
}

// cursor is its own current row. It compares the values where SQLite has them: the driver would allocate for each.
type cursor struct {
	conn      *sql.Conn
	prepared  driver.Stmt
	tls       *libc.TLS
	statement uintptr
	columns   []schema.Column
}

// The columns of a cursor's query.
const (
	parentCell int32 = iota
	placeCell
	firstValueCell
)

func (s *session) Open(_ context.Context, query string, columns []schema.Column) (sqlrun.Cursor, error) {
	s.db.Trace(query)
	c := &cursor{conn: s.conn, columns: columns}
	err := s.conn.Raw(func(conn any) (err error) {
		c.prepared, err = conn.(driver.Conn).Prepare(query)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.tls, c.statement = libc.NewTLS(), handleOf(c.prepared)
	return c, nil
}

func (c *cursor) Fetch(ctx context.Context, n int, visit func(sqlrun.StoredRow) error) (visited int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	err = c.conn.Raw(func(any) error {
		defer c.interruptAfter(ctx)()
		for ; visited < n; visited++ {
			code := sqlite3.Xsqlite3_step(c.tls, c.statement)
			if code == sqlite3.SQLITE_DONE {
				return nil
			}
			if code != sqlite3.SQLITE_ROW {
				return failureOf(c.tls, c.statement, code)
			}
			if err := visit(c); err != nil {
				return err
			}
		}
		return nil
	})
	return visited, err
}

// interruptAfter ends the step that is running when ctx ends. One step can take minutes, as when
// it indexes a large table. Once stop has returned, the connection is no longer touched.
func (c *cursor) interruptAfter(ctx context.Context) (stop func()) {
	connection, done := sqlite3.Xsqlite3_db_handle(c.tls, c.statement), make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		defer close(done)
		tls := libc.NewTLS() // the cursor's is in use
		defer tls.Close()
		sqlite3.Xsqlite3_interrupt(tls, connection)
	})
	return func() {
		if !detach() {
			<-done
		}
	}
}

func (c *cursor) Close(context.Context) error {
	c.tls.Close()
	return c.conn.Raw(func(any) error { return c.prepared.Close() })
}

func (c *cursor) Parent() int64 { return sqlite3.Xsqlite3_column_int64(c.tls, c.statement, parentCell) }

func (c *cursor) Place() (int64, bool) {
	found := sqlite3.Xsqlite3_column_type(c.tls, c.statement, placeCell) != sqlite3.SQLITE_NULL
	return sqlite3.Xsqlite3_column_int64(c.tls, c.statement, placeCell), found
}

func (c *cursor) Holds(values []schema.Value) bool {
	for i := range values {
		if !c.isStored(firstValueCell+int32(i), &values[i], &c.columns[i].Type) {
			return false
		}
	}
	return true
}

// isStored reports whether a cell has what bind makes of value.
func (c *cursor) isStored(cell int32, value *schema.Value, t *schema.Type) bool {
	class := sqlite3.Xsqlite3_column_type(c.tls, c.statement, cell)
	if !value.Valid {
		return class == sqlite3.SQLITE_NULL
	}
	switch t.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Bit:
		return class == sqlite3.SQLITE_INTEGER && sqlite3.Xsqlite3_column_int64(c.tls, c.statement, cell) == value.Int
	case schema.Float:
		return class == sqlite3.SQLITE_FLOAT && sqlite3.Xsqlite3_column_double(c.tls, c.statement, cell) == value.Float()
	case schema.VarBinary:
		return class == sqlite3.SQLITE_BLOB && c.hasBytes(cell, sqlite3.Xsqlite3_column_blob(c.tls, c.statement, cell), value.Text)
	}
	return class == sqlite3.SQLITE_TEXT && c.hasBytes(cell, sqlite3.Xsqlite3_column_text(c.tls, c.statement, cell), value.Format(*t))
}

func (c *cursor) hasBytes(cell int32, address uintptr, want string) bool {
	return string(libc.GoBytes(address, int(sqlite3.Xsqlite3_column_bytes(c.tls, c.statement, cell)))) == want
}
