package extract

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// computed is what one expression gives for a document's first record, or its error.
func computed(t *testing.T, source, expression, body string) string {
	t.Helper()
	f := setUp(t, source, "table \"t\" {\n source = source.s\n column \"c\" {\n value = "+expression+"\n}\n}")
	if err := f.extract(body); err != nil {
		return err.Error()
	}
	return strings.TrimPrefix(f.rows["t"][0], "#1|")
}

func TestExpressionsGiveTheSameInEveryFormat(t *testing.T) {
	const object = `{"n": 5, "price": 19.99, "on": true, "name": "Zoë A", "email": "Ann@Shop.example", "none": null}`
	documents := map[string]string{
		"":                                    "[" + object + "]",
		`format = "ndjson"`:                   object,
		asCSV:                                 "n,price,on,name,email,none,gone\n5,19.99,TRUE,Zoë A,Ann@Shop.example,,-\n",
		asCSV + "\ndecimal_separator = \",\"": "n;price;on;name;email;none;gone\n 5 ;19,99;1;Zoë A;Ann@Shop.example;;-\n",
		asXML:                                 `<r><o><n>5.0</n><price>1.999e1</price><on>yes</on><name>Zoë A</name><email>Ann@Shop.example</email><none/></o></r>`,
	}
	for expression, want := range map[string]string{
		`field("price") * 100`:                                    "1999",
		`field("price") + 0.01 - field("n")`:                      "15",
		`field("n") / 3 * 3`:                                      "5",
		`-field("price") % 2`:                                     "-1.99",
		`substr(field("n") / 3, 0, 42)`:                           "1.6666666666666666666666666666666666666666",
		`field("price") * 1e30 + 0.001`:                           "19990000000000000000000000000000.001",
		`floor(field("price") * 100)`:                             "1999",
		`sum([field("price"), 0.1, 0.2])`:                         "20.29",
		`max(field("price"), field("n"))`:                         "19.99",
		`field("n") == 5 && field("n") != 6`:                      "true",
		`field("price") >= 0 && field("n") < 10`:                  "true",
		`field("price") > field("n")`:                             "true",
		`contains([4, 5], field("n"))`:                            "true",
		`field("n") == "n/a"`:                                     "false",
		`field("on") == true && field("on")`:                      "true",
		`!field("on") ? "off" : "on"`:                             "on",
		`field("none") == null && field("gone") == null`:          "true",
		`field("none") == 0`:                                      "false",
		`field("none") >= 0`:                                      "NULL",
		`field("none") + 1`:                                       "NULL",
		`abs(field("none"))`:                                      "NULL",
		`field("none") > 0 || field("on")`:                        "true",
		`field("none") > 0 && !field("on")`:                       "false",
		`field("none") > 0 && field("on")`:                        "NULL",
		`field("gone") ? 1 : 2`:                                   "NULL",
		`"${field("name")}/${field("gone")}"`:                     "NULL",
		`"${upper(field("name"))}!"`:                              "ZOË A!",
		`substr(field("name"), 2, 2)`:                             "ë ",
		`coalesce(field("none"), field("name"))`:                  "Zoë A",
		`coalesce(field("gone"), field("gone"))`:                  "NULL",
		`sha256(lower(field("gone")))`:                            "NULL",
		`formatdate("YYYY", field("gone"))`:                       "NULL",
		`join("-", [field("name"), field("gone")])`:               "NULL",
		`split("@", lower(field("email")))[1]`:                    "shop.example",
		`split("@", field("gone"))[1]`:                            "NULL",
		`[for part in split("@", field("gone")) : part]`:          "NULL",
		`try(field("gone"), lower(field("gone")), "d")`:           "d",
		`try(field("gone"), field("gone"))`:                       "NULL",
		`try(field("n") + 1, "d")`:                                "6",
		`can(regex("^Z", field("name")))`:                         "true",
		`can(regex("^Z", field("gone")))`:                         "false",
		`abs(-field("n") / 3) * 3`:                                "5",
		`min(field("n") / 3, 2) * 3 + max(field("n") / 7, 0) * 7`: "10",
		`try(tonumber(field("name")), -1)`:                        "-1",
		`lookup({ a = 1 }, field("name"), null)`:                  "NULL",
	} {
		for source, body := range documents {
			if got := computed(t, source+"\nnull_if = [\"-\"]", expression, body); got != want {
				t.Errorf("%s with %q is %q, want %q", expression, source, got, want)
			}
		}
	}
}

