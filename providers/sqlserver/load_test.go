package sqlserver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// goldenLoads is the T-SQL of the loads below. Only a run on a server, with
// -update, rewrites it.
const goldenLoads = "testdata/loads.sql"

type fixedRows [][]providers.Row

func (r fixedRows) Of(target int) iter.Seq2[[]providers.Row, error] {
	return func(yield func([]providers.Row, error) bool) { yield(r[target], nil) }
}

func (fixedRows) Wait() (providers.Arrival, error) {
	return providers.Arrival{Checkpoints: map[string]string{"key": "value"}}, nil
}

func textRow(id, parent int64, key, note string) providers.Row {
	return providers.Row{ID: id, Parent: parent, Values: []schema.Value{{Text: key, Valid: true}, {Text: note, Valid: true}}}
}

func textTable(name string, key ...string) schema.Table {
	return schema.Table{Name: schema.Name{Schema: "dbo", Table: name}, Key: key, Columns: []schema.Column{
		{Name: "id", Type: schema.Type{Kind: schema.NVarChar, Length: 9}},
		{Name: "note", Type: schema.Type{Kind: schema.VarChar, Length: 9}},
	}}
}

const goldenTables = `
	CREATE TABLE orders (id NVARCHAR(9) COLLATE Latin1_General_BIN2 PRIMARY KEY, note VARCHAR(9) COLLATE Latin1_General_BIN2);
	CREATE TABLE items (id NVARCHAR(9) COLLATE Latin1_General_BIN2, note VARCHAR(9) COLLATE Latin1_General_BIN2);
	INSERT INTO items VALUES ('a', 'x'), ('a', 'x')`

// runGoldenLoads takes every turn there is: keys repeat, some rows are stored, and one is deleted.
func runGoldenLoads(t *testing.T, db *database) {
	gone := textRow(6, 0, "e", "")
	gone.Delete = true
	rows := fixedRows{
		{textRow(1, 0, "a", "1"), textRow(2, 0, "a", "2"), textRow(3, 0, "b", "1"), textRow(4, 0, "c", "1"), textRow(5, 0, "d", "1"), gone,
			textRow(7, 0, "f", "1"), textRow(8, 0, "g", "1")},
		{textRow(1, 1, "a", "x"), textRow(2, 2, "a", "x"), textRow(3, 3, "b", "x"), textRow(4, 3, "b", "y"), textRow(5, 4, "c", "x")},
	}
	orders, items := textTable("orders", "id"), providers.Target{Table: textTable("items"), ParentKey: []string{"id"}}
	for _, load := range []providers.Load{
		{
			Targets: []providers.Target{{Table: orders, Mode: providers.Merge, Newest: "note"}, items},
			Stream:  providers.Stream{Source: "orders"}, Reset: true,
			PostSQL: []providers.Statement{{SQL: "DELETE FROM items WHERE LEN(id) > @limit", Params: []providers.Field{{Name: "limit", Value: schema.Raw{Kind: schema.Number, Text: "2.5"}}}}},
		},
		{Targets: []providers.Target{{Table: orders, Mode: providers.Replace}, items}},
		{Targets: []providers.Target{{Table: orders, Mode: providers.Replace, Partition: []string{"note"}, Partitions: [][]schema.Value{{{Text: "2", Valid: true}}}}}},
		{Targets: []providers.Target{{Table: orders, Mode: providers.Append}}},
		{Targets: []providers.Target{{Table: items.Table, Mode: providers.Append}}},
	} {
		load.Rows = rows
		if _, err := db.Load(t.Context(), load); err != nil {
			t.Fatal(err)
		}
	}
}

// binaryCollation matches the name under which any server reports the tables' collation.
var binaryCollation = regexp.MustCompile(`(?i)\w+_bin2`)

// aboutSession matches the statements that only a server's session gets.
var aboutSession = regexp.MustCompile(`^SET |^SELECT 1$|FROM sys.columns`)

func recordLoads(t *testing.T, db *database) string {
	var script strings.Builder
	db.Trace = func(statement string) {
		if !aboutSession.MatchString(statement) {
			script.WriteString(binaryCollation.ReplaceAllString(statement, schema.CaseSensitive) + "\n")
		}
	}
	runGoldenLoads(t, db)
	return script.String()
}

func compareWithGolden(t *testing.T, script string) {
	golden, err := os.ReadFile(goldenLoads)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(strings.ReplaceAll(string(golden), "\r", ""), "\n"), strings.Split(script, "\n")); diff != "" {
		t.Fatalf("the T-SQL is not what last ran on a server; run the tests on one with -update (-ran +now):\n%s", diff)
	}
}

