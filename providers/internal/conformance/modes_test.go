package conformance

import (
	"fmt"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func TestAppend(t *testing.T) {
	each(t, func(f *fixture) {
		log := f.table("log", "id INT", "note NVARCHAR(9)")
		f.load(into(log, providers.Append), lines("1|a", "1|a"))
		f.equal(f.load(into(log, providers.Append), lines("1|a")), "+1 ~0 =0 -0")
		f.holds(log, "1|a", "1|a", "1|a")

		keyed := f.table("keyed", "*id INT", "note NVARCHAR(9)")
		f.equal(f.load(into(keyed, providers.Append), lines("1|first", "1|last")), "+1 ~0 =0 -0")
		f.equal(f.load(into(keyed, providers.Append), lines("1|later", "2|new")), "+1 ~0 =1 -0")
		f.holds(keyed, "1|last", "2|new")
	})
}

func TestReplaceKeepsTheTableAndFiresItsTriggers(t *testing.T) {
	each(t, func(f *fixture) {
		audit, table := f.table("audit", "id INT"), f.table("audited", "*id INT", "note NVARCHAR(9)")
		if f.Provider == "postgres" {
			f.exec("CREATE OR REPLACE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (new.id); RETURN new; END'")
		}
		f.exec(f.pick("CREATE TRIGGER noted AFTER INSERT ON audited BEGIN INSERT INTO audit VALUES (new.id); END",
			"CREATE TRIGGER noted ON audited AFTER INSERT AS INSERT INTO audit SELECT id FROM inserted",
			"CREATE TRIGGER noted AFTER INSERT ON audited FOR EACH ROW EXECUTE FUNCTION note()"))
		f.equal(f.load(into(table, providers.Replace), lines("1|a", "2|b")), "+2 ~0 =0 -0")
		f.equal(f.load(into(table, providers.Replace), lines("3|a", "3|b", "4|c", "!4|NULL")), "+1 ~0 =0 -2")
		f.holds(table, "3|b")
		f.holds(audit, "1", "2", "3")
		f.equal(f.load(into(table, providers.Replace)), "+0 ~0 =0 -1")
		f.holds(table)
	})
}

func TestReplaceByPartition(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("partitioned", "firm NVARCHAR(9)", "year INT", "n INT")
		replace := func(rows []string, partitions ...[2]string) string {
			target := providers.Target{Table: table, Mode: providers.Replace, Partition: lines("firm", "year")}
			for _, p := range partitions {
				target.Partitions = append(target.Partitions, []schema.Value{f.value(table.Columns[0].Type, p[0]), f.value(table.Columns[1].Type, p[1])})
			}
			return f.load([]providers.Target{target}, rows)
		}
		f.load(into(table, providers.Append), lines("a|1|1", "A|1|2", "a |1|3", "a|2|4", "NULL|1|5", "b|1|6"))
		f.equal(replace(lines("a|1|7"), [2]string{"a", "1"}), "+1 ~0 =0 -1")
		f.equal(replace(nil, [2]string{null, "1"}, [2]string{"b", "1"}), "+0 ~0 =0 -2")
		f.equal(replace(nil), "+0 ~0 =0 -0")
		f.holds(table, "a|1|7", "A|1|2", "a |1|3", "a|2|4")
	})
}

func TestMergeRewritesOnlyWhatChanged(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("merged", "*id INT", "note NVARCHAR(9)", "run INT")
		target := []providers.Target{{Table: table, Mode: providers.Merge, Incidental: lines("run")}}
		f.load(target, lines("1|same|1", "2|case|1", "3|gone|1", "4|absent|1"))
		f.equal(f.load(target, lines("1|same|2", "2|CASE|2", "!3|NULL|NULL", "5|new|2", "!6|NULL|NULL")), "+1 ~1 =1 -1")
		f.holds(table, "1|same|1", "2|CASE|2", "4|absent|1", "5|new|2")
	})
}

