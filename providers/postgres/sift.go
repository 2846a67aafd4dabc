package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// plainColumns has no rows for a table that has rows in others, that COPY
// would not treat as INSERT does, or whose ctid the login may not read.
const plainColumns = `SELECT a.attname, format_type(a.atttypid, a.atttypmod) FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid
	WHERE c.oid = to_regclass($1) AND c.relkind = 'r' AND NOT (c.relhassubclass OR c.relrowsecurity OR c.relhasrules) AND has_table_privilege(c.oid, 'SELECT')`

func (s *session) Place(ctx context.Context, table schema.Table) (string, error) {
	types := map[string]string{}
	var name, native string
	_, err := s.Send(ctx, []*sqlrun.Statement{{SQL: plainColumns, Args: []any{s.db.QuoteTable(table.Name)}, Targets: []any{&name, &native}, Visit: func() {
		if actual, _ := liveType(native); actual.Kind != schema.Other {
			types[name] = typeName(actual)
		}
	}}})
	if err != nil || slices.ContainsFunc(table.Columns, func(column schema.Column) bool { return types[column.Name] != typeName(column.Type) }) {
		return "", err
	}
	return "t.ctid", nil
}

// A place is a ctid: the number of a page, and then that of a row in it.
const rowBits = 16

// AtPlaces hides from the planner how many they are, or it would scan the whole table for each list.
func (*session) AtPlaces(places []int64) (condition string, parameters []any) {
	var list []byte
	for _, place := range places {
		list = strconv.AppendInt(append(list, `,"(`...), place>>rowBits, 10)
		list = strconv.AppendInt(append(list, ','), place%(1<<rowBits), 10)
		list = append(list, `)"`...)
	}
	return "t.ctid = ANY ((SELECT $1::tid[])::tid[])", []any{"{" + string(list[1:]) + "}"}
}

const cursorName = "decant_stored"

// cursor is its own current row.
type cursor struct {
	*session
	columns []schema.Column
	formats []int16
	cells   [][]byte // the parent, the place and the columns
	encoded []byte
}

func (s *session) Open(ctx context.Context, query string, columns []schema.Column) (sqlrun.Cursor, error) {
	c := &cursor{session: s, columns: columns, formats: slices.Repeat([]int16{pgx.BinaryFormatCode}, 2+len(columns))}
	for i, column := range columns {
		if isNumeric(column.Type.Kind) { // the binary form has several spellings of one number
			c.formats[2+i] = pgx.TextFormatCode
		}
	}
	_, err := s.Send(ctx, []*sqlrun.Statement{{SQL: "DECLARE " + cursorName + " NO SCROLL CURSOR FOR " + query}})
	return c, err
}

func isNumeric(kind schema.Kind) bool { return kind == schema.Decimal || kind == schema.Money }

func (c *cursor) Fetch(ctx context.Context, n int, visit func(sqlrun.StoredRow) error) (visited int, err error) {
	fetch := fmt.Sprintf("FETCH %d FROM %s", n, cursorName)
	c.db.Trace(fetch)
	err = c.withPgConn(func(conn *pgconn.PgConn) (err error) {
		result := conn.ExecParams(ctx, fetch, nil, nil, nil, c.formats)
		for ; err == nil && result.NextRow(); visited++ {
			c.cells = result.Values()
			err = visit(c)
		}
		_, closeErr := result.Close()
		return cmp.Or(err, closeErr)
	})
	return visited, err
}

func (c *cursor) Close(ctx context.Context) error {
	_, err := c.Send(ctx, []*sqlrun.Statement{{SQL: "CLOSE " + cursorName}})
	return err
}

func (c *cursor) Parent() int64 { return int64(binary.BigEndian.Uint64(c.cells[0])) }

func (c *cursor) Place() (int64, bool) {
	ctid := c.cells[1]
	if ctid == nil {
		return 0, false
	}
	return int64(binary.BigEndian.Uint32(ctid))<<rowBits | int64(binary.BigEndian.Uint16(ctid[4:])), true
}

func (c *cursor) Holds(values []schema.Value) bool {
	for i, cell := range c.cells[2:] {
		if !c.isStored(cell, &values[i], c.columns[i].Type.Kind) {
			return false
		}
	}
	return true
}

func (c *cursor) isStored(cell []byte, value *schema.Value, kind schema.Kind) bool {
	switch {
	case cell == nil || !value.Valid:
		return cell == nil && !value.Valid
	case isNumeric(kind):
		return string(cell) == value.Text
	case kind == schema.Float: // zero has two signs
		return math.Float64frombits(binary.BigEndian.Uint64(cell)) == value.Float()
	}
	c.encoded = appendBinary(c.encoded[:0], kind, value)
	return bytes.Equal(cell, c.encoded)
}
