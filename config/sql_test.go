package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// brackets spells names as SQL Server does.
type brackets struct{ providers.Dialect }

func (brackets) Quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func (b brackets) QuoteTable(name schema.Name) string {
	return b.Quote(name.Schema) + "." + b.Quote(name.Table)
}

func (brackets) Resolve(name schema.Name) schema.Name {
	return schema.Name{Schema: "dbo", Table: name.Table}
}

func TestSQLAndOrder(t *testing.T) {
	config := mustLoad(t, `
source "http" "details" {
  url = "https://h/${each.x}"
  control { query = "SELECT id AS x FROM ${table.list.sql_name}" }
  pre_sql = var.none
  post_sql = [
    "EXEC touch @x",
    "DROP VIEW ${ident("v_${each.x}")}",
    "DELETE FROM ${table.details.sql_name}",
    [for name in ["a", "b"] : "EXEC ${ident(name)}"],
  ]
}
variable "none" { default = null }
source "http" "last" {
  url        = "https://h"
  method     = "POST"
  depends_on = [source.details, table.details]
}
source "http" "list" { url = "https://h" }
table "list" {
  source = source.list
  column "id" {}
}
table "details" {
  source = source.details
  name   = "d_${each.x}"
  column "id" {}
}`, Options{})
	var order []string
	for _, s := range config.Sources {
		order = append(order, fmt.Sprint(s.Label, len(s.DependsOn)))
	}
	wantEqual(t, "order", order, []string{"list0", "details1", "last1"})

	details, scope := config.Sources[1], withX(textRaw("a]b"))
	var rendered []string
	for _, sql := range append(append(details.PreSQL, details.Control.Query), details.PostSQL...) {
		statement, err := sql.Render(brackets{}, scope)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "parameters", statement.Params, scope.Each)
		rendered = append(rendered, fmt.Sprintf("%s %v", statement.SQL, sql.UsesEach))
	}
	wantEqual(t, "SQL", rendered, []string{
		"SELECT id AS x FROM [dbo].[list] false",
		"EXEC touch @x false",
		"DROP VIEW [v_a]]b] true",
		"DELETE FROM [dbo].[d_a]]b] true",
		"EXEC [a]\nGO\nEXEC [b] false",
	})
}

func TestSQLSourceBindsItsCursor(t *testing.T) {
	query := mustLoad(t, `source "sql" "s" {
  query = "SELECT body FROM landed WHERE at > @cursor_value"
  cursor { path = "at" }
}`, Options{AllowNoTables: true}).Sources[0].Query
	statement, err := query.Render(brackets{}, providers.Scope{Cursor: providers.Cursor{Value: textRaw("2026-12-24")}})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "parameters", statement.Params, []providers.Field{{Name: "cursor_value", Value: textRaw("2026-12-24")}, {Name: "cursor_until"}})
}

func TestAControlTableIsReadInItsOwnDatabaseAfterItsSource(t *testing.T) {
	const text = `
variable "listed" { default = true }
database "a" { url = "sqlite:a.db" }
database "b" { url = "sqlite:b.db" }
source "http" "details" {
  database = database.b
  url      = "https://api.example/${each.id}"
  method   = "POST"
  control { table = TABLE }
}
source "file" "list" {
  database = database.a
  path     = "a.json"
}
table "list" {
  source = source.list
  column "id" {}
}`
	for _, table := range []string{"table.list", "var.listed ? table.list : null"} {
		config := mustLoad(t, strings.Replace(text, "TABLE", table, 1), Options{})
		list, details := config.Sources[0], config.Sources[1]
		if len(details.DependsOn) != 1 || details.DependsOn[0] != list || details.Control.Database != list.Database {
			t.Errorf("%s waits for %d sources and reads its control rows in %s", details.Address(), len(details.DependsOn), details.Control.Database.Label)
		}
	}
}
