package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// maxNameBytes is where PostgreSQL cuts a name, without an error.
const maxNameBytes = 63

const tablesQuery = `
SELECT c.oid::int8, n.nspname, c.relname,
  CASE c.relkind WHEN 'r' THEN '' WHEN 'p' THEN '' ELSE (pg_identify_object('pg_class'::regclass, c.oid, 0)).type END
FROM unnest($1::text[], $2::text[]) AS asked (nspname, relname)
JOIN pg_namespace n ON n.nspname = asked.nspname
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = asked.relname`

const columnsQuery = `
SELECT a.attrelid::int8, a.attnum, a.attname, format_type(coalesce(nullif(t.typbasetype, 0), a.atttypid), greatest(a.atttypmod, t.typtypmod)),
  NOT a.attnotnull, coalesce(nullif(l.collname, 'default'), ''), coalesce(pg_get_expr(d.adbin, d.adrelid), ''),
  a.attidentity::text, a.attgenerated <> ''
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_collation l ON l.oid = a.attcollation
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
WHERE a.attrelid = ANY ($1::int8[]::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attrelid, a.attnum`

// dependentsQuery gives columns as JSON arrays of their numbers.
const dependentsQuery = `
WITH asked AS (SELECT unnest($1::int8[])::oid AS oid)
SELECT i.indrelid::int8, CASE k.contype WHEN 'p' THEN 'key' WHEN 'u' THEN 'unique constraint' WHEN 'x' THEN 'exclusion constraint' ELSE 'index' END,
  coalesce(k.conname, c.relname), '', '', '',
  to_json(i.indkey::int2[] || ARRAY(SELECT refobjsubid::int2 FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND refobjid = i.indrelid))::text,
  i.indnkeyatts, i.indisunique, i.indpred IS NOT NULL OR i.indexprs IS NOT NULL OR NOT i.indisvalid
FROM asked JOIN pg_index i ON i.indrelid = asked.oid
JOIN pg_class c ON c.oid = i.indexrelid
LEFT JOIN pg_constraint k ON k.conindid = c.oid AND k.conrelid = i.indrelid AND k.contype IN ('p', 'u', 'x')
UNION ALL
SELECT k.conrelid::int8, CASE k.contype WHEN 'c' THEN 'check constraint' ELSE 'foreign key' END, k.conname, '', '', '',
  to_json(coalesce(k.conkey, '{}'))::text, 0, false, false
FROM asked JOIN pg_constraint k ON k.conrelid = asked.oid AND k.contype IN ('c', 'f')
UNION ALL
SELECT k.confrelid::int8, 'foreign key', k.conname, n.nspname, c.relname,
  CASE k.confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' ELSE 'NO ACTION' END,
  to_json(k.confkey)::text, 0, false, false
FROM asked JOIN pg_constraint k ON k.confrelid = asked.oid AND k.contype = 'f'
JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
UNION ALL
SELECT d.refobjid::int8, CASE WHEN r.oid IS NOT NULL THEN 'view' WHEN a.oid IS NOT NULL THEN 'computed column' ELSE o.type END,
  coalesce(r.ev_class::regclass::text, g.attname::text, o.identity), '', '', '', json_agg(d.refobjsubid ORDER BY d.refobjsubid)::text, 0, false, false
FROM asked JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = asked.oid AND d.deptype = 'n'
  AND d.classid IN ('pg_rewrite'::regclass, 'pg_attrdef'::regclass, 'pg_trigger'::regclass, 'pg_policy'::regclass, 'pg_proc'::regclass)
CROSS JOIN pg_identify_object(d.classid, d.objid, 0) o
LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
LEFT JOIN pg_attrdef a ON d.classid = 'pg_attrdef'::regclass AND a.oid = d.objid
LEFT JOIN pg_attribute g ON g.attrelid = a.adrelid AND g.attnum = a.adnum
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3, 4, 5`

// inspection is a Snapshot in the making.
type inspection struct {
	*sqlrun.Runner
	snapshot *providers.Snapshot
	ids      []int64
	tables   map[int64]*providers.LiveTable
	columns  map[columnID]string
}

type columnID struct {
	table  int64
	number int
}

