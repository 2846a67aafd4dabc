package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// In the queries of an inspection, %[1]s is the list of the tables' ids.

// schemasQuery gives the database's collation under the name that its columns report.
const schemasQuery = `SELECT name, CAST(SQL_VARIANT_PROPERTY(CAST(N'' AS NVARCHAR(1)), 'Collation') AS NVARCHAR(128)) FROM sys.schemas`

// tablesQuery leaves it to the server's collation which table a name means.
const tablesQuery = `
SELECT asked.place, o.object_id, RTRIM(o.type)
FROM (SELECT place, OBJECT_ID(name) AS id FROM (VALUES %s) AS names (place, name)) AS asked
JOIN sys.objects o ON o.object_id = asked.id`

// columnsQuery reads an alias type, which the login may not see in sys.types, as its base type.
const columnsQuery = `
SELECT c.object_id, c.column_id, c.name, CASE WHEN t.is_user_defined = 0 OR t.is_assembly_type = 1 THEN t.name ELSE TYPE_NAME(c.system_type_id) END,
  c.max_length, c.precision, c.scale, c.is_nullable, c.collation_name, c.is_identity, c.is_computed, c.generated_always_type, c.default_object_id
FROM sys.columns c LEFT JOIN sys.types t ON t.user_type_id = c.user_type_id
WHERE c.object_id IN (%[1]s)
ORDER BY c.object_id, c.column_id`

// columnNamesQuery gives names as they were written, which sys.columns need not.
const columnNamesQuery = `
SELECT named.id, named.COLUMN_NAME
FROM (SELECT OBJECT_ID(QUOTENAME(TABLE_SCHEMA) + N'.' + QUOTENAME(TABLE_NAME)) AS id, COLUMN_NAME, ORDINAL_POSITION FROM INFORMATION_SCHEMA.COLUMNS) AS named
WHERE named.id IN (%[1]s)
ORDER BY named.id, named.ORDINAL_POSITION`

// inspection is a Snapshot in the making.
type inspection struct {
	*sqlrun.Runner
	snapshot *providers.Snapshot
	ids      string
	tables   map[int64]*providers.LiveTable
	columns  map[partID]int // the place in its table's Columns
}

// partID identifies a table's column, index or statistics.
type partID struct{ table, part int64 }

func (db *database) Inspect(ctx context.Context, names []schema.Name) (*providers.Snapshot, error) {
	in := &inspection{
		Runner:   db.Runner,
		snapshot: &providers.Snapshot{Tables: map[schema.Name]*providers.LiveTable{}},
		tables:   map[int64]*providers.LiveTable{}, columns: map[partID]int{},
	}
	if err := in.readTables(ctx, names); err != nil || len(in.tables) == 0 {
		return in.snapshot, err
	}
	return in.snapshot, sqlrun.RunAll(ctx, in.readColumns, in.readIndexes, in.readRules, in.readStatistics, in.readForeignKeys, in.readSchemaBound)
}

// each runs one of the inspection's queries.
func (in *inspection) each(ctx context.Context, query string, targets []any, visit func()) error {
	return in.Each(ctx, fmt.Sprintf(query, in.ids), nil, targets, visit)
}

func (in *inspection) columnName(table, column int64) string {
	return in.tables[table].Columns[in.columns[partID{table, column}]].Name
}

func (in *inspection) readTables(ctx context.Context, names []schema.Name) error {
	var name string
	err := in.Each(ctx, schemasQuery, nil, []any{&name, &in.snapshot.Collation}, func() {
		in.snapshot.Schemas = append(in.snapshot.Schemas, name)
	})
	if err != nil {
		return err
	}
	in.snapshot.ExactNames = caseSensitive(in.snapshot.Collation)

	// Literals, as there may be more names than a request takes parameters.
	rows := make([]string, len(names))
	for i, name := range names {
		rows[i] = fmt.Sprintf("(%d, CAST(%s AS NVARCHAR(600)))", i, unicodeLiteral(in.QuoteTable(name)))
	}
	var (
		place int
		id    int64
		kind  string
		ids   []string
	)
	err = in.Each(ctx, fmt.Sprintf(tablesQuery, strings.Join(rows, ", ")), nil, []any{&place, &id, &kind}, func() {
		table := &providers.LiveTable{Name: names[place]}
		switch {
		case kind == "V":
			table.Instead = "view"
		case kind != "U":
			table.Instead = "synonym or other object"
		case in.tables[id] != nil:
			table = in.tables[id]
		default:
			in.tables[id], ids = table, append(ids, strconv.FormatInt(id, 10))
		}
		in.snapshot.Tables[names[place]] = table
	})
	in.ids = strings.Join(ids, ", ")
	return err
}

func (in *inspection) readColumns(ctx context.Context) error {
	var (
		id                      partID
		row                     schema.Column
		stored                  storedType
		typeName, collation     sql.NullString
		identity, computed      bool
		generatedAs, defaultsTo sql.NullInt64
	)
	targets := []any{
		&id.table, &id.part, &row.Name, &typeName, &stored.bytes, &stored.precision, &stored.scale,
		&row.Nullable, &collation, &identity, &computed, &generatedAs, &defaultsTo,
	}
	err := in.each(ctx, columnsQuery, targets, func() {
		table, column := in.tables[id.table], providers.LiveColumn{Column: row}
		stored.name = strings.ToUpper(typeName.String)
		column.Type, column.Like = stored.read()
		if column.Like.IsText() {
			column.Collation = collation.String
		}
		switch {
		case identity:
			column.Generated = "identity"
		case computed:
			column.Generated = "computed"
		case generatedAs.Int64 != 0:
			column.Generated = "generated always"
		case stored.name == "TIMESTAMP" || stored.name == "ROWVERSION":
			column.Generated = "rowversion"
		case defaultsTo.Int64 != 0:
			column.Default = "hidden from this login"
		}
		in.columns[id] = len(table.Columns)
		table.Columns = append(table.Columns, column)
	})
	if err != nil {
		return err
	}
	written := map[int64][]string{}
	err = in.each(ctx, columnNamesQuery, []any{&id.table, &row.Name}, func() { written[id.table] = append(written[id.table], row.Name) })
	for id, table := range in.tables {
		if len(written[id]) == len(table.Columns) {
			for i, name := range written[id] {
				table.Columns[i].Name = name
			}
		}
	}
	return err
}
