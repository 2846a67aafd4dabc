package sqlserver

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

var update = flag.Bool("update", false, "rewrite the SQL files in testdata")

// goldenMigration is kept as a script, which guards its T-SQL where there is
// no server. Where there is one, it also runs.
type goldenMigration struct {
	name      string
	setup     []string
	migration providers.Migration
	query     string // of one value, afterwards
	want      string
	gap       string // what Babelfish lacks
}

// columnOf reads "name TYPE", with a "!" after a name that is NOT NULL.
func columnOf(t *testing.T, text string) schema.Column {
	name, typeText, _ := strings.Cut(text, " ")
	typ, err := schema.ParseType(typeText)
	if err != nil {
		t.Fatal(err)
	}
	return schema.Column{Name: strings.TrimSuffix(name, "!"), Type: typ, Nullable: !strings.HasSuffix(name, "!")}
}

func goldenMigrations(t *testing.T) []goldenMigration {
	retype := func(from, to string) providers.ColumnChange {
		live, declared := columnOf(t, from), columnOf(t, to)
		return providers.ColumnChange{From: providers.LiveColumn{Column: live, Like: live.Type}, To: declared, Convert: live.Type != declared.Type}
	}
	orders := schema.Table{Name: schema.Name{Schema: "stage", Table: "orders"}, Key: []string{"id"}}
	for _, text := range []string{"id! NVARCHAR(50)", "total DECIMAL(18,6)", "it's NVARCHAR(MAX)", "$(at) DATETIME2(3)"} {
		orders.Columns = append(orders.Columns, columnOf(t, text))
	}
	orders.Columns = orders.Collated()
	a, b := &providers.LiveTable{Name: schema.Name{Schema: "dbo", Table: "a"}}, &providers.LiveTable{Name: schema.Name{Schema: "dbo", Table: "b"}}
	recollated := retype("code NVARCHAR(5)", "code! NVARCHAR(5)")
	recollated.To.Collation, recollated.Collate = schema.CaseSensitive, true
	c := &providers.LiveTable{Name: schema.Name{Schema: "dbo", Table: "c"}}
	filled := providers.Alteration{Table: c, Fill: map[string]schema.Value{}}
	for _, added := range [][2]string{
		{"word! NVARCHAR(9)", "it's"}, {"at! DATETIME", "2026-01-02T03:04:05"}, {"moment! DATETIMEOFFSET", "2026-01-02T03:04:05+02:00"},
		{"ratio! FLOAT", "0.1"}, {"bytes! VARBINARY(2)", "AQI="},
	} {
		column := columnOf(t, added[0])
		converter, err := schema.NewConverter(column.Type, schema.Spelling{})
		if err == nil {
			filled.Fill[column.Name], err = converter.Convert(schema.Raw{Kind: schema.Text, Text: added[1]})
		}
		if err != nil {
			t.Fatal(err)
		}
		filled.Add = append(filled.Add, column)
	}

	return []goldenMigration{{
		name: "create",
		migration: providers.Migration{
			Schemas: []string{"stage"}, Create: []schema.Table{orders},
			Index: []providers.NewIndex{{Table: orders.Name, Index: schema.Index{Name: "by_total", Columns: []string{"total", "id"}, Unique: true}}},
		},
		query: "SELECT COUNT([$(at)]) FROM stage.orders", want: "0",
	}, {
		name: "alter",
		setup: []string{
			"CREATE TABLE gone (a INT)",
			"CREATE TABLE a (id INT NOT NULL CONSTRAINT pk_a PRIMARY KEY, n INT NOT NULL, price MONEY, seen NVARCHAR(40), old INT)",
			"CREATE INDEX by_price ON a (price DESC) INCLUDE (n)",
			"INSERT INTO a VALUES (1, 2, 1.2345, N'2026-12-24T01:00:00+02:00', 5)",
		},
		migration: providers.Migration{
			Drop: []schema.Name{{Schema: "dbo", Table: "gone"}},
			Alter: []providers.Alteration{{
				Table:   a,
				Remove:  []providers.Dependent{{Kind: providers.PrimaryKey, Name: "pk_a"}},
				Restore: []providers.Dependent{{Kind: providers.PlainIndex, Name: "by_price", Before: "NONCLUSTERED", Definition: "([price] DESC) INCLUDE ([n])"}},
				Add:     []schema.Column{columnOf(t, "day DATE")},
				Modify:  []providers.ColumnChange{retype("price MONEY", "price NVARCHAR(20)"), retype("seen NVARCHAR(40)", "seen DATETIME2")},
				Drop:    []string{"old"},
				Key:     []string{"n", "id"},
				Rename:  []providers.Renaming[string]{{From: "price", To: "cost"}},
			}},
			Rename: []providers.Renaming[schema.Name]{{From: a.Name, To: schema.Name{Schema: "dbo", Table: "a2"}}},
		},
		query: "SELECT CONCAT(cost, ' ', CONVERT(VARCHAR(19), seen, 120)) FROM a2", want: "1.2345 2026-12-23 23:00:00",
	}, {
		name: "restore",
		gap:  "ALTER COLUMN with NULL, NOT NULL or COLLATE, dropping a default, statistics and ALTER SCHEMA TRANSFER",
		setup: []string{
			"CREATE SCHEMA archive",
			"CREATE TABLE b (id INT NOT NULL CONSTRAINT df_b DEFAULT 1 CONSTRAINT pk_b PRIMARY KEY CONSTRAINT positive CHECK (id > 0), code NVARCHAR(5), qty NVARCHAR(5) NOT NULL)",
			"CREATE STATISTICS by_code ON b (code)",
			"INSERT INTO b VALUES (7, N'x', N'')",
		},
		migration: providers.Migration{
			Alter: []providers.Alteration{{
				Table: b,
				Restore: []providers.Dependent{
					{Kind: providers.PrimaryKey, Name: "pk_b", Before: "PRIMARY KEY CLUSTERED", Definition: "([id])", After: " WITH (FILLFACTOR = 90)"},
					{Kind: providers.ColumnDefault, Name: "df_b", Columns: []string{"id"}, Definition: "((1))"},
					{Kind: providers.CheckConstraint, Name: "positive", Before: "WITH NOCHECK ", Definition: "([id]>(0))", After: "NOCHECK CONSTRAINT "},
					{Kind: statistics, Name: "by_code", Definition: "([code])"},
				},
				Modify: []providers.ColumnChange{retype("id! INT", "id! BIGINT"), recollated, retype("qty! NVARCHAR(5)", "qty INT")},
				Rename: []providers.Renaming[string]{{From: "id", To: "no"}},
			}},
			Rename: []providers.Renaming[schema.Name]{{From: b.Name, To: schema.Name{Schema: "archive", Table: "b2"}}},
		},
		query: "SELECT CONCAT(no, code, qty) FROM archive.b2", want: "7x",
	}, {
		name:  "describe",
		setup: []string{"CREATE TABLE c (id INT)", "INSERT INTO c VALUES (1)"},
		migration: providers.Migration{
			Alter:    []providers.Alteration{filled},
			Index:    []providers.NewIndex{{Table: c.Name, Index: schema.Index{Name: "by_id", Columns: []string{"id"}, Include: []string{"word"}}}},
			Describe: []providers.Description{{Table: c.Name, Text: "It's in C:\\\ngo"}, {Table: c.Name, Column: "id", Text: "The id"}, {Table: c.Name, Column: "id"}},
		},
		query: "SELECT CONCAT(word, ' ', CONVERT(VARCHAR(19), at, 120), ' ', CAST(value AS NVARCHAR(99))) FROM c, sys.extended_properties WHERE major_id = OBJECT_ID('c')",
		want:  "it's 2026-01-02 03:04:05 It's in C:\\\ngo",
	}, {
		name: "move",
		setup: []string{
			"CREATE TABLE e (source_hash VARCHAR(32), tables_hash VARCHAR(32), key_hash VARCHAR(32), source_name NVARCHAR(MAX), table_names NVARCHAR(MAX), cursor_value NVARCHAR(MAX))",
			"INSERT INTO e VALUES ('" + sqlrun.Digest("deals") + "', '" + sqlrun.Digest("old") + "', '" + sqlrun.Digest("note:a") + "', N'deals', N'old', N'before')",
		},
		migration: providers.Migration{Streams: []providers.StreamMove{{
			Table: schema.Name{Schema: "dbo", Table: "e"}, Notes: map[string]string{"note:a": "after"},
			From: providers.Stream{Source: "deals", Tables: "old"}, To: providers.Stream{Source: `module.crm["o'é"].source.deals`, Tables: "new"},
		}, {
			Table: schema.Name{Schema: "dbo", Table: "e"}, From: providers.Stream{Source: "deals", Tables: "old"},
		}}},
		query: "SELECT CONCAT(source_name, ' ', table_names, ' ', cursor_value) FROM e", want: `module.crm["o'é"].source.deals new after`,
	}, {
		name:  "attributes",
		gap:   "masks and sparse columns",
		setup: []string{"CREATE TABLE d (a INT MASKED WITH (FUNCTION = 'default()'), b INT SPARSE)"},
		migration: providers.Migration{Alter: []providers.Alteration{{
			Table: &providers.LiveTable{Name: schema.Name{Schema: "dbo", Table: "d"}},
			Restore: []providers.Dependent{
				{Kind: sparseOption, Columns: []string{"b"}, Definition: "SPARSE"},
				{Kind: mask, Columns: []string{"a"}, Definition: "default()"},
			},
			Modify: []providers.ColumnChange{retype("a INT", "a BIGINT"), retype("b INT", "b BIGINT")},
		}}},
		query: "SELECT COUNT(*) FROM sys.columns WHERE object_id = OBJECT_ID('d') AND (is_masked = 1 OR is_sparse = 1)", want: "2",
	}}
}