func (db *database) Inspect(ctx context.Context, names []schema.Name) (*providers.Snapshot, error) {
	in := &inspection{
		Runner:   db.Runner,
		snapshot: &providers.Snapshot{Tables: map[schema.Name]*providers.LiveTable{}, ExactNames: true, MaxNameBytes: maxNameBytes},
		tables:   map[int64]*providers.LiveTable{}, columns: map[columnID]string{},
	}
	if err := in.readTables(ctx, names); err != nil || len(in.ids) == 0 {
		return in.snapshot, err
	}
	return in.snapshot, sqlrun.RunAll(ctx, in.readColumns, in.readDependents)
}

func (in *inspection) readTables(ctx context.Context, names []schema.Name) error {
	var found providers.LiveTable
	err := in.Each(ctx, "SELECT nspname FROM pg_namespace", nil, []any{&found.Name.Schema}, func() {
		in.snapshot.Schemas = append(in.snapshot.Schemas, found.Name.Schema)
	})
	if err != nil {
		return err
	}
	schemas := each.Map(names, func(name schema.Name) string { return name.Schema })
	tables := each.Map(names, func(name schema.Name) string { return name.Table })
	var id int64
	return in.Each(ctx, tablesQuery, []any{schemas, tables}, []any{&id, &found.Name.Schema, &found.Name.Table, &found.Instead}, func() {
		table := found
		in.ids, in.tables[id], in.snapshot.Tables[table.Name] = append(in.ids, id), &table, &table
	})
}

func (in *inspection) readColumns(ctx context.Context) error {
	var (
		id               columnID
		row              schema.Column
		native, identity string
		expression       string
		computed         bool
	)
	targets := []any{&id.table, &id.number, &row.Name, &native, &row.Nullable, &row.Collation, &expression, &identity, &computed}
	return in.Each(ctx, columnsQuery, []any{in.ids}, targets, func() {
		table, column := in.tables[id.table], providers.LiveColumn{Column: row}
		column.Type, column.Like = liveType(native)
		switch {
		case computed:
			column.Generated = "computed"
		case identity == "a":
			column.Generated = "identity"
		case identity == "d":
			column.Default = "identity"
		case expression != "":
			column.Default = expression
			table.Dependents = append(table.Dependents, providers.Dependent{
				Kind: providers.ColumnDefault, Name: row.Name, Columns: []string{row.Name}, Blocks: ddl.RuleBlocks, Definition: expression,
			})
		}
		table.Columns, in.columns[id] = append(table.Columns, column), row.Name
	})
}

func (in *inspection) readDependents(ctx context.Context) error {
	var (
		id       int64
		row      providers.Dependent
		list     string
		keyCount int
		invalid  error
	)
	targets := []any{&id, &row.Kind, &row.Name, &row.Owner.Schema, &row.Owner.Table, &row.OnDelete, &list, &keyCount, &row.Unique, &row.Partial}
	err := in.Each(ctx, dependentsQuery, []any{in.ids}, targets, func() {
		var numbers []int
		invalid = errors.Join(invalid, json.Unmarshal([]byte(list), &numbers))
		d := row
		for i, number := range numbers {
			name, ok := in.columns[columnID{id, number}]
			if ok && i < keyCount {
				d.Keys = append(d.Keys, name)
			}
			if ok && !slices.Contains(d.Columns, name) {
				d.Columns = append(d.Columns, name)
			}
		}
		in.tables[id].Dependents = append(in.tables[id].Dependents, withRules(d))
	})
	return errors.Join(err, invalid)
}

// rebuiltByServer stands for the definition of what ALTER TABLE itself drops
// and restores.
const rebuiltByServer = "rebuilt by the server"

func withRules(d providers.Dependent) providers.Dependent {
	switch d.Kind {
	case providers.PrimaryKey, providers.PlainIndex, providers.UniqueConstraint, providers.CheckConstraint, "exclusion constraint":
		d.Blocks, d.Definition = ddl.RuleBlocks, rebuiltByServer
	default:
		d.Blocks = ddl.ForeignKeyBlocks
		if d.Kind == "view" || d.Kind == "function" || d.Kind == "procedure" || d.Owner != (schema.Name{}) {
			d.Blocks |= providers.DropTable | providers.ReplaceTable
		}
	}
	return d
}