func openWithGoldenTables(t *testing.T) *database {
	db, err := Open(t.Context(), providers.Connection{URL: databasetest.New(t, "sqlserver").URL, LockTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := db.Exec(t.Context(), providers.Statement{SQL: goldenTables}); err != nil {
		t.Fatal(err)
	}
	return db.(*database)
}

func TestTheGoldenLoadsRunOnAServer(t *testing.T) {
	db := openWithGoldenTables(t)
	if _, err := db.Load(t.Context(), providers.Load{Stream: providers.Stream{Source: "earlier"}, Rows: fixedRows{}}); err != nil {
		t.Fatal(err)
	}
	script := recordLoads(t, db)
	if *update {
		if err := os.WriteFile(goldenLoads, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	compareWithGolden(t, script)
}

func TestLoadsSpellTheGoldenSQL(t *testing.T) {
	db := &database{Runner: sqlrun.New(dialect, providers.Connection{})}
	db.Pool = sql.OpenDB(noServer{})
	defer db.Close()
	stages := &sqlrun.Stages{}
	db.DefaultSchema, db.Backend = "dbo", unsent{backend{db: db}, stages}
	db.Reset = func(context.Context, *sql.Conn) error {
		*stages = sqlrun.Stages{}
		return nil
	}
	compareWithGolden(t, recordLoads(t, db))
}

func TestVarCharKeepsOrRefusesWhatItsCodePageLacks(t *testing.T) {
	db := openWithGoldenTables(t)
	load := func(note string) error {
		_, err := db.Load(t.Context(), providers.Load{
			Targets: []providers.Target{{Table: textTable("items"), Mode: providers.Append}}, Rows: fixedRows{{textRow(1, 0, "a", note)}},
		})
		return err
	}
	isKept := func(note string) {
		t.Helper()
		var kept int
		if err := db.Pool.QueryRow("SELECT COUNT(*) FROM items WHERE note = N'" + note + "'").Scan(&kept); err != nil || kept != 1 {
			t.Fatalf("%s was altered, or cannot be read: %v", note, err)
		}
	}
	if err := load("café"); err != nil {
		t.Fatal(err)
	}
	isKept("café")
	if err := load("йцук"); err != nil {
		says(t, err, `column "note" is VARCHAR`)
		return
	}
	// Babelfish stores every VARCHAR as UTF-8, so it never gives that error.
	isKept("йцук")
}

// unsent is the real backend without the steps that need a server's answer.
type unsent struct {
	backend
	stages *sqlrun.Stages
}

func (u unsent) Connect(ctx context.Context) (*sql.Conn, sqlrun.Session, error) {
	conn, err := u.db.Pool.Conn(ctx)
	return conn, unsentSession{&session{db: u.db, conn: conn, stages: u.stages}}, err
}

type unsentSession struct{ *session }

func (unsentSession) Describe(context.Context, schema.Table) (sqlrun.Live, error) {
	return sqlrun.Live{Collations: map[string]string{"id": schema.CaseSensitive, "note": schema.CaseSensitive}}, nil
}

// Send says that each statement changes one row, that a count is 2, and that any other query yields 1.
func (s unsentSession) Send(_ context.Context, statements []*sqlrun.Statement) (int, error) {
	for _, b := range batches(statements) {
		s.db.Trace(b.text)
	}
	for _, statement := range statements {
		statement.Changed = 1
		answer := sql.NullInt64{Int64: 1, Valid: true}
		if strings.HasPrefix(statement.SQL, "SELECT COUNT") {
			answer.Int64 = 2
		}
		if statement.Targets != nil {
			_ = statement.Take(func(targets ...any) error {
				*targets[0].(*sql.NullInt64) = answer
				return nil
			})
		}
	}
	return len(statements), nil
}

// noServer is a driver that runs nothing. A query yields 1.
type noServer struct {
	driver.Connector
	driver.Conn
}

func (a noServer) Connect(context.Context) (driver.Conn, error) { return a, nil }
func (a noServer) Begin() (driver.Tx, error)                    { return a, nil }
func (noServer) Commit() error                                  { return nil }
func (noServer) Rollback() error                                { return nil }
func (noServer) Close() error                                   { return nil }
func (noServer) CheckNamedValue(*driver.NamedValue) error       { return nil }

func (noServer) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}

func (noServer) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return &oneRow{}, nil
}

type oneRow struct{ read bool }

func (*oneRow) Columns() []string { return []string{""} }
func (*oneRow) Close() error      { return nil }

func (r *oneRow) Next(row []driver.Value) error {
	if r.read {
		return io.EOF
	}
	row[0], r.read = int64(1), true
	return nil
}