func TestFieldsOfOneFormat(t *testing.T) {
	for _, c := range []struct{ source, expression, body, want string }{
		{"", `sum(field("items[*].price"))`, `[{"items": [{"price": 0.1}, {"price": 0.2}]}]`, "0.3"},
		{"", `contains(field("tags[*]"), "b")`, `[{"tags": ["a", "b"]}]`, "true"},
		{"", `length(field("tags"))`, `[{"tags": ["a", "b"]}]`, "2"},
		{"", `field("n") + 1`, `[{"n": 9007199254740993}]`, "9007199254740994"},
		{"", `field("n") == "5"`, `[{"n": 5}]`, "true"},
		{"", `field("name") == false`, `[{"name": "Ann"}]`, "false"},
		{"", `field("name") == null`, `[{"name": ""}]`, "false"},
		{`records = "$.data[*]"`, `field("$.page") * 10 + row.index`, `{"page": 2, "data": [{}]}`, "20"},
		{`null_if = ["NaN", false]`, `coalesce(field("a"), field("b"), "neither")`, `[{"a": "NaN", "b": false}]`, "neither"},
		{asXML, `sum(field("p[*]"))`, `<r><o><p>0.1</p><p>0.2</p></o></r>`, "0.3"},
		{asXML, `field("@id") * 2`, `<r><o id="4"/></r>`, "8"},
		{asXML, `field("a")`, `<r><o><a><b>1</b></a></o></r>`, "<a><b>1</b></a>"},
		{asCSV + "\ndecimal_separator = \",\"", `field("n") + 0`, "n;m\n1.234,5;1\n", "1234.5"},
		{`format = "text"`, `upper(field("@"))`, "abc", "ABC"},
	} {
		if got := computed(t, c.source, c.expression, c.body); got != c.want {
			t.Errorf("%s of %s is %q, want %q", c.expression, c.body, got, c.want)
		}
	}
}

func TestFieldsThatCannotBeComputedWith(t *testing.T) {
	for _, c := range []struct{ source, expression, body, want string }{
		{asXML, `field("p")`, `<r><o><p>1</p><p>2</p></o></r>`, `field("p") matches several values`},
		{asCSV, `field("n") == 5`, "n;m\n5,0;1\n", `set decimal_separator = ","`},
		{asCSV, `field("n") >= 0`, "n;m\n1,234;1\n", `its comma may mark decimals or thousands`},
		{asCSV, `field("n") == 5`, "n,m\nfive,1\n", `"five" cannot be used as a number`},
		{asCSV, `field("on") == true`, "on,m\nja,1\n", `True or false is needed, and this is "ja"`},
		{"", `1 / field("n")`, `[{"n": 0}]`, `table.t, column "c", record 1 of page 1: The result cannot be computed: it is divided by zero`},
		{"", `field("n") + 1`, `[{"n": 1e999999999}]`, "far too large"},
		{"", `floor(field("n"))`, `[{"n": -1e-999999999}]`, "far too large"},
		{"", `format("%d", field("n"))`, `[{"n": "1e999999999"}]`, "far too large"},
		{"", `pow(field("n"), 2000000000)`, `[{"n": 1.5}]`, "far too large"},
	} {
		if got := computed(t, c.source, c.expression, c.body); !strings.Contains(got, c.want) {
			t.Errorf("%s of %s is %q, want %q", c.expression, c.body, got, c.want)
		}
	}
}

func TestNullIf(t *testing.T) {
	f := setUp(t, "null_if = [\"NaN\", \"0000-00-00\"]\nquery = { s = cursor.value }\ncursor { path = \"day\" }", `
table "t" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  delete_when { path = "gone" }
  column "id"  { type = "INT" }
  column "day" { type = "DATE" }
  column "x" {
    type    = "FLOAT"
    default = 7
  }
  column "name" { null_if = [false] }
  column "code" {
    value   = lower(field("code"))
    null_if = ["n/a"]
  }
}`)
	f.load(`[{"id": 1, "day": "0000-00-00", "x": "NaN", "name": false, "code": "N/A", "gone": "0000-00-00"}, {"id": 2, "x": 1, "name": "NaN", "code": "NaN"}]`)
	f.want("t", "#1|1|NULL|7|NULL|NULL", "#2|2|NULL|1|NaN|nan")
	if f.cursors[0] != "" {
		t.Errorf("the cursor saw %q", f.cursors[0])
	}
}

