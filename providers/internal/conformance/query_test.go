package conformance

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/schema"
)

func TestQueryCannotWrite(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("guarded", "id INT")
		f.load(into(table, providers.Append), lines("1"))
		for _, sql := range lines(
			"DELETE FROM guarded", "update guarded set id = 2", "DROP TABLE guarded", "/* SELECT */ INSERT INTO guarded VALUES (2)",
			"SELECT 1; DELETE FROM guarded", "SELECT 1; COMMIT; DELETE FROM guarded", "SELECT 1\nGO\nDELETE FROM guarded",
			"SELECT id FROM guarded DELETE FROM guarded", "SELECT * INTO copied FROM guarded", "WITH one AS (SELECT 1 AS n) DELETE FROM guarded",
			"WITH gone AS (DELETE FROM guarded RETURNING id) SELECT * FROM gone", "EXEC('DELETE FROM guarded')",
			"sp_executesql N'DELETE FROM guarded'", "PRAGMA query_only = 0", "ATTACH ':memory:' AS other", "COMMIT", "", "-- nothing",
		) {
			if rows, err := f.query(f.db, sql); err == nil {
				f.Errorf("%q ran, and gave %q", sql, rows)
			}
		}
		f.holds(table, "1")
		rows, err := f.query(f.db, "-- DELETE\nSELECT 'DROP; @x' AS "+f.db.Quote("update")+" FROM guarded; /* ; */\nGO\n")
		f.must(err)
		f.equal(fmt.Sprint(rows), "[update DROP; @x]")
	})
}

func TestAReadOnlyConnectionCannotWrite(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("viewed", "id INT")
		f.load(into(table, providers.Append), lines("1", "1", "1"))
		db := f.open(providers.Connection{ReadOnly: true})
		f.refuses(db.Exec(f.Context(), providers.Statement{SQL: "DELETE FROM viewed"}), "read-only")
		_, err := db.Load(f.Context(), f.loadOf(into(table, providers.Replace)))
		f.refuses(err, "read-only")
		rows, err := f.query(db, db.SelectFirst(table.Name, 2))
		f.must(err)
		f.equal(fmt.Sprint(rows), "[id 1 1]")
		f.equal(db.Identity(), f.db.Identity())
	})
}

func TestIdentityTellsDatabasesApart(t *testing.T) {
	each(t, func(f *fixture) {
		other := &fixture{TB: f.TB, Database: databasetest.New(f.TB, f.Provider)}
		if other.open(providers.Connection{}).Identity() == f.db.Identity() {
			f.Fatal("two databases have one identity")
		}
	})
}

func TestQuerySaysWhatEachValueIs(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("kinds", "a BIGINT", "b DECIMAL(9,2)", "c FLOAT", "d BIT", "e NVARCHAR(9)", "f DATE", "g INT")
		f.load(into(table, providers.Append), lines("1|1.5|1e21|yes|12|2026-12-24|NULL", "2|1|1|no|x|2026-12-24|NULL"))
		stop := errors.New("enough")
		var got []schema.Raw
		err := f.db.Query(f.Context(), providers.Statement{SQL: "SELECT * FROM kinds ORDER BY a"}, func([]string) error { return nil },
			func(row []schema.Raw) error {
				got = append(got, row...)
				return stop
			})
		if !errors.Is(err, stop) {
			f.Fatalf("got %v, want the callback's error", err)
		}
		f.equal(fmt.Sprint(got), fmt.Sprint([]schema.Raw{{Kind: schema.Number, Text: "1"}, {Kind: schema.Number, Text: "1.50"}, {Kind: schema.Number, Text: "1e+21"},
			{Kind: schema.Bool, Text: "true"}, {Kind: schema.Text, Text: "12"}, {Kind: schema.Text, Text: "2026-12-24"}, {Kind: schema.Null}}))
	})
}

func TestParametersAreData(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("bound", "big BIGINT", "name NVARCHAR(99)", "price DECIMAL(20,2)", "absent INT", "day DATE", "literal NVARCHAR(9)")
		name := "서울'); DROP TABLE bound; --"
		params := []providers.Field{
			field("big", schema.Number, "9007199254740993"), field("Name", schema.Text, name), field("price", schema.Number, "123456789012345678.25"),
			field("_absent", schema.Null, ""), field("day", schema.Text, "2026-12-24"), field("half", schema.Number, "0.5"),
			field("yes", schema.Bool, "true"), field("unused", schema.Text, "x"),
		}
		f.must(f.db.Exec(f.Context(), providers.Statement{SQL: "INSERT INTO bound VALUES (@big, @NAME, @price, @_absent, @day, '@big') -- @none", Params: params}))
		rows, err := f.query(f.db, "SELECT big, name, price, absent, day, literal FROM bound WHERE big = @big AND big - 1 = @BIG - 1 AND price = @price "+
			"AND name = @name AND day = @day AND (@_absent IS NULL OR absent = @_absent) AND @half * 4 = 2 AND @yes = "+f.pick("1", "1", "true"), params...)
		f.must(err)
		f.equal(strings.Join(rows[1:], "\n"), "9007199254740993|"+name+"|123456789012345678.25|NULL|2026-12-24|@big")
		f.equal(fmt.Sprint(len(f.stored(table))), "1")
	})
}
