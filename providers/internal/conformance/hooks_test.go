package conformance

import (
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func (f *fixture) hook(sql string, params ...providers.Field) error {
	return f.db.Exec(f.Context(), providers.Statement{SQL: sql, Params: params})
}

func TestAHookRunsItsBatchesTogether(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("hooked", "id INT", "note NVARCHAR(9) +CHECK (note <> 'refused')")
		f.must(f.hook("INSERT INTO hooked VALUES (@n, 'a;b'); INSERT INTO hooked VALUES (@n, '\nGO\n')\r\n go -- twice\r\nINSERT INTO hooked VALUES (2, 'x')\nGO 2",
			field("n", schema.Number, "1")))
		f.refuses(f.hook("DELETE FROM hooked\nGO\nINSERT INTO hooked VALUES (3, 'refused')"), "line 3")
		f.holds(table, "1|a;b", "1|\nGO\n", "2|x", "2|x")
	})
}

func TestAHookMayHaveItsOwnTransaction(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("own", "id INT")
		f.must(f.hook("BEGIN TRANSACTION; INSERT INTO own VALUES (1); COMMIT"))
		f.refuses(f.hook("BEGIN TRANSACTION; INSERT INTO own VALUES (2)"), "add COMMIT")
		f.holds(table, "1")
	})
}

func TestAHookCanDefineAndCallARoutine(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("called", "id INT")
		f.Cleanup(func() { f.exec(f.pick("DROP VIEW add_row", "DROP PROCEDURE add_row", "DROP PROCEDURE add_row")) })
		f.must(f.hook(f.pick(
			`CREATE VIEW add_row AS SELECT 0 AS id;
			CREATE TRIGGER adding INSTEAD OF INSERT ON add_row BEGIN INSERT INTO called SELECT CASE WHEN 1 THEN new.id END; SELECT 1; END;
			INSERT INTO add_row VALUES (@id + 1)`,
			`CREATE PROCEDURE add_row @id INT AS INSERT INTO called VALUES (@id)
			GO
			DECLARE @one INT = 1, @next INT; SET @next = @id + @one + 0 * @@ROWCOUNT; EXEC add_row @id = @next`,
			`CREATE PROCEDURE add_row(n integer) LANGUAGE plpgsql AS $body$ BEGIN INSERT INTO called VALUES (n); END; $body$;
			CALL add_row(@id + 1)`,
		), field("id", schema.Number, "41"), field("next", schema.Number, "0")))
		f.holds(table, "42")
	})
}

func TestPostSQLSeesTheRowsAndCannotCommitThem(t *testing.T) {
	each(t, func(f *fixture) {
		table, totals := f.table("published", "id INT"), f.table("totals", "n INT")
		with := func(sql string) error {
			load := f.loadOf(into(table, providers.Append), lines("1", "2"))
			load.PostSQL = []providers.Statement{{SQL: sql}}
			_, err := f.db.Load(f.Context(), load)
			return err
		}
		for _, sql := range lines("COMMIT; SELECT * FROM missing", "ROLLBACK", "BEGIN TRANSACTION") {
			f.refuses(with(sql), "post_sql")
		}
		f.holds(table)
		f.must(with("INSERT INTO totals SELECT SUM(id) FROM published"))
		f.holds(totals, "3")
		_, err := f.db.Load(f.Context(), providers.Load{PostSQL: []providers.Statement{{SQL: "DELETE FROM totals"}}})
		f.must(err)
		f.holds(totals)
	})
}

func TestAMistypedParameterIsAnError(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("mistyped", "company INT")
		f.load(into(table, providers.Append), lines("1", "2"))
		f.refuses(f.hook("DELETE FROM mistyped WHERE company = @company", field("firm", schema.Number, "1")), "@company")
		f.holds(table, "1", "2")
	})
}

func TestAHookMaySetTheIsolationLevelUnderTheLock(t *testing.T) {
	each(t, func(f *fixture) {
		table, db := f.table("isolated", "id INT"), f.open(providers.Connection{})
		release := f.lock(db)
		isolate := f.pick("PRAGMA read_uncommitted = 0", "SET TRANSACTION ISOLATION LEVEL SNAPSHOT", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
		if f.Provider == "sqlserver" && !f.isBabelfish() {
			f.exec("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
		}
		f.must(db.Exec(f.Context(), providers.Statement{SQL: isolate + "; INSERT INTO isolated VALUES (1)"}))
		f.refuses(db.Exec(f.Context(), providers.Statement{SQL: isolate + "; INSERT INTO isolated VALUES (2)\nGO\nDELETE FROM missing"}), "missing")
		f.holds(table, "1")
		f.must(release())
		if f.Provider != "sqlite" {
			f.awaitFreeLock()
		}
	})
}

func TestEachDatabaseKnowsItsOwnQuotesAndComments(t *testing.T) {
	each(t, func(f *fixture) {
		const sql = "DECLARE @own INT SELECT [@bracket], `@tick`, $$ @dollar $$, /* /* */ @nested */ @plain"
		f.equal(strings.Join(f.db.Parameters(sql), " "), f.pick("own dollar nested plain", "tick dollar plain", "own bracket tick plain"))
		if f.Provider == "postgres" {
			f.must(f.hook("SELECT ARRAY[1] <@ARRAY[1, 2]"))
		}
	})
}
