package conformance

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// refresh loads as -full-refresh does, with one table for each of lines, and returns the warnings.
func (f *fixture) refresh(tables []schema.Table, lines ...[]string) (warnings string, err error) {
	f.Helper()
	var targets []providers.Target
	for _, table := range tables {
		snapshot, err := f.db.Inspect(f.Context(), []schema.Name{table.Name})
		f.must(err)
		targets = append(targets, providers.Target{Table: table, Mode: providers.Replace, InPlace: len(table.Key) > 0, Stored: snapshot.Tables[table.Name]})
	}
	load := f.loadOf(targets, lines...)
	load.Warn = func(text string) { warnings += text }
	_, err = f.db.Load(f.Context(), load)
	return warnings, err
}

// refreshes requires a refresh of one table to succeed, with a warning that says warns or with none.
func (f *fixture) refreshes(table schema.Table, warns string, rows ...string) {
	f.Helper()
	warnings, err := f.refresh([]schema.Table{table}, rows)
	f.must(err)
	if !strings.Contains(warnings, warns) || warns == "" && warnings != "" {
		f.Fatalf("got the warnings %q, want %q", warnings, warns)
	}
}

const cascadeRefused = "that the source still returns refer to rows that it no longer returns"

var deleteRules = lines("CASCADE", "SET NULL")

func TestARefreshCascadesIntoNoRowOfItsOwnTableThatCameAgain(t *testing.T) {
	for i, rule := range deleteRules {
		t.Run(rule, func(t *testing.T) {
			each(t, func(f *fixture) {
				if f.Provider == "sqlserver" && !f.isBabelfish() {
					f.Skip("SQL Server allows no cascade from a table into itself")
				}
				name := fmt.Sprint("ranks", i)
				table := f.table(name, "*id INT", "boss INT +REFERENCES "+name+" (id) ON DELETE "+rule)
				f.refreshes(table, "", "1|NULL", "2|1", "3|2", "4|NULL")
				_, err := f.refresh([]schema.Table{table}, lines("2|1", "3|2", "4|NULL"))
				f.refuses(err, cascadeRefused)
				f.holds(table, "1|NULL", "2|1", "3|2", "4|NULL")
				f.refreshes(table, "", "3|5", "5|NULL")
				f.holds(table, "3|5", "5|NULL")
			})
		})
	}
}

func TestARefreshCascadesIntoNoRowOfAnotherTableThatCameAgain(t *testing.T) {
	for i, c := range []struct{ rule, id string }{{"CASCADE", "*id INT"}, {"CASCADE", "id INT"}, {"SET NULL", "*id INT"}} {
		t.Run(c.rule+" "+c.id, func(t *testing.T) {
			each(t, func(f *fixture) {
				name := fmt.Sprint("buyers", i)
				buyers := f.table(name, "*id INT")
				sales := f.table(fmt.Sprint("sales", i), c.id, "buyer INT +REFERENCES "+name+" (id) ON DELETE "+c.rule)
				f.db = f.open(providers.Connection{})
				f.lock(f.db)
				f.refreshes(buyers, "", "1", "2")

				f.refreshes(sales, "", "10|1", "11|2")
				_, err := f.refresh([]schema.Table{sales, buyers}, lines("10|1", "11|2"), lines("2"))
				f.refuses(err, cascadeRefused)
				// The sales came again in an earlier commit of the run.
				_, err = f.refresh([]schema.Table{buyers}, lines("2"))
				f.refuses(err, cascadeRefused)
				f.holds(sales, "10|1", "11|2")
				f.holds(buyers, "1", "2")

				_, err = f.refresh([]schema.Table{buyers, sales}, lines("2"), lines("11|2"))
				f.must(err)
				f.holds(sales, "11|2")
			})
		})
	}
}

