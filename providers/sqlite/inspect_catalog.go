package sqlite

import (
	"context"
	"database/sql"

	"github.com/decant/decant/providers/internal/sqlrun"
)

// definitions remembers every table's CREATE statement until the schema changes.
// sqlite_schema has no index, so looking up each of many tables there is quadratic.
type definitions struct {
	version int64
	byName  map[string]string // by foldCase
}

// of is empty for a table that does not exist.
func (d *definitions) of(ctx context.Context, conn *sql.Conn, table string) (string, error) {
	var version int64
	if err := conn.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&version); err != nil {
		return "", err
	}
	if d.byName == nil || version != d.version {
		const query = "SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view')"
		byName := map[string]string{}
		var name, definition string
		err := sqlrun.EachRow(ctx, conn.QueryContext, query, nil, []any{&name, &definition}, func() { byName[foldCase(name)] = definition })
		if err != nil {
			return "", err
		}
		d.version, d.byName = version, byName
	}
	return d.byName[foldCase(table)], nil
}
