package sqlite

import (
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func openFile(t *testing.T, c providers.Connection, script string) *database {
	t.Helper()
	db, err := Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if script != "" {
		if err := db.Exec(t.Context(), providers.Statement{SQL: script}); err != nil {
			t.Fatal(err)
		}
	}
	return db.(*database)
}

func TestReadOnlyCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	url := "sqlite:" + filepath.Join(dir, "new #1 100%", "a.db")
	reader := openFile(t, providers.Connection{URL: url, ReadOnly: true}, "")
	tables := func() (count string) {
		err := reader.Query(t.Context(), providers.Statement{SQL: "SELECT count(*) FROM sqlite_schema"},
			func([]string) error { return nil }, func(row []schema.Raw) error { count = row[0].Text; return nil })
		if err != nil {
			t.Fatal(err)
		}
		return count
	}
	count := tables()
	if files, _ := os.ReadDir(dir); count != "0" || len(files) > 0 {
		t.Fatalf("found %s tables and the files %v", count, files)
	}
	writer := openFile(t, providers.Connection{URL: url}, "CREATE TABLE t (n)")
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	count = tables()
	if files, _ := filepath.Glob(filepath.Join(dir, "*", "*")); count != "1" || len(files) != 1 {
		t.Fatalf("once created, found %s tables and the files %v", count, files)
	}
}

func TestOpenSaysWhatIsWrongWithAPath(t *testing.T) {
	dir := t.TempDir()
	text := filepath.Join(dir, "main.hcl")
	if err := os.WriteFile(text, []byte(strings.Repeat("not a database\n", 20)), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"": "sqlite:decant.db", ":memory:": "path of a file", text: "check the path", dir: "path is a file"} {
		if _, err := Open(t.Context(), providers.Connection{URL: "sqlite:" + path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}

func TestIdentitySurvivesMovingTheDirectory(t *testing.T) {
	identity := func(url string) string {
		t.Chdir(t.TempDir())
		return openFile(t, providers.Connection{URL: url, ReadOnly: true}, "").Identity()
	}
	if identity("sqlite:decant.db") != identity("sqlite:./decant.db") {
		t.Error("the identity changed")
	}
	if identity("sqlite:decant.db") == identity("sqlite:other.db") {
		t.Error("two files have one identity")
	}
}

func TestASchemaBecomesAPrefix(t *testing.T) {
	db := openFile(t, providers.Connection{URL: "sqlite:" + filepath.Join(t.TempDir(), "a.db"), ReadOnly: true}, "")
	if got := db.Resolve(db.Resolve(schema.Name{Schema: "stage", Table: "orders"})); got != (schema.Name{Table: "stage_orders"}) {
		t.Fatalf("got %+v", got)
	}
}

// sameRows gives every target the same rows.
type sameRows []providers.Row

func (r sameRows) Of(int) iter.Seq2[[]providers.Row, error] {
	return func(yield func([]providers.Row, error) bool) { yield(r, nil) }
}

func (sameRows) Wait() (providers.Arrival, error) { return providers.Arrival{}, nil }

// The cost of a small merge must not grow with the table.
func TestAMergeFindsStoredRowsThroughIndexes(t *testing.T) {
	var statements []string
	db := openFile(t, providers.Connection{URL: "sqlite:" + filepath.Join(t.TempDir(), "a.db"), Trace: func(s string) { statements = append(statements, s) }}, `
		CREATE TABLE root (a TEXT, b TEXT, c TEXT, PRIMARY KEY (a));
		CREATE TABLE child (a TEXT, b TEXT COLLATE NOCASE, c TEXT, PRIMARY KEY (a, b));
		CREATE TABLE leaf (a TEXT, b TEXT, c TEXT); CREATE INDEX leaf_parent ON leaf (a, b)`)
	table := func(name string, key ...string) schema.Table {
		text := schema.Type{Kind: schema.NVarChar, Length: 9}
		return schema.Table{Name: schema.Name{Table: name}, Key: key, Columns: []schema.Column{{Name: "a", Type: text}, {Name: "b", Type: text}, {Name: "c", Type: text}}}
	}
	row := func(id, parent int64, text string, remove bool) providers.Row {
		return providers.Row{ID: id, Parent: parent, Delete: remove, Values: slices.Repeat([]schema.Value{{Text: text, Valid: true}}, 3)}
	}
	for _, rows := range []sameRows{{row(1, 1, "x", false), row(2, 2, "y", true)}, {row(1, 1, "x", false)}, {row(1, 2, "x", false), row(2, 2, "x", false)}} {
		_, err := db.Load(t.Context(), providers.Load{Shared: true, Rows: rows, Targets: []providers.Target{
			{Table: table("root", "a"), Mode: providers.Merge, Newest: "c"},
			{Table: table("child", "a", "b"), Mode: providers.Merge, ParentKey: []string{"a"}},
			{Table: table("leaf"), Mode: providers.Merge, ParentKey: []string{"a", "b"}, Parent: 1},
		}})
		if err != nil {
			t.Fatal(err)
		}
	}
	searches := 0
	for _, statement := range statements {
		if !strings.Contains(statement, " AS t ") {
			continue
		}
		plan := queryPlan(t, db, statement)
		searches += strings.Count(plan, "SEARCH t")
		if regexp.MustCompile(`SCAN t\b|SEARCH t USING AUTOMATIC|CORRELATED.*\nSCAN`).MatchString(plan) {
			t.Errorf("%s\n%s", statement, plan)
		}
	}
	if searches < 20 {
		t.Fatalf("only %d searches were checked", searches)
	}
}

func queryPlan(t *testing.T, db *database, statement string) (plan string) {
	rows, err := db.session.conn.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+statement)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var step string
		if err := rows.Scan(new(int), new(int), new(int), &step); err != nil {
			t.Fatal(err)
		}
		plan += step + "\n"
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return plan
}