func TestKeysThatLookAlikeNeverOverwriteEachOther(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("alike", "*id NVARCHAR(9)", "n INT")
		f.load(into(table, providers.Merge), lines("w4io|1", "w4iO|2", "😀|3", "😁|4", "a|5"))
		f.load(into(table, providers.Merge), lines("w4iO|6"))
		before := lines("w4io|1", "w4iO|6", "😀|3", "😁|4", "a|5")
		f.holds(table, before...)
		_, err := f.db.Load(f.Context(), f.loadOf(into(table, providers.Merge), lines("a|5", "a |7")))
		if err == nil {
			before = append(before, "a |7")
		} else {
			f.refuses(err, "trailing spaces")
		}
		f.holds(table, before...)
	})
}

func TestACaseInsensitiveKeyRefusesAnotherSpelling(t *testing.T) {
	each(t, func(f *fixture) {
		if f.Provider == "postgres" {
			f.exec("CREATE COLLATION IF NOT EXISTS nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
		}
		table := f.table("adopted", "*id NVARCHAR(9) +COLLATE "+f.pick("NOCASE", "Latin1_General_CI_AS", "nocase"), "n INT")
		f.load(into(table, providers.Merge), lines("w4io|1"))
		f.equal(f.load(into(table, providers.Merge), lines("w4io|2")), "+0 ~1 =0 -0")
		_, err := f.db.Load(f.Context(), f.loadOf(into(table, providers.Merge), lines("w4iO|3")))
		f.refuses(err, "adopted")
		f.equal(f.load(into(table, providers.Merge), lines("!w4iO|NULL")), "+0 ~0 =0 -0")
		f.holds(table, "w4io|2")
	})
}

func TestNewestWinsByValue(t *testing.T) {
	pairs := [][3]string{ // older, newer
		{"INT", "9", "10"}, {"DECIMAL(9,2)", "9.00", "10.00"}, {"DECIMAL(9,2)", "-10.00", "-9.00"}, {"MONEY", "-1", "0"},
		{"DATETIME2", "2026-01-01T10:00:00", "2026-01-01T10:00:00.5"}, {"NVARCHAR(9)", "B", "a"},
		{"DATETIMEOFFSET", "2026-01-01T10:00:00+02:00", "2026-01-01T09:00:00Z"}, {"DATE", null, "0001-01-01"},
	}
	each(t, func(f *fixture) {
		for i, pair := range pairs {
			name, older, newer := fmt.Sprint("newest", i), pair[1], pair[2]
			target := []providers.Target{{Table: f.table(name, "*id INT", "note NVARCHAR(9)", "at "+pair[0]), Mode: providers.Merge, Newest: "at"}}
			f.load(target, lines("1|newer|"+newer, "1|older|"+older, "2|newer|"+newer, "3|older|"+older, "4|first|"+newer))
			f.equal(f.load(target, lines("2|older|"+older, "3|newer|"+newer, "4|tie|"+newer)), "+0 ~2 =1 -0")
			f.equal(fmt.Sprint(pair[0], f.read("SELECT id, note FROM "+name)), pair[0]+"[1|newer 2|newer 3|newer 4|tie]")
		}
	})
}

func TestUndeclaredColumnsAreRespected(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("extras", "id INT", "n INT", "+origin VARCHAR(9) DEFAULT 'default'",
			f.pick("+serial INTEGER PRIMARY KEY", "+serial INT IDENTITY", "+serial INT GENERATED ALWAYS AS IDENTITY"),
			f.pick("+twice AS (n * 2)", "+twice AS (n * 2) PERSISTED", "+twice INT GENERATED ALWAYS AS (n * 2) STORED"))
		f.load(into(table, providers.Append), lines("2|20", "1|10"))
		f.exec("UPDATE extras SET origin = 'edited' WHERE id = 1")
		table.Key = lines("id")
		f.load(into(table, providers.Merge), lines("1|11", "3|30"))
		f.holds(table, "2|20|default|1|40", "1|11|edited|2|22", "3|30|default|3|60")
	})
}

func TestAKeyThatTheTableDoesNotEnforce(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("unenforced", "id INT", "n INT")
		table.Key = lines("id")
		f.load(into(table, providers.Replace), lines("1|1", "1|2"))
		f.load(into(table, providers.Append), lines("1|3", "2|4"))
		f.holds(table, "1|2", "2|4")
	})
}
