package sqltext

import (
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// The conformance suite checks that the databases declare these.
var (
	TSQL     = Syntax{Brackets: true, QuotesInBrackets: true, Batches: true}
	SQLite   = Syntax{Brackets: true, Backticks: true, PlainComments: true}
	Postgres = Syntax{RichStrings: true, ContainedBy: true}
)

func TestParameters(t *testing.T) {
	for _, c := range []struct {
		syntax    Syntax
		sql, want string
	}{
		{TSQL, "SELECT @a, @A, @größe, @@ROWCOUNT", "a größe"},
		{TSQL, `SELECT '@a''@b', N'@c', [@d]]@e], "@f", @g -- @h`, "g"},
		{TSQL, "/* /* @a */ @b */ SELECT @c", "c"},
		{TSQL, "DECLARE @x INT = COALESCE(@a, @b), @y TABLE (n INT) SELECT @X, @c, @d FROM @y", "a b c d"},
		{TSQL, "DECLARE @x INT\nGO\nSELECT @x", "x"},
		{TSQL, "EXEC dbo.Finish @company = @a, @full = 1, @b UPDATE t SET n = 1 WHERE @c = 1", "a b c"},
		{TSQL, "CREATE OR ALTER PROCEDURE p @a INT AS SELECT @a\nGO\nEXEC p @b", "b"},
		{SQLite, "SELECT `@a`, [@b], /* /* */ @c", "c"},
		{Postgres, `SELECT $$@a$$, $x$ $$ @b $x$, E'\'@c', '\', @d, list[@e], j @> '1', t @@ q, @f::int`, "d e f"},
		{Postgres, "SELECT '@unclosed", ""},
	} {
		if got := strings.Join(c.syntax.Parameters(c.sql), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.sql, got, c.want)
		}
	}
}

func texts(syntax Syntax, script string) (texts []string) {
	for _, command := range syntax.Commands(script) {
		texts = append(texts, command.Bind(nil, nil))
	}
	return texts
}

func TestCommands(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		script string
		want   []string
	}{
		{TSQL, "a; b\r\n  Go  -- next\r\nc\nGO\nGO\n", []string{"a; b", "c"}},
		{TSQL, "SELECT 1 go\nGOTO x\ngo, stop", []string{"SELECT 1 go\nGOTO x\ngo, stop"}},
		{TSQL, "SELECT [a\nGO\nb], 'c\\\nGO\n' /*\nGO\n*/ d", []string{"SELECT [a\nGO\nb], 'c\\\nGO\n' /*\nGO\n*/ d"}},
		{SQLite, "a; ';'; ; -- ;\nb\nGO\nc", []string{"a", "';'", "b", "c"}},
		{SQLite, "BEGIN; CREATE TRIGGER t BEGIN a CASE END; b; END; END", []string{"BEGIN", "CREATE TRIGGER t BEGIN a CASE END; b; END", "END"}},
		{Postgres, "DO $$ a; b $$; CREATE RULE r DO (a; b); c", []string{"DO $$ a; b $$", "CREATE RULE r DO (a; b)", "c"}},
		{Postgres, "CREATE TABLE t (begin int); COMMIT", []string{"CREATE TABLE t (begin int)", "COMMIT"}},
	} {
		if got := texts(c.syntax, c.script); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.script, got, c.want)
		}
	}
}

func TestAKeywordNeedsNoSpaceAfterANumber(t *testing.T) {
	for _, sql := range []string{"1COMMIT", "1.COMMIT", "1eCOMMIT", "1e+2COMMIT", "$1COMMIT"} {
		if tokens := TSQL.Tokens(sql); !tokens[len(tokens)-1].Is("COMMIT") {
			t.Errorf("%s: got %v", sql, tokens)
		}
	}
}

// FuzzBind requires that a quoted name hides whatever it holds, and that any
// script can be split and bound.
func FuzzBind(f *testing.F) {
	f.Add("SELECT @a, ']\"' /* $$ */\nGO 2\nE'\\")
	f.Fuzz(func(t *testing.T, text string) {
		fields := []providers.Field{{Name: "a"}}
		for _, syntax := range []Syntax{TSQL, SQLite, Postgres} {
			if tokens := syntax.Tokens(syntax.Quote(text) + " @a"); len(tokens) != 2 || tokens[1].Kind != Variable {
				t.Fatalf("quoting gave %v", tokens)
			}
			for _, command := range syntax.Commands(text) {
				bound := command.Bind(fields, func(_ schema.Raw, i int) string { return "@" + command.Tokens[i].Text })
				if !strings.Contains(text, bound) {
					t.Fatalf("binding gave %q", bound)
				}
			}
		}
	})
}
