package reconcile_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/schema"
)

// each runs a test on every database, beside the other tests.
func each(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		t.Parallel()
		test(t, open(t, db))
	})
}

func TestFailureLeavesTheSchemaAsItWas(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.apply(t, b.plan(t, b.input(t, []string{"t; a INT; b INT", "gone; a INT"})))
		in := b.input(t, []string{"t; c BIGINT FROM a; UNIQUE ux c", "stage.fresh; a INT"})
		result := b.plan(t, in)
		b.exec(t, "INSERT INTO t VALUES (1, 5), (1, 6)") // too late for the plan to see

		for way, change := range map[string]func() error{
			"Apply":      func() error { return result.Apply(t.Context(), b.writer) },
			"the script": func() error { return b.runScript(t, result.Script) },
		} {
			err := change()
			if err == nil {
				t.Fatalf("%s made a unique index over repeats", way)
			}
			if way == "Apply" && !strings.Contains(err.Error(), "the schema is unchanged, because this failed:\nCREATE UNIQUE INDEX") {
				t.Errorf("the error does not say what failed: %v", err)
			}
			if b.plan(t, in).Fingerprint != result.Fingerprint || b.read(t, "SELECT a, b FROM t ORDER BY b") != "1,5 | 1,6" {
				t.Fatalf("%s failed, and changed the tables", way)
			}
		}
	})
}

func TestNamesStayText(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		names := []string{`it's "a"; DROP TABLE t --`, "$(PATH) :x \\q", "a\nGO\n.quit\n:quit", "[Größe.1"}
		if !b.babelfish { // which cannot read ]]
			names = append(names, "a]; b")
		}
		table := schema.Table{Name: b.reader.Resolve(schema.Name{Table: names[0]}), Indexes: []schema.Index{{Name: names[1], Columns: names[1:3]}}}
		renamed := diff.Declared{Address: "table.t", Managed: true, RenamedFrom: &table.Name, OldColumnNames: map[string]string{}}
		renamed.Table.Name = b.reader.Resolve(schema.Name{Table: names[1]})
		for _, name := range names {
			table.Columns = append(table.Columns, schema.Column{Name: name, Type: parseType(t, "INT"), Nullable: true})
			renamed.Table.Columns = append(renamed.Table.Columns, schema.Column{Name: name + "2", Type: parseType(t, "BIGINT"), Nullable: true})
			renamed.OldColumnNames[name+"2"] = name
		}
		for i, declared := range []diff.Declared{{Address: "table.t", Managed: true, Table: table}, renamed} {
			if i > 0 && b.babelfish {
				t.Skip("RENAME NOT TESTED: Babelfish's sp_rename cannot read these names")
			}
			in := diff.Input{Declared: []diff.Declared{declared}, Remembered: b.remembered}
			result := b.plan(t, in)
			if err := b.runScript(t, result.Script); err != nil {
				t.Fatal(err, "\n", result.Script)
			}
			b.remembered = result.Applied
			b.settled(t, in)
		}
	})
}

func TestFingerprintFollowsDefinitionsNotRows(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		in := b.input(t, []string{"t; a INT"})
		seen := map[string]string{b.plan(t, in).Fingerprint: "nothing"}
		for _, change := range []string{"CREATE TABLE t (a INT)", "ALTER TABLE t ADD b INT", "CREATE INDEX ix ON t (a)"} {
			b.exec(t, change)
			fingerprint := b.plan(t, in).Fingerprint
			if seen[fingerprint] != "" {
				t.Errorf("%s went unnoticed", change)
			}
			seen[fingerprint] = change
			b.exec(t, "INSERT INTO t (a) VALUES (1)")
			if b.plan(t, in).Fingerprint != fingerprint {
				t.Error("a row changed the fingerprint")
			}
		}
	})
}

func TestPlansWithALoginThatCanOnlyRead(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.apply(t, b.plan(t, b.input(t, []string{"t; a INT; b NVARCHAR(9); KEY a; INDEX ix b"})))
		b.exec(t, "ALTER TABLE t ADD theirs INT NOT NULL DEFAULT 1", "INSERT INTO t (a, b) VALUES (1, 'abcd')")
		in := b.input(t, []string{"t; a INT; b NVARCHAR(3); KEY a"})
		owners := b.plan(t, in)
		b.reader = connect(t, b.Provider, providers.Connection{URL: b.readersURL(t), ReadOnly: true})
		readers := b.plan(t, in)
		if got, want := readers.Tables[0].Errors, owners.Tables[0].Errors; len(want) != 1 || !slices.Equal(got, want) {
			t.Errorf("the errors are %q, and for the owner %q", got, want)
		}
		if readers.Fingerprint != owners.Fingerprint {
			t.Error("a plan saved by this login would be stale to the owner")
		}
	})
}

