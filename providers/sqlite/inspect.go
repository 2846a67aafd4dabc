package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// objectsQuery reads the tables asked for, and all that may mention them.
const objectsQuery = `
SELECT type, name, tbl_name, sql FROM sqlite_schema
WHERE sql IS NOT NULL AND (lower(tbl_name) IN (SELECT lower(value) FROM json_each(?))
  OR type IN ('view', 'trigger') OR sql LIKE '%references%' OR name LIKE '%` + bookkeeping.CheckpointTable + `')
ORDER BY type, name`

// object is a row of sqlite_schema.
type object struct{ kind, name, table, sql string }

func (db *database) Inspect(ctx context.Context, names []schema.Name) (*providers.Snapshot, error) {
	asked, err := json.Marshal(each.Map(names, func(name schema.Name) string { return name.Table }))
	if err != nil {
		return nil, err
	}
	var objects []object
	var row object
	byName := map[string]object{}
	err = db.Each(ctx, objectsQuery, []any{string(asked)}, []any{&row.kind, &row.name, &row.table, &row.sql}, func() {
		objects = append(objects, row)
		if row.kind == "table" || row.kind == "view" {
			byName[foldCase(row.name)] = row
		}
	})
	if err != nil {
		return nil, err
	}
	snapshot := &providers.Snapshot{Tables: map[schema.Name]*providers.LiveTable{}, Untyped: true, Rebuilds: true, Fills: true}
	for _, o := range objects {
		if o.kind == "table" && strings.HasSuffix("_"+o.name, "_"+bookkeeping.CheckpointTable) {
			snapshot.Checkpoints = append(snapshot.Checkpoints, schema.Name{Table: o.name})
		}
	}
	tables := map[string]*providers.LiveTable{}
	for _, name := range names {
		key := foldCase(name.Table)
		if o, ok := byName[key]; ok {
			if tables[key] == nil {
				tables[key] = readTable(o)
			}
			snapshot.Tables[name] = tables[key]
		}
	}
	if len(tables) > 0 {
		for _, o := range objects {
			attach(o, tables)
		}
	}
	return snapshot, nil
}

// foldCase is equal for names that SQLite takes for one. It knows only ASCII's cases.
func foldCase(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func readTable(o object) *providers.LiveTable {
	table := &providers.LiveTable{Name: schema.Name{Table: o.name}, Definition: o.sql}
	switch {
	case o.kind == "view":
		table.Instead = "view"
	case strings.HasPrefix(o.sql, "CREATE VIRTUAL"):
		table.Instead = "virtual table"
	default:
		definition := parseDefinition(o.sql)
		for _, c := range definition.columns {
			table.Columns = append(table.Columns, readColumn(c))
		}
		addConstraints(table, definition)
	}
	return table
}

func readColumn(c columnDefinition) providers.LiveColumn {
	column := providers.LiveColumn{Column: schema.Column{Name: c.name(0), Nullable: true}, Loose: keepsText(c.typeName)}
	column.Type, column.Like = liveType(c.typeName)
	for _, constraint := range c.constraints {
		at := constraint.keywordAt()
		switch {
		case constraint.is(at, "NOT"):
			column.Nullable = false
		case constraint.is(at, "DEFAULT") && !constraint.is(at+1, "NULL"):
			column.Default = constraint.slice(at+1, len(constraint.tokens)).String()
		case constraint.is(at, "COLLATE"):
			column.Collation = collation(constraint.name(at + 1))
		case constraint.is(at, "GENERATED", "AS"):
			column.Generated = "computed"
		}
	}
	return column
}

// definitions remembers every table's CREATE statement until the schema changes.
// sqlite_schema has no index, so looking up each of many tables there is quadratic.
type definitions struct {
	version   int64
	byName    map[string]string // by foldCase
	triggered map[string]bool   // likewise
}

// of is empty for a table that does not exist.
func (d *definitions) of(ctx context.Context, conn *sql.Conn, table string) (string, error) {
	var version int64
	if err := conn.QueryRowContext(ctx, "PRAGMA schema_version").Scan(&version); err != nil {
		return "", err
	}
	if d.byName == nil || version != d.version {
		const query = "SELECT type, tbl_name, sql FROM sqlite_schema WHERE type IN ('table', 'view', 'trigger')"
		byName, triggered := map[string]string{}, map[string]bool{}
		var kind, name, definition string
		err := sqlrun.EachRow(ctx, conn.QueryContext, query, nil, []any{&kind, &name, &definition}, func() {
			if kind == "trigger" {
				triggered[foldCase(name)] = true
			} else {
				byName[foldCase(name)] = definition
			}
		})
		if err != nil {
			return "", err
		}
		d.version, d.byName, d.triggered = version, byName, triggered
	}
	return d.byName[foldCase(table)], nil
}
