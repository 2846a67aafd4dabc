package sqlserver

import (
	"cmp"
	"database/sql"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

const (
	statistics     providers.DependentKind = "statistics"
	computedColumn providers.DependentKind = "computed column"
	sparseOption   providers.DependentKind = "option"
	mask           providers.DependentKind = "mask"
	changeTracking providers.DependentKind = "feature"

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

func (in *inspection) readRules() sqlrun.ResultSet {
	var (
		id                  partID
		row                 providers.Dependent
		definition          sql.NullString
		untrusted, disabled bool
	)
	return in.each(rulesQuery, []any{&id.table, &row.Kind, &row.Name, &id.part, &definition, &untrusted, &disabled}, func() {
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

var statisticsColumnsQuery = onlyIf("EXISTS (SELECT 1 FROM sys.stats WHERE object_id IN (%[1]s) AND user_created = 1)", `
SELECT object_id, stats_id, column_id FROM sys.stats_columns
WHERE object_id IN (%[1]s) ORDER BY object_id, stats_id, stats_column_id`)

// readStatistics reads those made by CREATE STATISTICS; the server drops its own.
func (in *inspection) readStatistics() (ofColumns, ofStatistics sqlrun.ResultSet) {
	var (
		id       partID
		column   int64
		name     string
		filtered bool
		filter   sql.NullString
	)
	columns := map[partID][]string{}
	ofColumns = in.each(statisticsColumnsQuery, []any{&id.table, &id.part, &column}, func() {
		columns[id] = append(columns[id], in.columnName(id.table, column))
	})
	return ofColumns, in.each(statisticsQuery, []any{&id.table, &id.part, &name, &filtered, &filter}, func() {
		table := in.tables[id.table]
		d := providers.Dependent{
			Kind: statistics, Name: name, Blocks: ddl.IndexBlocks, Definition: grammar.List(columns[id]),
			Columns: append(columns[id], in.mentioned(filter.String, table)...),
		}
		if filtered {
			d.Definition, d.Blocks = d.Definition+" WHERE "+filter.String, everyChange
		}
		if filtered && !filter.Valid {
			d.Definition = ""
		}
		table.Dependents = append(table.Dependents, d)
	})
}

// The queries of readAttributes give a table, a column, a kind and a definition.
var (
	sparseQuery = `
SELECT object_id, column_id, 'option', 'SPARSE' FROM sys.columns WHERE object_id IN (%[1]s) AND is_sparse = 1 ORDER BY 1, 2`

	masksQuery = onlyIf("EXISTS (SELECT 1 FROM sys.columns WHERE object_id IN (%[1]s) AND is_masked = 1)", `
SELECT object_id, column_id, 'mask', masking_function FROM sys.masked_columns WHERE object_id IN (%[1]s) AND is_masked = 1 ORDER BY 1, 2`)
)

// readAttributes reads what a column would lose to an ALTER COLUMN that does not restate it.
func (in *inspection) readAttributes(query string) sqlrun.ResultSet {
	var (
		id         partID
		kind       providers.DependentKind
		definition sql.NullString
	)
	return in.each(query, []any{&id.table, &id.part, &kind, &definition}, func() {
		table := in.tables[id.table]
		table.Dependents = append(table.Dependents, providers.Dependent{
			Kind: kind, Name: definition.String, Columns: []string{in.columnName(id.table, id.part)},
			Blocks: ddl.TypeChange | providers.ChangeNullability, Definition: definition.String,
		})
	})
}

// The queries of readBlockers give a table, a dependent's id, kind, name and
// owner, one of its columns or 0, and what it does on a deletion.
var (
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

	// featuresQuery gives triggers, and change tracking, which holds on to the primary key.
	featuresQuery = `
SELECT parent_object_id, object_id, 'trigger', CAST(name AS NVARCHAR(128)), NULL, NULL, 0, ''
FROM sys.objects WHERE parent_object_id IN (%[1]s) AND type IN ('TR', 'TA')
UNION ALL
SELECT t.object_id, -1, 'feature', N'CHANGE_TRACKING', NULL, NULL, c.column_id, ''
FROM sys.change_tracking_tables t JOIN sys.indexes i ON i.object_id = t.object_id AND i.is_primary_key = 1
JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE t.object_id IN (%[1]s)
ORDER BY 1, 2, 7`

	// schemaBoundQuery does without the view that only a database's owners may
	// read by default. The server then refuses at apply what the plan could not.
	schemaBoundQuery = onlyIf("HAS_PERMS_BY_NAME('sys.sql_expression_dependencies', 'OBJECT', 'SELECT') = 1", `
SELECT d.referenced_id, d.referencing_id, CASE o.type WHEN 'V' THEN 'schema-bound view' ELSE 'schema-bound object' END,
  SCHEMA_NAME(o.schema_id) + N'.' + o.name, NULL, NULL, d.referenced_minor_id, ''
FROM sys.sql_expression_dependencies d JOIN sys.objects o ON o.object_id = d.referencing_id
WHERE d.referenced_id IN (%[1]s) AND d.referenced_class = 1 AND d.referencing_class = 1 AND d.is_schema_bound_reference = 1 AND o.type NOT IN ('U', 'C', 'D')
ORDER BY 1, 2, 7`)
)

// readBlockers reads dependents that cannot be restored.
func (in *inspection) readBlockers(query string) sqlrun.ResultSet {
	var (
		id, lastID                    partID
		row                           providers.Dependent
		name, ownerSchema, ownerTable sql.NullString
		lastOwner                     schema.Name
		column                        int64
	)
	return in.each(query, []any{&id.table, &id.part, &row.Kind, &name, &ownerSchema, &ownerTable, &column, &row.OnDelete}, func() {
		table := in.tables[id.table]
		row.Name = cmp.Or(name.String, hidden)
		row.Owner = schema.Name{Schema: ownerSchema.String, Table: ownerTable.String}
		if id != lastID || row.Owner != lastOwner {
			const dropping = providers.DropTable | providers.ReplaceTable
			switch {
			case row.Kind == providers.Trigger:
				row.Blocks = 0
			case row.Kind == changeTracking:
				row.Blocks = ddl.KeyBlocks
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