// readersURL has a login that may select from table t, and nothing else.
func (b *bench) readersURL(t *testing.T) string {
	name, password := "decant_test_"+strings.ToLower(rand.Text()[:12]), "a-1"+rand.Text()
	var undo []string
	switch b.Provider {
	case "sqlite":
		return b.URL
	case "postgres":
		b.exec(t, "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'")
		undo = []string{"REVOKE SELECT ON t FROM " + name, "DROP ROLE " + name}
	default:
		b.exec(t, "CREATE LOGIN "+name+" WITH PASSWORD = '"+password+"'", "CREATE USER "+name+" FOR LOGIN "+name)
		undo = []string{"REVOKE SELECT ON t FROM " + name, "DROP USER " + name, "DROP LOGIN " + name}
	}
	t.Cleanup(func() {
		for _, statement := range undo {
			// A login stays in use for a moment after its last client has left.
			_, err := b.DB.Exec(statement)
			for tries := 0; err != nil && tries < 50; tries++ {
				time.Sleep(100 * time.Millisecond)
				_, err = b.DB.Exec(statement)
			}
			if err != nil {
				t.Errorf("%s: %v", statement, err)
			}
		}
	})
	b.exec(t, "GRANT SELECT ON t TO "+name)
	address, err := url.Parse(b.URL)
	if err != nil {
		t.Fatal(err)
	}
	address.User = url.UserPassword(name, password)
	return address.String()
}

func TestRewritesAreCounted(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.apply(t, b.plan(t, b.input(t, []string{"t; a INT; b NVARCHAR(5)"})))
		b.exec(t, "INSERT INTO t (a) VALUES (1), (2), (3)")
		want := "[{rewrites the table 3 rows}] []"
		if b.Provider == "sqlite" {
			want = "[{rewrites the table 3 rows}] [{rewrites the table 3 rows}]"
		}
		changes := b.plan(t, b.input(t, []string{"t; a BIGINT; b NVARCHAR(9)"})).Tables[0].Changes
		if got := fmt.Sprint(changes[0].Hazards, changes[1].Hazards); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestTablesAreCreatedSideBySide(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		in := b.input(t, wideTables("stage.t", 4, 2))
		var group errgroup.Group
		for i := range in.Declared {
			group.Go(func() error {
				result, err := reconcile.Plan(t.Context(), b.writer, diff.Input{Declared: in.Declared[i : i+1]})
				if err != nil {
					return err
				}
				return result.Apply(t.Context(), b.writer)
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		b.settled(t, in)
	})
}

func TestCatalogQueriesDoNotGrowWithTables(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		in := b.input(t, wideTables("t", 6, 3))
		b.apply(t, b.plan(t, in))
		queries := func(tables int) int {
			b.queries = 0
			b.plan(t, diff.Input{Declared: in.Declared[:tables]})
			return b.queries
		}
		if one, six := queries(1), queries(6); one == 0 || one != six {
			t.Errorf("%d queries for one table, %d for six", one, six)
		}
	})
}

func wideTables(prefix string, tables, columns int) []string {
	types := []string{"BIGINT", "NVARCHAR(255)", "DECIMAL(18,6)", "DATETIME2", "BIT"}
	parts := "; KEY c0; INDEX ix c1"
	for i := range columns {
		parts += fmt.Sprintf("; c%d %s", i, types[i%len(types)])
	}
	texts := make([]string, tables)
	for i := range texts {
		texts[i] = fmt.Sprint(prefix, i, parts)
	}
	return texts
}

// BenchmarkPlan plans against 200 tables of 50 columns on SQLite.
func BenchmarkPlan(b *testing.B) {
	db := open(b, databasetest.New(b, "sqlite"))
	tables := wideTables("t", 200, 50)
	db.apply(b, db.plan(b, db.input(b, tables)))
	unchanged, fresh := db.input(b, tables), db.input(b, wideTables("fresh", 1, 50))
	fresh.Remembered = nil
	db.settled(b, unchanged)
	for name, in := range map[string]diff.Input{"unchanged": unchanged, "one new table": fresh} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				db.plan(b, in)
			}
		})
	}
}
