package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// In the queries of an inspection, %[1]s is the list of the tables' ids.

// schemasQuery says which schemas have a table of checkpoints.
const schemasQuery = `
SELECT s.name, CASE WHEN t.object_id IS NULL THEN 0 ELSE 1 END
FROM sys.schemas s LEFT JOIN sys.tables t ON t.schema_id = s.schema_id AND t.name = N'` + bookkeeping.CheckpointTable + `'
ORDER BY s.name`

// collationQuery gives the database's collation under the name that its columns report. Whether
// names have a letter case is tried out, since the catalog may have a collation of its own.
// The name that is tried has no I, which in Turkish is not the capital of i.
const collationQuery = `
SELECT CAST(SQL_VARIANT_PROPERTY(CAST(N'' AS NVARCHAR(1)), 'Collation') AS NVARCHAR(128)),
  CASE WHEN EXISTS (SELECT 1 FROM sys.types WHERE name = N'REAL' AND is_user_defined = 0) THEN 0 ELSE 1 END`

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

// columnNamesQuery gives names as they were written, which sys.columns need not. It goes by the
// tables' names, since OBJECT_ID() on every row would wait for any table that is being altered.
const columnNamesQuery = `
SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS
WHERE TABLE_NAME IN (%s)
ORDER BY TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION`

const descriptionsQuery = `
SELECT major_id, minor_id, CAST(value AS NVARCHAR(4000)) FROM sys.extended_properties
WHERE class = 1 AND major_id IN (%[1]s) AND name = N'MS_Description'`

// onlyIf gives no rows in place of a query that the server need not, or would not, answer.
func onlyIf(condition, query string) string {
	return "\nIF " + condition + " BEGIN" + query + "\nEND ELSE SELECT 1 WHERE 1 = 0"
}

// hidden stands for a name or definition that the catalog withholds.
const hidden = "hidden from this login"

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

// Inspect takes two round trips: one finds the tables, and one reads them.
func (db *database) Inspect(ctx context.Context, names []schema.Name) (*providers.Snapshot, error) {
	in := &inspection{
		Runner:   db.Runner,
		snapshot: &providers.Snapshot{Tables: map[schema.Name]*providers.LiveTable{}, Describes: true, Includes: true, Fills: true},
		tables:   map[int64]*providers.LiveTable{}, columns: map[partID]int{},
	}
	if err := in.readTables(ctx, names); err != nil || len(in.tables) == 0 {
		return in.snapshot, err
	}
	indexColumns, indexes := in.readIndexes()
	statisticsColumns, statistics := in.readStatistics()
	return in.snapshot, in.EachSet(ctx, in.readColumns(), in.readColumnNames(), in.readDescriptions(), indexColumns, indexes,
		in.readRules(), statisticsColumns, statistics, in.readAttributes(sparseQuery), in.readAttributes(masksQuery),
		in.readBlockers(foreignKeysQuery), in.readBlockers(featuresQuery), in.readBlockers(schemaBoundQuery))
}

// each is one of the inspection's queries.
func (in *inspection) each(query string, targets []any, visit func()) sqlrun.ResultSet {
	return sqlrun.ResultSet{Query: fmt.Sprintf(query, in.ids), Targets: targets, Visit: visit}
}

func (in *inspection) columnName(table, column int64) string {
	return in.tables[table].Columns[in.columns[partID{table, column}]].Name
}

func (in *inspection) readTables(ctx context.Context, names []schema.Name) error {
	var (
		name           string
		hasCheckpoints bool
	)
	schemas := sqlrun.ResultSet{Query: schemasQuery, Targets: []any{&name, &hasCheckpoints}, Visit: func() {
		in.snapshot.Schemas = append(in.snapshot.Schemas, name)
		if hasCheckpoints {
			in.snapshot.Checkpoints = append(in.snapshot.Checkpoints, schema.Name{Schema: name, Table: bookkeeping.CheckpointTable})
		}
	}}
	collation := sqlrun.ResultSet{Query: collationQuery, Targets: []any{&in.snapshot.Collation, &in.snapshot.ExactNames}, Visit: func() {}}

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
	tables := sqlrun.ResultSet{Query: fmt.Sprintf(tablesQuery, strings.Join(rows, ", ")), Targets: []any{&place, &id, &kind}, Visit: func() {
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
	}}
	err := in.EachSet(ctx, schemas, collation, tables)
	in.ids = strings.Join(ids, ", ")
	return err
}

func (in *inspection) readColumns() sqlrun.ResultSet {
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
	return in.each(columnsQuery, targets, func() {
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
			column.Default = hidden
		}
		in.columns[id] = len(table.Columns)
		table.Columns = append(table.Columns, column)
	})
}

func (in *inspection) readColumnNames() sqlrun.ResultSet {
	key := func(name schema.Name) schema.Name {
		if in.snapshot.ExactNames {
			return name
		}
		return schema.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
	}
	byName := map[schema.Name]*providers.LiveTable{}
	var literals []string
	for _, table := range in.tables {
		byName[key(table.Name)] = table
		literals = append(literals, unicodeLiteral(table.Name.Table))
	}
	slices.Sort(literals)
	var (
		name   schema.Name
		column string
	)
	written := map[*providers.LiveTable][]string{}
	query := fmt.Sprintf(columnNamesQuery, strings.Join(literals, ", "))
	return sqlrun.ResultSet{Query: query, Targets: []any{&name.Schema, &name.Table, &column}, Visit: func() {
		table := byName[key(name)]
		if table == nil {
			return
		}
		written[table] = append(written[table], column)
		if len(written[table]) == len(table.Columns) {
			for i, name := range written[table] {
				table.Columns[i].Name = name
			}
		}
	}}
}

func (in *inspection) readDescriptions() sqlrun.ResultSet {
	var (
		id   partID
		text sql.NullString
	)
	return in.each(descriptionsQuery, []any{&id.table, &id.part, &text}, func() {
		if place, ok := in.columns[id]; ok {
			in.tables[id.table].Columns[place].Description = text.String
		} else if id.part == 0 {
			in.tables[id.table].Description = text.String
		}
	})
}
