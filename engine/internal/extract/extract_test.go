package extract

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// fixture extracts with a real configuration, and keeps what it is handed as lines of text.
type fixture struct {
	testing.TB
	source    *config.Source
	secrets   *secret.Set
	program   *Program
	extractor *Extractor
	pages     int
	rows      map[string][]string
	cursors   []string
}

func setUp(t testing.TB, sourceArguments, tables string) *fixture {
	t.Helper()
	dir := t.TempDir()
	text := "source \"http\" \"s\" {\n url = \"https://shop.example\"\n" + sourceArguments + "\n}\n" + tables
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f := &fixture{TB: t, secrets: &secret.Set{}, rows: map[string][]string{}}
	loaded, diagnostics := config.Load(config.Options{Dir: dir, Secrets: f.secrets})
	if loaded == nil {
		t.Fatalf("%+v", diagnostics)
		return nil
	}
	f.source = loaded.Sources[0]
	var err error
	if f.program, err = Compile(f.source, f.secrets); err != nil {
		t.Fatal(err)
	}
	scope := providers.Scope{Run: providers.Run{ID: "run1"}, Each: []providers.Field{{Name: "shop", Value: schema.Raw{Kind: schema.Text, Text: "north"}}}}
	f.extractor = f.program.Start(scope, 1, Output{Rows: f.keep, Cursor: func(value schema.Raw) (cursor.Standing, error) {
		f.cursors = append(f.cursors, value.Text)
		return cursor.Due, nil
	}})
	return f
}

func (f *fixture) keep(index int, rows []providers.Row) error {
	t := f.source.Tables[index]
	for _, row := range rows {
		line := fmt.Sprintf("#%d", row.ID)
		if t.Parent != nil {
			line += fmt.Sprintf(" of #%d", row.Parent)
		}
		if row.Delete {
			line += " delete"
		}
		for i, value := range row.Values {
			switch c := t.Columns[i]; {
			case !value.Valid:
				line += "|NULL"
			case c.Name != "rejected_at":
				line += "|" + value.Format(c.Type)
			}
		}
		f.rows[t.Label] = append(f.rows[t.Label], line)
	}
	return nil
}

