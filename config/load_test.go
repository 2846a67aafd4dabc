package config

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

func wantEqual[T any](t *testing.T, what string, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func spellPaths(paths []*format.Path) string { return fmt.Sprint(paths) }

func TestDefaults(t *testing.T) {
	config := mustLoad(t, `
source "http" "s" {
  url = "https://h"
  pagination "offset" {}
  poll { path = "$.ready" }
}
source "http" "action" {
  url    = "https://h"
  method = "post"
  pagination "next_link" {}
}
table "t" {
  source = source.s
  column "a.b" {}
}`, Options{})
	wantEqual(t, "databases", config.Databases, []*Database{{Label: "default", Provider: "sqlite", URL: "sqlite:decant.db", LockTimeout: time.Minute, Checkpoints: true}})
	s, action := config.Sources[0], config.Sources[1].HTTP
	wantEqual(t, "http", *s.HTTP, providers.HTTP{
		Method: "GET", Timeout: time.Minute, Retries: 1,
		Pagination: &providers.Pagination{Kind: "offset", In: "query", Param: "offset", SizeParam: "limit", Size: 100},
		Poll:       &providers.Poll{Interval: time.Minute, Repeats: 1},
	}, cmpopts.IgnoreTypes(providers.RequestTemplate(nil), format.Options{}, format.Condition{}))
	if s.Parallelism != 1 || s.Format.Format != format.JSON || s.Format.MaxSize != 256<<20 || s.Database != config.Databases[0] || s.Control != nil {
		t.Errorf("source is %+v", s)
	}
	if !action.Action || action.Retries != 0 || action.Method != http.MethodPost || action.Pagination.Header != "Link" {
		t.Errorf("action is %+v", action)
	}
	table := s.Tables[0]
	if table.Mode != providers.Append || !table.Managed || table.Columns[0].Path.String() != s.Format.KeyPath("a.b").String() {
		t.Errorf("table is %+v", table)
	}
	wantEqual(t, "column", table.Columns[0].Column, schema.Column{Name: "a.b", Type: schema.Type{Kind: schema.NVarChar, Length: 255}, Nullable: true})
}

func TestJobsCursorsAndLookups(t *testing.T) {
	s := mustLoad(t, `
source "http" "s" {
  url        = "https://h/files/${job.file}"
  query      = { since = cursor.value }
  rate_limit = "100 / 10s"
  start {
    url     = "https://h/jobs"
    capture = { id = "$.jobId" }
  }
  poll {
    url     = "https://h/jobs/${job.id}"
    path    = "$.state"
    equals  = ["done", 200, true]
    capture = { file = "$.file" }
  }
  fail_when { path = "$.error" }
  pagination "token" {
    path  = "$.next"
    param = "after"
    stop_when { path = "$.last" }
  }
  cursor {
    type = "token"
    path = "$.delta"
  }
}
table "t" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  delete_when { path = "removed" }
  column "id" { path = "uid" }
}`, Options{}).Sources[0]
	h := s.HTTP
	wantEqual(t, "lookups", spellPaths(s.Format.Lookups), "[$.error $.next $.last $.delta]")
	wantEqual(t, "fields", spellPaths(s.Format.Fields), "[uid removed]")
	wantEqual(t, "step lookups", spellPaths(h.Start.Format.Lookups)+spellPaths(h.Poll.Format.Lookups), "[$.jobId][$.file $.state]")
	wantEqual(t, "equals", h.Poll.Until.Equals, []string{"done", "200", "true"})
	wantEqual(t, "rate", h.RateLimit, providers.Rate{Requests: 100, Per: 10 * time.Second})

	scope := providers.Scope{Job: []providers.Field{{Name: "id", Value: textRaw("a/1")}, {Name: "file", Value: numberRaw("7")}}}
	var sent []string
	for _, template := range []providers.RequestTemplate{h.Start.Request, h.Poll.Request, h.Request} {
		r, err := template(scope)
		sent = append(sent, fmt.Sprint(r.Method, " ", r.URL, r.Query, err))
	}
	wantEqual(t, "requests", sent, []string{"POST https://h/jobs[] <nil>", "GET https://h/jobs/a%2F1[] <nil>", "GET https://h/files/7[] <nil>"})
}

func TestChildrenAndRejects(t *testing.T) {
	tables := mustLoad(t, `
table "lots" {
  parent     = table.items
  parent_key = ["order_id", "item"]
  name       = "lots_${each.x}"
  rows       = "lots[*]"
  column "lot" { type = "INT" }
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  name       = "items_${each.x}"
  rows       = "items[*]"
  key        = ["ORDER_ID", "n"]
  column "n" { type = "INT" }
}
table "orders" {
  source      = source.s
  schema      = "stage"
  name        = "orders_${each.x}"
  mode        = "merge"
  key         = ["id"]
  on_bad_row  = "reject"
  max_rejects = 5
  column "id" { type = "VARCHAR(9)" }
}
source "http" "s" {
  url = "https://h"
  control { query = "SELECT 1" }
}`, Options{}).Sources[0].Tables
	var definitions []schema.Table
	for _, table := range tables {
		definition, err := table.Definition(withX(textRaw("eu")).Each)
		if err != nil || !table.NameUsesEach {
			t.Fatal(table.Label, err)
		}
		definitions = append(definitions, definition)
	}
	id, integer := schema.Type{Kind: schema.VarChar, Length: 9}, schema.Type{Kind: schema.Int}
	carried := schema.Column{Name: "order_id", Type: id, Collation: schema.CaseSensitive}
	wantEqual(t, "definitions", definitions, []schema.Table{
		{Name: schema.Name{Schema: "stage", Table: "orders_eu"}, Key: []string{"id"}, Columns: []schema.Column{{Name: "id", Type: id}}},
		{Name: schema.Name{Schema: "stage", Table: "items_eu"}, Key: []string{"order_id", "n"}, Columns: []schema.Column{carried, {Name: "n", Type: integer}}},
		{
			Name:    schema.Name{Schema: "stage", Table: "lots_eu"},
			Columns: []schema.Column{carried, {Name: "item", Type: integer}, {Name: "lot", Type: integer, Nullable: true}},
			Indexes: []schema.Index{{Name: "ix_parent", Columns: []string{"order_id", "item"}}},
		},
		{Name: schema.Name{Schema: "stage", Table: "orders_eu_rejects"}, Columns: rejectsColumns},
	})
	if lots, rejects := tables[2], tables[3]; lots.Mode != providers.Merge || lots.Rejects != rejects || lots.MaxRejects != 5 || rejects.Mode != providers.Append || !rejects.IsRejects {
		t.Errorf("lots is %+v, rejects %+v", lots, rejects)
	}
	_, err := tables[0].Definition(withX(textRaw(strings.Repeat("x", 128))).Each)
	wantContains(t, fmt.Sprint(err), "table.orders", "allows 128 characters")
}

func TestSourceSpellingReachesOnlyItsDocuments(t *testing.T) {
	columns := mustLoad(t, `
source "http" "s" {
  url               = "https://h"
  date_format       = "%d/%m/%Y %H:%M"
  timezone          = "Europe/Berlin"
  decimal_separator = ","
}
table "t" {
  source = source.s
  column "at" { type = "DATETIME2" }
  column "price" { type = "DECIMAL(5,2)" }
  column "loaded" {
    type  = "DATETIME2"
    value = run.started_at
  }
}`, Options{}).Sources[0].Tables[0].Columns
	for i, c := range [][2]string{{"03/04/2026 12:00", "2026-04-03 10:00:00"}, {"1,5", "1.50"}, {"2026-12-24T10:00:00Z", "2026-12-24 10:00:00"}} {
		if value, err := columns[i].Converter.Convert(textRaw(c[0])); err != nil || value.Format(columns[i].Type) != c[1] {
			t.Errorf("%s gives %v, %v", c[0], value, err)
		}
	}
}

func TestFilesStreamUnlessTheyNeedTheWholeDocument(t *testing.T) {
	for _, c := range []struct {
		source, table string
		want          bool
	}{
		{`format = "csv"`, `column "id" {}`, true},
		{`records = "$.data[*]"`, `column "tag" { path = "tags[*]" }`, true},
		{`records = "$.data[*]"`, `column "currency" { path = "$.meta.currency" }`, false},
		{``, "rows = \"$\"\ncolumn \"all\" { path = \"@\" }", false},
		{`stream = false`, `column "id" {}`, false},
	} {
		text := "source \"file\" \"s\" {\npath = \"*\"\n" + c.source + "\n}\ntable \"t\" {\nsource = source.s\n" + c.table + "\n}"
		wantEqual(t, text, mustLoad(t, text, Options{}).Sources[0].Format.Stream, c.want)
	}
}

func TestForEach(t *testing.T) {
	for forEach, want := range map[string]string{
		`["b", 1.10]`:                     "value=b; value=1.10; ",
		`toset(["b", "a"])`:               "key=a value=a; key=b value=b; ",
		`{ b = 1, a = [2] }`:              "key=a value=[2]; key=b value=1; ",
		`[{ id = 1 }, { id = 2, x = 3 }]`: "id=1 x=; id=2 x=3; ",
		`{ eu = { id = 1 } }`:             "key=eu id=1; ",
		`csvdecode("id\r\n7\r\n")`:        "id=7; ",
		`[]`:                              "",
	} {
		control := mustLoad(t, "source \"file\" \"s\" {\n path = \"a\"\n for_each = "+forEach+"\n}", Options{AllowNoTables: true}).Sources[0].Control
		got := ""
		for _, row := range control.Rows {
			var fields []string
			for _, field := range row {
				fields = append(fields, field.Name+"="+field.Value.Text)
			}
			got += strings.Join(fields, " ") + "; "
		}
		wantEqual(t, forEach, got, want)
	}
}

func BenchmarkLoad200TablesOf50Columns(b *testing.B) {
	var text strings.Builder
	text.WriteString(plainSource)
	for i := range 200 {
		fmt.Fprintf(&text, "table \"t%d\" {\n  source = source.s\n", i)
		for j := range 50 {
			fmt.Fprintf(&text, "  column \"c%d\" { type = \"DECIMAL(18,2)\" }\n", j)
		}
		text.WriteString("}\n")
	}
	dir := writeFiles(b, text.String())
	b.ReportAllocs()
	for b.Loop() {
		if config, diags := Load(Options{Dir: dir}); config == nil {
			b.Fatal(spell(diags...))
		}
	}
}

func TestSparseCredentialsAndFractionalRates(t *testing.T) {
	config := mustLoad(t, `
auth "basic" "a" {
  password   = "personal-token"
  rate_limit = "2.5/m"
}
auth "oauth2" "b" {
  token_url     = "https://h/token"
  client_id     = "public"
  client_secret = ""
}`, Options{})
	wantEqual(t, "rate", config.Auths[0].RateLimit, providers.Rate{Requests: 1, Per: 24 * time.Second})
}

func TestNullCountsAsLeftOut(t *testing.T) {
	config := mustLoad(t, `variable "unset" { default = null }
database "a" { url = "sqlite:a.db" }
database "b" { url = "sqlite:b.db" }
source "file" "s" {
  path     = "${each.id}.csv"
  format   = "csv"
  database = database.b
  csv {
    header      = var.unset
    quote       = var.unset
    skip_footer = var.unset
  }
  control {
    query    = "SELECT 1 AS id"
    database = var.unset
  }
}`, Options{AllowNoTables: true})
	source := config.Sources[0]
	wantEqual(t, "header", source.Format.Header, nil)
	wantEqual(t, "quote", source.Format.Quote, nil)
	wantEqual(t, "skip_footer", source.Format.SkipFooter, nil)
	wantEqual(t, "the control query's database", source.Control.Database.Label, "b")
}

func TestANullReferenceCountsAsLeftOut(t *testing.T) {
	const text = `
variable "none" { default = null }
database "dw" { url = "sqlite:dw.db" }
source "http" "orders" {
  url        = "https://shop.example/orders/${each.id}"
  database   = NULL
  auth       = NULL
  depends_on = NULL
  control {
    query    = "SELECT 1 AS id"
    table    = NULL
    database = NULL
  }
}
table "orders" {
  source = source.orders
  parent = NULL
  column "id" {}
}`
	for _, null := range []string{"null", "var.none", "var.none == null ? null : var.none"} {
		loaded := mustLoad(t, strings.ReplaceAll(text, "NULL", null), Options{})
		source, dw := loaded.Sources[0], loaded.Databases[0]
		if source.Database != dw || source.Control.Database != dw || source.Control.Query == nil || source.HTTP.Auth != nil || source.Tables[0].Parent != nil {
			t.Errorf("with %s the source was read as %+v", null, source)
		}
	}
}
