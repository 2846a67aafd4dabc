package reconcile_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/postgres"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/providers/sqlserver"
	"github.com/decant/decant/state"
)

// bench is a database with the state that decant keeps of it. Plans are made
// on a connection that cannot write.
type bench struct {
	databasetest.Database
	reader, writer providers.Database
	remembered     []state.Table
	babelfish      bool
	queries        int // that reader has run
}

func open(tb testing.TB, db databasetest.Database) *bench {
	tb.Helper()
	b := &bench{Database: db}
	b.writer = connect(tb, db.Provider, providers.Connection{URL: db.URL})
	b.reader = connect(tb, db.Provider, providers.Connection{URL: db.URL, ReadOnly: true, Trace: func(string) { b.queries++ }})
	switch db.Provider {
	case "postgres":
		db.DB.SetMaxIdleConns(0) // a connection would keep its statements' result types
	case "sqlserver":
		b.babelfish = b.read(tb, "SELECT CAST(SERVERPROPERTY('Babelfish') AS INT)") == "1"
	}
	return b
}

func connect(tb testing.TB, provider string, c providers.Connection) providers.Database {
	tb.Helper()
	opener := map[string]func(context.Context, providers.Connection) (providers.Database, error){
		"sqlite": sqlite.Open, "sqlserver": sqlserver.Open, "postgres": postgres.Open,
	}[provider]
	c.LockTimeout, c.Secrets = time.Minute, &secret.Set{}
	db, err := opener(tb.Context(), c)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

// reset empties the database, which is much quicker than making another.
func (b *bench) reset(tb testing.TB) {
	tb.Helper()
	b.remembered = nil
	switch b.Provider {
	case "postgres":
		b.exec(tb, "DROP SCHEMA IF EXISTS public, stage CASCADE", "CREATE SCHEMA public")
	case "sqlite":
		b.execEach(tb, `SELECT 'DROP ' || type || ' "' || replace(name, '"', '""') || '"' FROM sqlite_schema WHERE type IN ('view', 'table') AND name <> 'sqlite_sequence'`)
	default:
		// Views first, and tables before the older ones that they point at.
		b.execEach(tb, `SELECT 'DROP ' + CASE type WHEN 'V' THEN 'VIEW ' ELSE 'TABLE ' END + QUOTENAME(SCHEMA_NAME(schema_id)) + '.' + QUOTENAME(name)
			FROM (SELECT 'V' AS type, schema_id, name, object_id FROM sys.views UNION ALL SELECT 'U', schema_id, name, object_id FROM sys.tables) AS o
			WHERE SCHEMA_NAME(schema_id) <> 'sys' AND name <> 'sysdatabases' ORDER BY type DESC, CASE WHEN object_id IN (SELECT parent_object_id FROM sys.foreign_keys) THEN 0 ELSE 1 END`)
		b.exec(tb, "DROP SCHEMA IF EXISTS stage")
	}
}

func (b *bench) execEach(tb testing.TB, query string) {
	tb.Helper()
	for _, row := range b.rows(tb, query) {
		b.exec(tb, row[0])
	}
}

func (b *bench) exec(tb testing.TB, statements ...string) {
	tb.Helper()
	for _, statement := range statements {
		if _, err := b.DB.ExecContext(tb.Context(), b.localize(statement)); err != nil {
			tb.Fatalf("%s: %v", statement, err)
		}
	}
}

// localize lets the cases write N'…' and stage.t on every database.
func (b *bench) localize(statement string) string {
	if b.Provider == "sqlite" {
		statement = strings.ReplaceAll(statement, "stage.", "stage_")
	}
	if b.Provider != "sqlserver" {
		statement = unicodePrefix.ReplaceAllString(statement, "$1'")
	}
	return statement
}

var unicodePrefix = regexp.MustCompile(`([ (])N'`)

func (b *bench) input(tb testing.TB, tables []string) diff.Input {
	tb.Helper()
	in := diff.Input{Remembered: b.remembered}
	for _, text := range tables {
		in.Declared = append(in.Declared, declare(tb, b.reader, text))
	}
	return in
}

func (b *bench) plan(tb testing.TB, in diff.Input) *reconcile.Result {
	tb.Helper()
	result, err := reconcile.Plan(tb.Context(), b.reader, in)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// babelfishGaps are SQL Server's forms that Babelfish does not have.
var babelfishGaps = map[string]*regexp.Regexp{
	"ALTER COLUMN with NULL, NOT NULL or COLLATE":       regexp.MustCompile(`ALTER COLUMN .*( NULL| COLLATE )`),
	"DROP CONSTRAINT of a default":                      regexp.MustCompile(`DROP CONSTRAINT \[DF_`),
	"the implicit conversion of text to DATETIMEOFFSET": regexp.MustCompile(`cast automatically to type datetimeoffset`),
	"ALTER SCHEMA TRANSFER":                             regexp.MustCompile(`ALTER SCHEMA .* TRANSFER`),
}

// succeed fails the test on an error, unless that comes of a gap in Babelfish.
func (b *bench) succeed(tb testing.TB, err error) {
	tb.Helper()
	if err == nil {
		return
	}
	for gap, form := range babelfishGaps {
		if b.babelfish && form.MatchString(err.Error()) {
			tb.Skip("PLANNED BUT NOT APPLIED: Babelfish lacks", gap)
		}
	}
	tb.Fatal(err)
}

func (b *bench) apply(tb testing.TB, result *reconcile.Result) {
	tb.Helper()
	b.succeed(tb, result.Apply(tb.Context(), b.writer))
	b.remembered = result.Applied
}

// settled requires that nothing is left to do.
func (b *bench) settled(tb testing.TB, in diff.Input) {
	tb.Helper()
	in.Remembered, in.Declared = b.remembered, slices.Clone(in.Declared)
	for i := range in.Declared {
		in.Declared[i].Replace = false
	}
	result := b.plan(tb, in)
	for _, table := range result.Tables {
		if table.Action != schema.NoChange || len(table.Changes)+len(table.Errors) > 0 || result.Script != "" {
			tb.Fatalf("the second plan is not empty:\n%s\n%s", describe(result), result.Script)
		}
	}
}