func (f *fixture) extract(body string) error {
	f.pages++
	for doc, err := range format.Open(format.Input{Body: strings.NewReader(body)}, f.source.Format) {
		if err == nil {
			err = f.extractor.Extract(providers.Document{Document: doc, Origin: fmt.Sprint("page ", f.pages), Response: providers.Response{Number: f.pages}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) load(bodies ...string) *fixture {
	f.Helper()
	for _, body := range bodies {
		if err := f.extract(body); err != nil {
			f.Fatal(err)
		}
	}
	return f
}

func (f *fixture) want(table string, rows ...string) {
	f.Helper()
	if diff := cmp.Diff(rows, f.rows[table]); diff != "" {
		f.Errorf("%s (-want +got):\n%s", table, diff)
	}
}

func family(orderArguments string) string {
	return `
table "orders" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  ` + orderArguments + `
  column "at" { type = "INT" }
  column "id" { type = "BIGINT" }
  column "status" {
    nullable = false
    default  = "open"
  }
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "items[*]"
  key        = ["order_id", "no"]
  column "no" {
    type  = "INT"
    value = row.index
  }
  column "qty" { type = "INT" }
}
table "parts" {
  parent     = table.items
  parent_key = ["order_id", "item_no"]
  rows       = "parts[*]"
  column "name" { path = "@" }
}`
}

const cursorOnAt = "cursor {\n path = \"at\"\n type = \"number\"\n}"

func TestChildrenCarryTheirParentsKeys(t *testing.T) {
	f := setUp(t, "", family("")).load(
		`[{"items": [{"qty": 1, "parts": ["a", "b"]}, {"qty": "2"}], "id": 9007199254740993, "status": ""}]`,
		`[{"id": 2, "status": "sent", "items": null}]`)
	f.want("orders", "#1|NULL|9007199254740993|open", "#6|NULL|2|sent")
	f.want("items", "#2 of #1|9007199254740993|0|1", "#5 of #1|9007199254740993|1|2")
	f.want("parts", "#3 of #2|9007199254740993|0|a", "#4 of #2|9007199254740993|0|b")
	if unmatched := f.extractor.Unmatched(); len(unmatched) != 1 || len(unmatched[f.source.Tables[0]]) != 1 || unmatched[f.source.Tables[0]][0].Name != "at" {
		t.Errorf("unmatched: %v", unmatched)
	}
}

func TestStaticValues(t *testing.T) {
	setUp(t, `for_each = [{ shop = "north" }]`, `
table "prices" {
  source = source.s
  rows   = "$.prices.*"
  column "run"      { value = run.id }
  column "page"     { value = response.number }
  column "currency" { value = "${each.shop}/${row.key}/${row.index}" }
  column "price" {
    path    = "@"
    default = each.shop
  }
}`).load(`{"prices": {"EUR": 1.10, "CHF": null}}`, `{"prices": {"USD": 2}}`).
		want("prices", "#1|run1|1|north/EUR/0|1.10", "#2|run1|1|north/CHF/1|north", "#3|run1|2|north/USD/0|2")
}

func TestDeleteWhen(t *testing.T) {
	f := setUp(t, cursorOnAt, family("newest = \"at\"\ndelete_when { path = \"['@removed']\" }")).load(
		`[{"id": 1, "at": 5, "@removed": {"reason": "gone"}, "status": "x", "items": [{"qty": "bad", "parts": ["a"]}]}, {"id": 2, "at": 6, "items": [{"parts": ["b"]}]}]`)
	f.want("orders", "#1 delete|5|1|NULL", "#2|6|2|open")
	f.want("items", "#3 of #2|2|0|NULL")
	f.want("parts", "#4 of #3|2|0|b")
	if got := fmt.Sprint(f.cursors); got != "[5 6]" {
		t.Errorf("cursors %s", got)
	}
}

func TestBadValuesFail(t *testing.T) {
	const tables = `
table "t" {
  source = source.s
  key    = ["code"]
  column "code" { type = "NVARCHAR(5)" }
  column "n" {
    type     = "INT"
    nullable = false
  }
  column "tier" { path = "fields[?@.name == 'Tier'].value" }
}`
	for record, want := range map[string]string{
		`{"code": "a", "n": 3000000000}`: `table.t, column "n", record 2 of page 1: bad value "3000000000": `,
		`{"n": 1}`:                       `column "code", record 2 of page 1: the value is missing: a key cannot be NULL`,
		`{"code": "a", "n": null}`:       "the value is null: the column is not nullable",
		`{"code": "a", "n": ""}`:         `bad value "": the column is not nullable`,
		`{"code": "a ", "n": 1}`:         "cannot end in a space",
		`{"code": "a", "n": 1, "fields": [{"name": "Tier", "value": 1}, {"name": "Tier", "value": 2}]}`: `bad value "[1,2]": its path matches several values`,
		`{"code": "` + strings.Repeat("x", 95) + `hunter2hunter2", "n": 1}`:                             `xxx(sen…"`,
	} {
		f := setUp(t, "", tables)
		f.secrets.Add("hunter2hunter2")
		err := f.extract(`[{"code": "ok", "n": 1}, ` + record + `]`)
		if _, isBad := errors.AsType[*BadValue](err); !isBad || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", record, err, want)
		}
		f.load(`[{"code": "next", "n": 1}]`).want("t", "#3|next|1|NULL")
	}
}

func TestRejectsTakeTheWholeRecord(t *testing.T) {
	const bad = `{"id": 2, "at": 2, "items": [{"qty": 1, "parts": ["a"]}, {"qty": "s3cretvalue"}, {"qty": 1.5}]}`
	f := setUp(t, cursorOnAt, family(`on_bad_row = "reject"`)+`
table "seen" {
  source = source.s
  column "id" {}
}`)
	f.secrets.AddCredential("s3cretvalue")
	f.load(`[{"id": 1, "at": 1, "status": "sent by s3cretvalue", "items": [{"qty": 1}]}, ` + bad + `, {"id": 3, "at": 3}]`)
	f.want("orders", "#1|1|1|sent by ***", "#11|3|3|open")
	f.want("items", "#2 of #1|1|0|1")
	f.want("parts")
	f.want("seen", "#3|1", "#9|2", "#12|3")
	rejects := f.rows["orders_rejects"]
	if len(rejects) != 1 || !strings.HasPrefix(rejects[0], `#10|run1|items|qty|bad value "(sensitive)": `) ||
		!strings.HasSuffix(rejects[0], "|page 1|"+strings.ReplaceAll(bad, "s3cretvalue", "***")) {
		t.Errorf("rejects: %q", rejects)
	}
	if got := fmt.Sprint(f.cursors); got != "[1 2 3]" {
		t.Errorf("cursors %s", got)
	}
}

func TestBadHookSeesEveryValue(t *testing.T) {
	f := setUp(t, "", family(""))
	var seen []string
	f.extractor.out.Bad = func(bad *BadValue) error {
		seen = append(seen, fmt.Sprint(bad.Record, " ", bad.Column, " ", bad.Value))
		return nil
	}
	f.load(`[{"id": "x", "items": [{"qty": "y"}, {"qty": "z"}]}, {"id": 2}]`).want("orders", "#4|NULL|2|open")
	f.want("items")
	if got := fmt.Sprint(seen); got != "[1 id x 1 qty y 1 qty z]" {
		t.Errorf("saw %s", got)
	}
}

// Batches are cut and their memory is used again, here also inside a record that is rejected.
func TestManyBatches(t *testing.T) {
	for _, arguments := range []string{"", "stream = true"} {
		var records, orders, items []string
		for id, next := 0, 1; id < 3000; id++ {
			count, qty := id%4, "7"
			if id%1000 == 500 {
				count = 5000
			}
			if id%7 == 3 {
				count, qty = count+1, "[]"
			}
			records = append(records, fmt.Sprintf(`{"id":%d,"items":[%s]}`, id, strings.TrimSuffix(strings.Repeat(`{"qty":`+qty+`},`, count), ",")))
			if qty == "[]" {
				next += count + 2
				continue
			}
			orders = append(orders, fmt.Sprintf("#%d|NULL|%d|open", next, id))
			for no := range count {
				items = append(items, fmt.Sprintf("#%d of #%d|%d|%d|7", next+1+no, next, id, no))
			}
			next += count + 1
		}
		f := setUp(t, arguments, family(`on_bad_row = "reject"`)).load("[" + strings.Join(records, ",") + "]")
		if !slices.Equal(f.rows["orders"], orders) || !slices.Equal(f.rows["items"], items) || len(f.rows["orders_rejects"]) != len(records)-len(orders) {
			t.Errorf("%q: the %d orders, %d items and %d rejects are not those sent", arguments, len(f.rows["orders"]), len(f.rows["items"]), len(f.rows["orders_rejects"]))
		}
	}
}

func TestOtherFormats(t *testing.T) {
	f := setUp(t, "format = \"xml\"\nrecords = \"/orders/order\"", strings.NewReplacer("items[*]", "item", "parts[*]", "part").Replace(family(""))).
		load(`<orders><order id="1"><item qty="2"><part>a</part></item></order></orders>`)
	f.want("parts", "#3 of #2|1|0|a")

	f = setUp(t, "format = \"csv\"\ndecimal_separator = \",\"", `
table "t" {
  source     = source.s
  on_bad_row = "reject"
  column "price" { type = "DECIMAL(5,2)" }
}
table "raw" {
  source = source.s
  rows   = "$"
  column "body" { path = "@" }
}`).load("Name;Price\na;1,5\nb;none\n")
	f.want("t", "#1|1.50")
	f.want("raw", "#4|Name;Price\na;1,5\nb;none\n")
	if rejects := f.rows["t_rejects"]; len(rejects) != 1 || !strings.HasSuffix(rejects[0], `|{"Name":"b","Price":"none"}`) {
		t.Errorf("rejects: %q", rejects)
	}
}

func TestAKeyIsNeverMasked(t *testing.T) {
	const records = `[{"id": "a/s3cretvalue", "note": "x"}, {"id": "b", "note": "s3cretvalue"}]`
	table := func(onBadRow string) string {
		return `
table "t" {
  source     = source.s
  key        = ["id"]
  on_bad_row = "` + onBadRow + `"
  column "id" {}
  column "note" {}
}`
	}
	f := setUp(t, "", table("fail"))
	f.secrets.AddCredential("s3cretvalue")
	if err := f.extract(records); !errors.Is(err, errSecretKey) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}

	f = setUp(t, "", table("reject"))
	f.secrets.AddCredential("s3cretvalue")
	f.load(records).want("t", "#3|b|***")
	if rejects := f.rows["t_rejects"]; len(rejects) != 1 || strings.Contains(rejects[0], "s3cret") {
		t.Errorf("rejects: %q", rejects)
	}
}
