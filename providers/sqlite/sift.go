package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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
func (*session) AtPlaces(places []int64) (condition, parameter string) {
	if first, last := slices.Min(places), slices.Max(places); last-first == int64(len(places)-1) {
		return "t." + rowID + " BETWEEN ?1 ->> 0 AND ?1 ->> 1", fmt.Sprintf("[%d,%d]", first, last)
	}
	list, _ := json.Marshal(places) // numbers always encode
	return "t." + rowID + " IN (SELECT value FROM json_each(?1))", string(list)
}

// cursor is its own current row.
type cursor struct {
	rows    *sql.Rows
	columns []schema.Column
	cells   []any // the parent, the place and the columns
	targets []any
}

func (s *session) Open(ctx context.Context, query string, columns []schema.Column) (sqlrun.Cursor, error) {
	s.db.Trace(query)
	// The driver would watch for a cancellation anew at each row.
	rows, err := s.conn.QueryContext(context.WithoutCancel(ctx), query) //nolint:rowserrcheck // Fetch does
	c := &cursor{rows: rows, columns: columns, cells: make([]any, 2+len(columns))}
	for i := range c.cells {
		c.targets = append(c.targets, &c.cells[i])
	}
	return c, err
}

func (c *cursor) Fetch(_ context.Context, n int, visit func(sqlrun.StoredRow) error) (visited int, err error) {
	for ; visited < n && c.rows.Next(); visited++ {
		if err := c.rows.Scan(c.targets...); err != nil {
			return visited, err
		}
		if err := visit(c); err != nil {
			return visited, err
		}
	}
	return visited, c.rows.Err()
}

func (c *cursor) Close(context.Context) error { return c.rows.Close() }

func (c *cursor) Parent() int64 { return c.cells[0].(int64) }

func (c *cursor) Place() (int64, bool) {
	place, found := c.cells[1].(int64)
	return place, found
}

func (c *cursor) Holds(values []schema.Value) bool {
	for i, cell := range c.cells[2:] {
		if !isStored(cell, &values[i], &c.columns[i].Type) {
			return false
		}
	}
	return true
}

// isStored reports whether cell is what stored makes of value.
func isStored(cell any, value *schema.Value, t *schema.Type) bool {
	if !value.Valid {
		return cell == nil
	}
	switch t.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Bit:
		return cell == value.Int
	case schema.Float:
		return cell == value.Float()
	case schema.VarBinary:
		blob, isBlob := cell.([]byte)
		return isBlob && bytes.Equal(blob, []byte(value.Text))
	}
	return cell == value.Format(*t)
}
