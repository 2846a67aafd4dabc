package sqlite

import (
	"context"
	"database/sql"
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
		byName, err := readDefinitions(ctx, conn)
		if err != nil {
			return "", err
		}
		d.version, d.byName = version, byName
	}
	return d.byName[foldCase(table)], nil
}

func readDefinitions(ctx context.Context, conn *sql.Conn) (map[string]string, error) {
	rows, err := conn.QueryContext(ctx, "SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view')")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	byName := map[string]string{}
	for rows.Next() {
		var name, definition string
		if err := rows.Scan(&name, &definition); err != nil {
			return nil, err
		}
		byName[foldCase(name)] = definition
	}
	return byName, rows.Err()
}
