package reconcile_test

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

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

// rows reads through the driver alone, and spells values as SQLite stores them.
func (b *bench) rows(tb testing.TB, query string) [][]string {
	tb.Helper()
	rows, err := b.DB.QueryContext(tb.Context(), b.localize(query))
	if err != nil {
		tb.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		tb.Fatal(err)
	}
	var all [][]string
	for rows.Next() {
		values, targets := make([]any, len(types)), make([]any, len(types))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			tb.Fatal(err)
		}
		row := make([]string, len(types))
		for i, value := range values {
			row[i] = spell(value, types[i])
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		tb.Fatal(err)
	}
	return all
}

func spell(value any, column *sql.ColumnType) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case bool:
		return map[bool]string{true: "1", false: "0"}[v]
	case []byte:
		if column.DatabaseTypeName() == "UNIQUEIDENTIFIER" {
			return fmt.Sprintf("%x-%x-%x-%x-%x", []byte{v[3], v[2], v[1], v[0]}, []byte{v[5], v[4]}, []byte{v[7], v[6]}, v[8:10], v[10:])
		}
		return string(v)
	case time.Time:
		switch column.DatabaseTypeName() {
		case "DATE":
			return v.Format(time.DateOnly)
		case "TIME":
			return v.Format("15:04:05.9999999")
		case "DATETIME":
			v = v.Round(time.Millisecond)
		case "TIMESTAMPTZ":
			return v.UTC().Format("2006-01-02 15:04:05.9999999-07:00")
		case "DATETIMEOFFSET":
			return v.Format("2006-01-02 15:04:05.9999999-07:00")
		}
		return v.Format("2006-01-02 15:04:05.9999999")
	}
	return fmt.Sprint(value)
}

// read gives a query's rows as "1,a | 2,b".
func (b *bench) read(tb testing.TB, query string) string {
	tb.Helper()
	var lines []string
	for _, row := range b.rows(tb, query) {
		lines = append(lines, strings.Join(row, ","))
	}
	return strings.Join(lines, " | ")
}

func (b *bench) input(tb testing.TB, tables []string) reconcile.Input {
	tb.Helper()
	in := reconcile.Input{Remembered: b.remembered}
	for _, text := range tables {
		in.Declared = append(in.Declared, declare(tb, b.reader, text))
	}
	return in
}

func (b *bench) plan(tb testing.TB, in reconcile.Input) *reconcile.Result {
	tb.Helper()
	result, err := reconcile.Plan(tb.Context(), b.reader, in)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// babelfishGaps are SQL Server's forms that Babelfish does not have.
var babelfishGaps = map[string]*regexp.Regexp{
	"ALTER COLUMN with NULL, NOT NULL or COLLATE": regexp.MustCompile(`ALTER COLUMN .*( NULL| COLLATE )`),
	"DROP CONSTRAINT of a default":                regexp.MustCompile(`DROP CONSTRAINT \[DF_`),
	"ALTER SCHEMA TRANSFER":                       regexp.MustCompile(`ALTER SCHEMA .* TRANSFER`),
}

// gap names what Babelfish lacks of the SQL in text.
func (b *bench) gap(text string) string {
	for name, form := range babelfishGaps {
		if b.babelfish && form.MatchString(text) {
			return name
		}
	}
	return ""
}

func (b *bench) apply(tb testing.TB, result *reconcile.Result) {
	tb.Helper()
	if err := result.Apply(tb.Context(), b.writer); err != nil {
		if gap := b.gap(err.Error()); gap != "" {
			tb.Skipf("PLANNED BUT NOT APPLIED: Babelfish lacks %s", gap)
		}
		tb.Fatal(err)
	}
	b.remembered = result.Applied
}

// runScript hands a script to the database's own client. sqlcmd is stood in
// for by sending each batch as it would.
func (b *bench) runScript(tb testing.TB, script string) error {
	tb.Helper()
	if b.Provider == "sqlserver" {
		return b.runBatches(tb, script)
	}
	command := []string{"psql", "--no-psqlrc", "--quiet", "--dbname", b.URL}
	if b.Provider == "sqlite" {
		command = []string{"sqlite3", strings.TrimPrefix(b.URL, "sqlite:")}
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		tb.Skipf("SCRIPT NOT RUN: %v", err)
	}
	client := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	client.Stdin = strings.NewReader(script)
	if output, err := client.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (b *bench) runBatches(tb testing.TB, script string) error {
	tb.Helper()
	session, err := sql.Open("sqlserver", b.URL)
	if err != nil {
		return err
	}
	defer session.Close()
	conn, err := session.Conn(tb.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	if strings.Contains(script, "$(") {
		tb.Errorf("sqlcmd would take $( for a variable:\n%s", script)
	}
	for _, batch := range regexp.MustCompile(`(?im)^\s*GO\s*$`).Split(strings.TrimPrefix(script, ":on error exit\n"), -1) {
		if strings.TrimSpace(batch) == "" {
			continue
		}
		if _, err := conn.ExecContext(tb.Context(), batch); err != nil {
			return fmt.Errorf("%s: %w", batch, err)
		}
	}
	return nil
}

// settled requires that nothing is left to do.
func (b *bench) settled(tb testing.TB, in reconcile.Input) {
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