const filtered = `
table "orders" {
  source = source.s
  key    = ["id"]
  where  = field("type") == "invoice"
  %s
  column "id" { type = "INT" }
  column "n"  { type = "INT" }
  check "positive" { condition = field("n") > 0 }
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "items[*]"
  where      = field("qty") != 0
  column "qty" { type = "INT" }
}`

func TestWhere(t *testing.T) {
	const page = `[{"id": 1, "type": "invoice", "items": [{"qty": 0}, {"qty": 2}]}, {"id": 2, "type": "note", "n": "bad", "items": [{"qty": 3}]},
		{"id": "x", "type": "note"}, {"id": 4, "type": "invoice", "n": -1, "gone": true}]`
	f := setUp(t, "query = { s = cursor.value }\ncursor { path = \"id\" }", fmt.Sprintf(filtered, "mode = \"merge\"\ndelete_when { path = \"gone\" }")).load(page)
	f.want("orders", "#1|1|NULL", "#4 delete|2|NULL", "#6 delete|4|NULL")
	f.want("items", "#3 of #1|1|2")
	if got := fmt.Sprint(f.cursors); got != "[1 2 x 4]" {
		t.Errorf("the cursor saw %s", got)
	}

	f = setUp(t, "", fmt.Sprintf(filtered, `on_bad_row = "reject"`)).load(page)
	f.want("orders", "#1|1|NULL")
	if got := f.rows["orders_rejects"]; len(got) != 1 || !strings.Contains(got[0], `|orders|NULL|check "positive": its condition is false|`) {
		t.Errorf("the rejects are %q", got)
	}
}

func TestRecordsThatAreLeftOutStillFit(t *testing.T) {
	f := setUp(t, "", fmt.Sprintf(filtered, `on_bad_row = "reject"`))
	seen := f.load(`[{"id": 1, "n": 1, "type": "note"}]`).extractor.Seen()
	if blanks, _ := f.extractor.Blanks(); blanks > 0 || seen[0].AllRejected() || len(seen[0].Matched) != len(seen[0].Declared) || seen[1].RowsWarning(f.source.Tables[1]) != "" {
		t.Errorf("%d blanks, and %+v", blanks, seen)
	}
	if seen := f.load(`[{"id": 1, "type": "note"}, {"id": "x", "type": "invoice"}]`).extractor.Seen(); !seen[0].AllRejected() {
		t.Error("the only record that passed was rejected, and that is no sign")
	}
}

func TestWhatAPartialRecordLacks(t *testing.T) {
	const tables = `
table "orders" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  absent = "keep"
  where  = field("type") == "x"
  column "id" {}
  column "a"     { default = "new" }
  column "email" { path = "%s" }
  column "both"  { value = coalesce(field("b"), field("a")) }
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "%s"
  column "qty" {}
}`
	const nothing = `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"`
	for _, c := range []struct{ source, body, want string }{
		{"", `{"id": 1, "type": "x"}`, `01111 false "new"`},
		{"", `{"id": 1, "a": null, "customer": {}, "order": {}}`, `00111 true ""`},
		{"", `{"id": 1, "type": "x", "b": 1, "customer": null, "order": null}`, `01000 false "new"`},
		{"", `{"id": 1, "type": "x", "a": "v", "b": null, "customer": {"email": null}, "order": {"items": []}}`, ` false "v"`},
		{"", `{"id": 1, "type": "x", "order": {"items": null}}`, `01110 false "new"`},
		{asXML, `<r><o><id>1</id><customer id="3"/></o></r>`, `01111 true "new"`},
		{asXML, `<r><o><id>1</id><type>x</type><customer ` + nothing + `/><items/></o></r>`, `01010 false "new"`},
		{asXML, `<r><o><id>1</id><type>x</type><a/><items><item/></items></o></r>`, `00110 false ""`},
	} {
		for _, stream := range []string{"", "\nstream = true"} {
			email, items, body := "customer/email", "items/item", c.body
			if c.source == "" {
				email, items, body = "customer.email", "order.items[*]", "["+body+"]"
			}
			f, got := setUp(t, c.source+stream, fmt.Sprintf(tables, email, items)), ""
			f.extractor = f.program.Start(providers.Scope{}, 1, Output{Rows: func(table int, rows []providers.Row) error {
				if table == 0 {
					got = fmt.Sprintf("%s %v %q", rows[0].Absent, rows[0].UpdateOnly, rows[0].Values[1].Text)
				}
				return nil
			}})
			if f.load(body); got != c.want {
				t.Errorf("%s gives %s, want %s", c.body, got, c.want)
			}
		}
	}
}

