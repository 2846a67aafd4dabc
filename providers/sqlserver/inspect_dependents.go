package sqlserver

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/schema"
)

const (
	statistics     providers.DependentKind = "statistics"
	computedColumn providers.DependentKind = "computed column"

	// everyChange is what an expression that is bound to a column stands in the way of.
	everyChange = ddl.KeyBlocks | providers.RenameColumn
)

// rulesQuery gives no definition to a login without VIEW DEFINITION.
const rulesQuery = `
SELECT parent_object_id, 'default', CAST(name AS NVARCHAR(128)), parent_column_id, CAST(definition AS NVARCHAR(MAX)), 0, 0
FROM sys.default_constraints WHERE parent_object_id IN (%[1]s)
UNION ALL
SELECT parent_object_id, 'check constraint', CAST(name AS NVARCHAR(128)), parent_column_id, CAST(definition AS NVARCHAR(MAX)), CAST(is_not_trusted AS INT), CAST(is_disabled AS INT)
FROM sys.check_constraints WHERE parent_object_id IN (%[1]s)
UNION ALL
SELECT object_id, 'computed column', CAST(name AS NVARCHAR(128)), 0, CAST(definition AS NVARCHAR(MAX)), 0, 0
FROM sys.computed_columns WHERE object_id IN (%[1]s)
ORDER BY 1, 2 DESC, 3`

func (in *inspection) mentioned(expression string, table *providers.LiveTable) []string {
	return ddl.Mentioned(in.Tokens(expression)).Columns(table)
}

func (in *inspection) readRules(ctx context.Context) error {
	var (
		id                  partID
		row                 providers.Dependent
		definition          sql.NullString
		untrusted, disabled bool
	)
	return in.each(ctx, rulesQuery, []any{&id.table, &row.Kind, &row.Name, &id.part, &definition, &untrusted, &disabled}, func() {
		table, d := in.tables[id.table], row
		d.Columns, d.Definition, d.Blocks = in.mentioned(definition.String, table), definition.String, ddl.RuleBlocks
		if id.part != 0 {
			d.Columns = []string{in.columnName(id.table, id.part)}
		}
		switch d.Kind {
		case providers.ColumnDefault:
			if definition.Valid {
				table.Columns[in.columns[id]].Default = in.withoutParentheses(definition.String)
			}
		case computedColumn:
			d.Definition, d.Blocks = "", everyChange
		case providers.CheckConstraint:
			d.Blocks |= providers.RenameColumn
			if untrusted {
				d.Before = "WITH NOCHECK "
			}
			if disabled {
				d.After = "NOCHECK CONSTRAINT "
			}
		}
		table.Dependents = append(table.Dependents, d)
	})
}

// withoutParentheses undoes the server's wrapping: it keeps 10 as ((10)).
func (in *inspection) withoutParentheses(expression string) string {
	tokens := in.Tokens(expression)
	depth := 0
	for i, t := range tokens {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth == 0 && i > 0 && i == len(tokens)-1 {
			return in.withoutParentheses(expression[tokens[0].End:t.Start])
		} else if depth == 0 {
			break
		}
	}
	return expression
}

const statisticsQuery = `
SELECT object_id, stats_id, name, has_filter, filter_definition FROM sys.stats
WHERE object_id IN (%[1]s) AND user_created = 1 ORDER BY object_id, stats_id`

const statisticsColumnsQuery = `
SELECT object_id, stats_id, column_id FROM sys.stats_columns
WHERE object_id IN (%[1]s) ORDER BY object_id, stats_id, stats_column_id`

// readStatistics reads those made by CREATE STATISTICS; the server drops its own.
func (in *inspection) readStatistics(ctx context.Context) error {
	type stored struct {
		id       partID
		name     string
		filtered bool
		filter   sql.NullString
	}
	var row stored
	var found []stored
	err := in.each(ctx, statisticsQuery, []any{&row.id.table, &row.id.part, &row.name, &row.filtered, &row.filter}, func() { found = append(found, row) })
	if err != nil || len(found) == 0 {
		return err
	}
	var column int64
	columns := map[partID][]string{}
	err = in.each(ctx, statisticsColumnsQuery, []any{&row.id.table, &row.id.part, &column}, func() {
		columns[row.id] = append(columns[row.id], in.columnName(row.id.table, column))
	})
	for _, s := range found {
		table := in.tables[s.id.table]
		d := providers.Dependent{
			Kind: statistics, Name: s.name, Blocks: ddl.IndexBlocks, Definition: grammar.List(columns[s.id]),
			Columns: append(columns[s.id], in.mentioned(s.filter.String, table)...),
		}
		if s.filtered {
			d.Definition, d.Blocks = d.Definition+" WHERE "+s.filter.String, everyChange
		}
		if s.filtered && !s.filter.Valid {
			d.Definition = ""
		}
		table.Dependents = append(table.Dependents, d)
	}
	return err
}

