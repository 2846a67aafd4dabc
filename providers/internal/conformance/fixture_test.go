package conformance

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/postgres"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/providers/sqlserver"
)

var openers = map[string]func(context.Context, providers.Connection) (providers.Database, error){
	"sqlite": sqlite.Open, "sqlserver": sqlserver.Open, "postgres": postgres.Open,
}

// The tests share one database of each provider, and its connections, since
// making them is slow. Tables of one name must therefore have one definition.
var (
	shared   = map[string]fixture{}
	cleanups []func() error
)

func TestMain(m *testing.M) {
	if setting := os.Getenv(victimVariable); setting != "" {
		log.Fatal(beVictim(setting))
	}
	m.Run()
	for _, cleanup := range cleanups {
		if err := cleanup(); err != nil {
			log.Fatal(err)
		}
	}
}

type fixture struct {
	testing.TB
	databasetest.Database
	db providers.Database
}

func each(t *testing.T, test func(f *fixture)) {
	for _, provider := range databasetest.Providers {
		t.Run(provider, func(t *testing.T) { test(newFixture(t, provider)) })
	}
}

func newFixture(tb testing.TB, provider string) *fixture {
	f, made := shared[provider]
	f.TB = tb
	if made {
		return &f
	}
	database, drop, err := databasetest.Create(provider)
	if errors.Is(err, databasetest.ErrNoServer) {
		tb.Skipf("NOT TESTED on %s: %v", provider, err)
	}
	f.must(err)
	f.Database = database
	if f.db, err = openers[provider](tb.Context(), providers.Connection{URL: f.URL, LockTimeout: time.Minute}); err != nil {
		tb.Fatal(err, drop())
	}
	shared[provider], cleanups = f, append(cleanups, f.db.Close, drop)
	return &f
}

// open makes a connection of the test's own.
func (f *fixture) open(c providers.Connection) providers.Database {
	f.Helper()
	c.URL, c.LockTimeout = f.URL, cmp.Or(c.LockTimeout, time.Minute)
	db, err := openers[f.Provider](f.Context(), c)
	f.must(err)
	f.Cleanup(func() { f.must(db.Close()) })
	return db
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) refuses(err error, says string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		f.Fatalf("got the error %v, want one that says %q", err, says)
	}
}

// pick chooses the provider's spelling.
func (f *fixture) pick(sqlite, sqlserver, postgres string) string {
	return map[string]string{"sqlite": sqlite, "sqlserver": sqlserver, "postgres": postgres}[f.Provider]
}

func (f *fixture) isBabelfish() bool {
	return f.Provider == "sqlserver" && f.read("SELECT CAST(SERVERPROPERTY('Babelfish') AS INT)")[0] == "1"
}

func (f *fixture) exec(statement string) {
	f.Helper()
	_, err := f.DB.Exec(statement)
	f.must(err)
}

// table creates a table for the length of the test. A column is "name TYPE",
// with a leading * in the key; anything after a + goes into the DDL alone.
func (f *fixture) table(name string, columns ...string) schema.Table {
	f.Helper()
	table := schema.Table{Name: f.db.Resolve(schema.Name{Table: name})}
	var definitions, key []string
	for _, column := range columns {
		column, extra, _ := strings.Cut(column, "+")
		if column == "" {
			definitions = append(definitions, extra)
			continue
		}
		column, inKey := strings.CutPrefix(strings.TrimSpace(column), "*")
		space := strings.LastIndexByte(column, ' ')
		name := column[:space]
		t, err := schema.ParseType(column[space+1:])
		f.must(err)
		table.Columns = append(table.Columns, schema.Column{Name: name, Type: t, Nullable: !inKey})
		if inKey {
			table.Key, key = append(table.Key, name), append(key, f.db.Quote(name))
			if t.IsText() && extra == "" {
				extra = f.pick("", "COLLATE "+schema.CaseSensitive, "")
			}
			extra += " NOT NULL"
		}
		definitions = append(definitions, f.db.Quote(name)+" "+f.typeName(t)+" "+extra)
	}
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	f.exec("CREATE TABLE " + f.db.QuoteTable(table.Name) + " (" + strings.Join(definitions, ", ") + ")")
	f.Cleanup(func() { f.exec("DROP TABLE " + f.db.QuoteTable(table.Name)) })
	return table
}

var postgresTypes = strings.NewReplacer("NVARCHAR(MAX)", "text", "VARCHAR(MAX)", "text", "NVARCHAR", "varchar", "TINYINT", "smallint",
	"MONEY", "numeric(19,4)", "BIT", "boolean", "DATETIMEOFFSET", "timestamptz", "DATETIME2", "timestamp", "DATETIME", "timestamp(3)",
	"UNIQUEIDENTIFIER", "uuid", "VARBINARY(MAX)", "bytea")

var nativeToSQLite = regexp.MustCompile(`INT$|^FLOAT|^BIT`)

func (f *fixture) typeName(t schema.Type) string {
	inSQLite := "TEXT"
	switch {
	case nativeToSQLite.MatchString(t.String()):
		inSQLite = t.String()
	case t.Kind == schema.VarBinary:
		inSQLite = "BLOB"
	case t.Kind == schema.Decimal, t.Kind == schema.Money:
		inSQLite = "DECIMAL_TEXT"
	}
	return f.pick(inSQLite, t.String(), postgresTypes.Replace(t.String()))
}

// read returns a query's rows in sorted order, as values joined by |.
func (f *fixture) read(query string) []string {
	f.Helper()
	rows, err := f.DB.Query(query)
	f.must(err)
	defer rows.Close()
	names, err := rows.Columns()
	f.must(err)
	values, pointers := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		pointers[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		f.must(rows.Scan(pointers...))
		texts := make([]string, len(values))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = null
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	f.must(rows.Err())
	slices.Sort(lines)
	return lines
}

func (f *fixture) stored(table schema.Table) []string {
	f.Helper()
	return f.read("SELECT * FROM " + f.db.QuoteTable(table.Name))
}

func (f *fixture) holds(table schema.Table, want ...string) {
	f.Helper()
	slices.Sort(want)
	if got := f.stored(table); !slices.Equal(got, want) {
		f.Fatalf("%s holds\n%q, want\n%q", table.Name, got, want)
	}
}

// load loads targets[i] with lines[i], and returns the counts as "+1 ~0 =2 -0".
func (f *fixture) load(targets []providers.Target, lines ...[]string) string {
	f.Helper()
	counts, err := f.db.Load(f.Context(), f.loadOf(targets, lines...))
	f.must(err)
	texts := make([]string, len(counts))
	for i, c := range counts {
		texts[i] = fmt.Sprintf("+%d ~%d =%d -%d", c.Inserted, c.Updated, c.Unchanged, c.Deleted)
	}
	return strings.Join(texts, ", ")
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func into(table schema.Table, mode providers.Mode) []providers.Target {
	return []providers.Target{{Table: table, Mode: mode}}
}