func TestANewRowTakesAUniqueValueInATableThatRefersToItself(t *testing.T) {
	each(t, func(f *fixture) {
		kept := f.table("crew", "*id INT", "boss INT +REFERENCES crew (id)", "seat INT +NOT NULL UNIQUE", "+mine INT")
		f.refreshes(kept, "", "1|NULL|10", "2|1|20")
		f.exec("UPDATE crew SET mine = 7")
		f.refreshes(kept, "", "1|NULL|10", "3|1|20")
		f.holds(kept, "1|NULL|10|7", "3|1|20|NULL")
		// The old boss can go neither before nor after the new one comes.
		_, err := f.refresh([]schema.Table{kept}, lines("4|NULL|10", "3|4|20"))
		f.refuses(err, "would lose the values in the column mine")
		f.holds(kept, "1|NULL|10|7", "3|1|20|NULL")

		plain := f.table("team", "*id INT", "boss INT +REFERENCES team (id)", "seat INT +NOT NULL UNIQUE")
		f.refreshes(plain, "", "1|NULL|10", "3|1|20")
		f.refreshes(plain, "deleted and inserted again", "4|NULL|10", "3|4|20")
		_, err = f.refresh([]schema.Table{plain}, lines("5|NULL|30", "6|5|30"))
		f.refuses(err, "writing "+plain.Name.String())
		f.holds(plain, "4|NULL|10", "3|4|20")
	})
}

func TestARefreshThatChangesNoRowSendsNoUpdate(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("steady", "*id INT", "seat INT")
		table.Indexes = []schema.Index{{Name: "seat", Columns: lines("seat"), Unique: true}}
		f.refreshes(table, "", "1|10", "2|20")
		f.db = f.open(providers.Connection{Trace: when("UPDATE", func() { f.Error("it sent an UPDATE") })})
		f.refreshes(table, "", "1|10", "3|30")
		f.holds(table, "1|10", "3|30")
	})
}

// withoutUpdate makes f.db a login that may only read, insert and delete in tables.
func (f *fixture) withoutUpdate(tables ...string) {
	login, password := "decant_test_"+strings.ToLower(rand.Text()[:12]), rand.Text()+"a1"
	create := f.pick("", "CREATE LOGIN %s WITH PASSWORD = '%s'", "CREATE ROLE %s LOGIN PASSWORD '%s'")
	if _, err := f.DB.Exec(fmt.Sprintf(create, login, password)); err != nil {
		f.Skipf("NOT TESTED: this login cannot create another: %v", err)
	}
	f.Cleanup(func() { f.execPatiently(f.pick("", "DROP LOGIN ", "DROP ROLE ") + login) })
	if f.Provider == "sqlserver" {
		f.exec("CREATE USER " + login + " FOR LOGIN " + login)
		f.Cleanup(func() { f.exec("DROP USER " + login) })
	}
	for _, table := range tables {
		f.exec("GRANT SELECT, INSERT, DELETE ON " + table + " TO " + login)
		f.Cleanup(func() { f.exec("REVOKE SELECT, INSERT, DELETE ON " + table + " FROM " + login) })
	}
	address, err := url.Parse(f.URL)
	f.must(err)
	address.User = url.UserPassword(login, password)
	f.URL = address.String()
	f.db = f.open(providers.Connection{})
}

// execPatiently tries again, since a login is in use for a moment after its last client has left.
func (f *fixture) execPatiently(statement string) {
	for range 50 {
		if _, err := f.DB.Exec(statement); err == nil {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	f.exec(statement)
}

func TestALoginWithoutUpdateRefreshesWhereNothingIsLost(t *testing.T) {
	eachServer(t, func(f *fixture) {
		plain, annotated := f.table("entries", "*id INT", "note INT"), f.table("annotated", "*id INT", "note INT", "+mine INT")
		f.withoutUpdate("entries", "annotated")
		f.refreshes(annotated, "", "1|10", "2|20")
		f.refreshes(annotated, "", "1|10", "3|30")
		if f.isBabelfish() {
			f.Skip("NOT TESTED: a refused UPDATE, since Babelfish checks no permission for one that names its table by an alias")
		}
		f.refreshes(plain, "", "1|10", "2|20")
		f.refreshes(plain, "lacks the UPDATE permission", "1|11", "3|30")
		f.holds(plain, "1|11", "3|30")

		_, err := f.refresh([]schema.Table{annotated}, lines("1|11"))
		f.refuses(err, "lacks the UPDATE permission")
		f.refuses(err, "would lose the values in the column mine")
		f.holds(annotated, "1|10|NULL", "3|30|NULL")
	})
}
