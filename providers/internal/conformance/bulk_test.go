package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
)

// counted is enough rows for a bulk path, each a number from 1 and then rest.
func counted(rest string) (rows []string) {
	for id := 1; id <= 300; id++ {
		rows = append(rows, fmt.Sprint(id, rest))
	}
	return rows
}

func TestEveryTypeIsCopiedAsItIsMerged(t *testing.T) {
	each(t, func(f *fixture) {
		table := extremeTable(f)
		f.load(into(table, providers.Replace), extremeRows(0))
		f.equal(f.load(into(table, providers.Merge), extremeRows(0)), "+0 ~0 =10 -0")
	})
}

func TestATableOfWiderTypesTakesEveryValue(t *testing.T) {
	f := newFixture(t, "postgres")
	table := extremeTable(f)
	f.exec("ALTER TABLE extremes ALTER id TYPE bigint")
	f.load(into(table, providers.Replace), extremeRows(0))
	f.equal(f.load(into(table, providers.Merge), extremeRows(0)), "+0 ~0 =10 -0")

	table = f.table("wider", "*id INT", "flag BIT", "day DATE", "amount INT", "body NVARCHAR(MAX)", "note NVARCHAR(9)")
	f.exec("ALTER TABLE wider ALTER flag TYPE smallint USING 0, ALTER day TYPE timestamp, ALTER amount TYPE numeric(12,2), ALTER body TYPE jsonb USING NULL")
	f.load(into(table, providers.Append), lines(`1|true|2026-12-24|5|{"a":"\n"}|\N`, "2|NULL|NULL|NULL|NULL|\n\\.\n"))
	f.holds(table, `1|1|2026-12-24T00:00:00Z|5.00|{"a": "\n"}|\N`, "2|NULL|NULL|NULL|NULL|\n\\.\n")
}

func TestManyRowsKeepSQLitesConflictClauses(t *testing.T) {
	f := newFixture(t, "sqlite")
	filled := f.table("filled", "id INT", "n INT+NOT NULL ON CONFLICT REPLACE DEFAULT 7")
	f.load(into(filled, providers.Append), counted("|NULL"))
	f.holds(filled, counted("|7")...)

	for _, kind := range lines("", "TEMP") {
		noted, notes := f.table("noted"+kind, "id INT"), f.table("notes"+kind, "id INT+CHECK (id = 1)")
		f.load(into(noted, providers.Append), counted(""))
		trigger := "CREATE ? TRIGGER noting? AFTER INSERT ON noted? BEGIN INSERT OR IGNORE INTO notes? VALUES (new.id); END"
		f.must(f.db.Exec(f.Context(), providers.Statement{SQL: strings.ReplaceAll(trigger, "?", kind)}))
		f.load(into(noted, providers.Append), counted(""))
		f.holds(notes, "1")
		f.must(f.db.Exec(f.Context(), providers.Statement{SQL: "DROP TRIGGER noting" + kind}))
	}
}
