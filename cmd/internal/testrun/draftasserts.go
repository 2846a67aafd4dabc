package testrun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/hcltext"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

const (
	// assertedRows is how many rows of a table a recording spells out. It counts the rest.
	assertedRows = 10
	// longestAsserted is the longest value that it spells out. Of a column with longer ones it has the lengths.
	longestAsserted = 200
)

// addAsserts asserts what a replay of the draft has loaded, which no secret can have reached.
func (d *draft) addAsserts(ctx context.Context, replay *bench, loaded []state.SourceRun) (rows int64, err error) {
	declared := map[string]assertedTable{}
	for _, source := range replay.config.Sources {
		for _, table := range source.Tables {
			declared[table.Address()] = assertedTable{Table: table, database: source.Database.URL, replay: replay}
		}
	}
	for _, source := range loaded {
		for _, stored := range source.Tables {
			table := declared[stored.Address]
			table.physical = stored.Name
			if table.Table == nil {
				continue
			}
			if err := table.assert(ctx, d); err != nil {
				return 0, err
			}
			rows += stored.Inserted
		}
	}
	return rows, nil
}

// assertedTable is one physical table of a replay.
type assertedTable struct {
	*config.Table
	physical schema.Name
	database string
	replay   *bench
}

// selection is a query, but for the name of its table.
type selection struct{ before, after string }

func (s selection) of(table schema.Name) string {
	return s.before + " FROM " + quoteName(table.Table) + s.after
}

func (t assertedTable) assert(ctx context.Context, d *draft) error {
	if t.IsRejects {
		return t.add(ctx, d, selection{before: "SELECT COUNT(*)"})
	}
	columns := each.Map(t.Columns, func(column *config.Column) string { return quoteName(column.Name) })
	order := slices.Clone(columns)
	if len(t.Key) > 0 {
		order = each.Map(t.Key, quoteName)
	}
	ordered := " ORDER BY " + strings.Join(order, ", ")
	first, err := t.query(ctx, selection{"SELECT " + strings.Join(columns, ", "), ordered})
	if err != nil {
		return err
	}
	for i := range columns {
		if slices.ContainsFunc(first.rows, func(row []schema.Raw) bool { return len(row[i].Text) > longestAsserted || !survivesHCL(row[i].Text) }) {
			columns[i] = "LENGTH(" + columns[i] + ")"
		}
	}
	if first.more {
		ordered += fmt.Sprintf(" LIMIT %d", assertedRows)
		if err := t.add(ctx, d, selection{before: "SELECT COUNT(*)"}); err != nil {
			return err
		}
	}
	return t.add(ctx, d, selection{"SELECT " + strings.Join(columns, ", "), ordered})
}

// quoteName uses brackets where it can, which need no escapes in HCL.
func quoteName(name string) string {
	if strings.Contains(name, "]") {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return "[" + name + "]"
}

func (t assertedTable) query(ctx context.Context, s selection) (firstRows, error) {
	render := func(providers.Dialect, providers.Scope) (providers.Statement, error) {
		return providers.Statement{SQL: s.of(t.physical)}, nil
	}
	return t.replay.query(ctx, &testfile.SQL{Render: render, Database: t.database}, assertedRows)
}

func (t assertedTable) add(ctx context.Context, d *draft, s selection) error {
	r, err := t.query(ctx, s)
	query := hcltext.Template(s.before+" FROM ", t.Address()+".sql_name", s.after)
	if t.NameUsesEach || !hcltext.IsName(t.Label) {
		query = hcltext.Quote(s.of(t.physical))
	}
	d.printf("\nassert {\nquery = %s\n", query)
	rows := each.Map(r.rows, func(row []schema.Raw) string { return "[" + strings.Join(each.Map(row, hclRaw), ", ") + "]" })
	if len(rows) > 1 {
		d.printf("rows = [\n%s,\n]\n}\n", strings.Join(rows, ",\n"))
	} else {
		d.printf("rows = [%s]\n}\n", strings.Join(rows, ""))
	}
	return err
}