// withExpressions is orderTables with a where that every order passes, and one more column.
func withExpressions(where, value string) string {
	return strings.Replace(orderTables, `column "note"`, fmt.Sprintf("where = %s\ncolumn \"computed\" { value = %s }\ncolumn \"note\"", where, value), 1)
}

var commonExpressions = []struct{ name, tables string }{
	{"arithmetic", withExpressions(`field("total") >= 0`, `field("total") * 100`)},
	{"quotient", withExpressions(`field("paid") || field("id") != 0`, `field("total") / 7`)},
	{"hash", withExpressions(`field("status") == "shipped"`, `sha256(lower(field("customer.email")))`)},
	{"template", withExpressions(`contains(["open", "shipped"], field("status"))`, `"${field("currency")} ${coalesce(field("absent"), field("total"))}"`)},
}

// A page this short is mostly extracted without the system stepping in.
const ordersInShortPage = 200

// pageExtractor returns what extracts one page of orders with tables.
func pageExtractor(tb testing.TB, tables string) func() {
	f, page, rows := setUp(tb, `records = "$.data[*]"`, tables), jsonOrders.orders(), 0
	page, _, _ = bytes.Cut(page, fmt.Appendf(nil, `,{"id":%d`, 1_000_000+ordersInShortPage))
	page = append(page, "]}"...)
	extractor := f.program.Start(providers.Scope{}, 1, Output{Rows: func(_ int, batch []providers.Row) error {
		rows += len(batch)
		return nil
	}})
	return func() {
		rows = 0
		for doc, err := range format.Open(format.Input{Body: bytes.NewBuffer(page)}, f.source.Format) {
			if err == nil {
				err = extractor.Extract(providers.Document{Document: doc})
			}
			if err != nil || rows != 4*ordersInShortPage {
				tb.Fatalf("%d rows, error %v", rows, err)
			}
		}
	}
}

func TestCommonExpressionsDoNotAllocateForEachRow(t *testing.T) {
	without := testing.AllocsPerRun(5, pageExtractor(t, orderTables))
	for _, c := range commonExpressions {
		if more := testing.AllocsPerRun(5, pageExtractor(t, c.tables)) - without; more > ordersInShortPage/4 {
			t.Errorf("%s makes %v more allocations for %d records", c.name, more, ordersInShortPage)
		}
	}
}

// BenchmarkExpressions extracts a page without and with one where and one computed column, by
// turns. It compares the fastest of each, which a busy machine disturbs least.
func BenchmarkExpressions(b *testing.B) {
	for _, c := range commonExpressions {
		b.Run(c.name, func(b *testing.B) {
			extract := [2]func(){pageExtractor(b, orderTables), pageExtractor(b, c.tables)}
			fastest := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i := range extract {
					start := time.Now()
					extract[i]()
					fastest[i] = min(fastest[i], time.Since(start))
				}
			}
			b.ReportMetric(float64(fastest[0])/ordersInShortPage, "ns/record-without")
			b.ReportMetric(100*float64(fastest[1]-fastest[0])/float64(fastest[0]), "%-added")
		})
	}
}

func TestNullIfAppliesToTheItemsOfAList(t *testing.T) {
	for expression, want := range map[string]string{
		`field("n[*]")`:      "[1,null,null]",
		`sum(field("n[*]"))`: "NULL",
		`sum([for n in field("n[*]") : n if n != null])`: "1",
	} {
		if got := computed(t, `null_if = ["NaN", -999]`, expression, `[{"n": [1, "NaN", -999]}]`); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
}