// The queries of readBlockers give a table, a dependent's id, kind, name and
// owner, one of its columns or 0, and what it does on a deletion.
const (
	foreignKeysQuery = `
SELECT parent_object_id, constraint_object_id, 'foreign key', OBJECT_NAME(constraint_object_id), NULL, NULL, parent_column_id, ''
FROM sys.foreign_key_columns WHERE parent_object_id IN (%[1]s)
UNION ALL
SELECT c.referenced_object_id, c.constraint_object_id, 'foreign key', OBJECT_NAME(c.constraint_object_id),
  OBJECT_SCHEMA_NAME(c.parent_object_id), OBJECT_NAME(c.parent_object_id), c.referenced_column_id,
  CASE WHEN k.is_disabled = 1 THEN '' WHEN k.delete_referential_action = 1 THEN 'CASCADE' WHEN k.delete_referential_action = 2 THEN 'SET NULL'
    WHEN k.delete_referential_action = 3 THEN 'SET DEFAULT' ELSE 'NO ACTION' END
FROM sys.foreign_key_columns c LEFT JOIN sys.foreign_keys k ON k.object_id = c.constraint_object_id
WHERE c.referenced_object_id IN (%[1]s)
ORDER BY 1, 2, 6, 7`

	schemaBoundQuery = `
SELECT d.referenced_id, d.referencing_id, CASE o.type WHEN 'V' THEN 'schema-bound view' ELSE 'schema-bound object' END,
  SCHEMA_NAME(o.schema_id) + N'.' + o.name, NULL, NULL, d.referenced_minor_id, ''
FROM sys.sql_expression_dependencies d JOIN sys.objects o ON o.object_id = d.referencing_id
WHERE d.referenced_id IN (%[1]s) AND d.referenced_class = 1 AND d.referencing_class = 1 AND d.is_schema_bound_reference = 1 AND o.type NOT IN ('U', 'C', 'D')
ORDER BY 1, 2, 7`
)

func (in *inspection) readForeignKeys(ctx context.Context) error {
	return in.readBlockers(ctx, foreignKeysQuery)
}

// readSchemaBound does without the view that only a database's owners may
// read by default. The server then refuses at apply what the plan could not.
func (in *inspection) readSchemaBound(ctx context.Context) error {
	err := in.readBlockers(ctx, schemaBoundQuery)
	if hasNumber(err, permissionDenied) {
		return nil
	}
	return err
}

// readBlockers reads dependents that cannot be restored.
func (in *inspection) readBlockers(ctx context.Context, query string) error {
	var (
		id, lastID                    partID
		row                           providers.Dependent
		name, ownerSchema, ownerTable sql.NullString
		lastOwner                     schema.Name
		column                        int64
	)
	return in.each(ctx, query, []any{&id.table, &id.part, &row.Kind, &name, &ownerSchema, &ownerTable, &column, &row.OnDelete}, func() {
		table := in.tables[id.table]
		row.Name = cmp.Or(name.String, "hidden from this login")
		row.Owner = schema.Name{Schema: ownerSchema.String, Table: ownerTable.String}
		if id != lastID || row.Owner != lastOwner {
			const dropping = providers.DropTable | providers.ReplaceTable
			switch {
			case row.Kind != providers.ForeignKey:
				row.Blocks = everyChange | dropping | providers.RenameTable
			case row.Owner != schema.Name{}:
				row.Blocks = ddl.ForeignKeyBlocks | dropping
			default:
				row.Blocks = ddl.ForeignKeyBlocks
			}
			table.Dependents, lastID, lastOwner = append(table.Dependents, row), id, row.Owner
		}
		if column != 0 {
			d := &table.Dependents[len(table.Dependents)-1]
			d.Columns = append(d.Columns, in.columnName(id.table, column))
		}
	})
}