func TestGoldenMigrations(t *testing.T) {
	offline := &database{Runner: &sqlrun.Runner{Dialect: dialect}}
	for _, g := range goldenMigrations(t) {
		path, script := filepath.Join("testdata", "ddl_"+g.name+".sql"), offline.Script(g.migration)
		if *update {
			if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		golden, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strings.ReplaceAll(string(golden), "\r\n", "\n"), script); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestGoldenMigrationsRun(t *testing.T) {
	server := databasetest.New(t, "sqlserver")
	db, err := Open(t.Context(), providers.Connection{URL: server.URL, LockTimeout: time.Minute, Secrets: &secret.Set{}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var babelfish bool
	if err := server.DB.QueryRow("SELECT COALESCE(CAST(SERVERPROPERTY('Babelfish') AS INT), 0)").Scan(&babelfish); err != nil {
		t.Fatal(err)
	}
	for _, g := range goldenMigrations(t) {
		t.Run(g.name, func(t *testing.T) {
			if babelfish && g.gap != "" {
				t.Skip("NOT RUN: Babelfish lacks", g.gap)
			}
			for _, statement := range g.setup {
				if _, err := server.DB.Exec(statement); err != nil {
					t.Fatal(err)
				}
			}
			if err := db.Migrate(t.Context(), g.migration); err != nil {
				t.Fatal(err)
			}
			var got string
			if err := server.DB.QueryRow(g.query).Scan(&got); err != nil || got != g.want {
				t.Errorf("got %q, %v; want %q", got, err, g.want)
			}
		})
	}
}
