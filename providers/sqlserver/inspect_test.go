package sqlserver

import (
	"database/sql"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

var offlineInspection = inspection{Runner: &sqlrun.Runner{Dialect: dialect}}

func TestDefaultsLoseTheServersParentheses(t *testing.T) {
	for stored, want := range map[string]string{
		"((10))": "10", "(getdate())": "getdate()", "((1)+(2))": "(1)+(2)", "(N')(')": "N')('", "7": "7",
	} {
		if got := offlineInspection.withoutParentheses(stored); got != want {
			t.Errorf("%s is shown as %s, want %s", stored, got, want)
		}
	}
}

func TestFilteredIndexIsRestoredWithItsOptionsAndNewNames(t *testing.T) {
	text := func(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }
	table := &providers.LiveTable{
		Name:    schema.Name{Schema: "dbo", Table: "t"},
		Columns: []providers.LiveColumn{{Column: schema.Column{Name: "a"}}, {Column: schema.Column{Name: "b"}}},
	}
	stored := storedIndex{
		name: "a", kind: nonclustered, unique: true, filtered: true, filter: text("([b]<>N'[b]')"),
		fillFactor: 80, rowLocks: true, compressed: text("PAGE"), space: text("b"), spaceKind: text("FG"),
	}
	columns := indexColumns{all: []string{"a"}, keys: []string{"a"}, quotedKeys: []string{"[a] DESC"}}
	index := offlineInspection.describeIndex(table, stored, columns)
	if diff := cmp.Diff([]string{"a", "b"}, index.Columns); diff != "" {
		t.Errorf("the columns it uses (-want +got):\n%s", diff)
	}
	statements := grammar.RenameColumns(providers.Alteration{
		Table: table, Restore: []providers.Dependent{index}, Rename: []providers.Renaming[string]{{From: "b", To: "c"}, {From: "a", To: "b"}},
	})
	const want = "CREATE UNIQUE NONCLUSTERED INDEX [a] ON [dbo].[t] ([b] DESC) WHERE ([c]<>N'[b]') " +
		"WITH (FILLFACTOR = 80, ALLOW_PAGE_LOCKS = OFF, DATA_COMPRESSION = PAGE) ON [b]"
	if got := statements[len(statements)-1]; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}

	stored.spaceKind = text("PS")
	if offlineInspection.describeIndex(table, stored, columns).Definition != "" {
		t.Error("a partitioned index would be restored without its partitions")
	}
}
