package format_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
)

func TestLoneElements(t *testing.T) {
	for _, c := range []struct {
		name, list string
		columns    []string
		want       string
	}{
		{"lone", `{"sku": "C", "qty": 3}`, columns("sku", "qty"), "C|3"},
		{"lone, and read whole", `{"sku": "C"}`, columns("sku", "@"), `C|{"sku": "C"}`},
		{"lone, with a member like itself", `{"of": {"sku": "B"}, "sku": "C"}`, columns("sku", "qty"), "C|-"},
		{"keyed, beside a title", `{"a": {"id": 1, "name": "A"}, "b": {"id": 2, "name": "B"}, "name": "page 1"}`, columns("id", "name"), "1|A\n2|B\n-|-"},
		{"lone, of objects only", `{"item": {"sku": "C"}, "price": {"net": 3}}`, columns("item.sku", "price.net"), "C|3"},
		{"lone, of nulls only", `{"sku": null, "qty": null}`, columns("sku"), "null"},
		{"lone, without the fields", `{"error": "quota", "code": 7}`, columns("sku"), "-"},
		{"keyed", `{"7": {"sku": "A"}, "9": {"sku": "B"}}`, columns("sku"), "A\nB"},
		{"keyed, with one member", `{"7": {"sku": "A"}}`, columns("sku"), "A"},
		{"keyed by its own fields", `{"name": {"name": "A", "type": 1}, "type": {"name": "B", "type": 2}}`, columns("name", "type"), "A|1\nB|2"},
		{"keyed, without the fields", `{"7": {}, "9": {"x": 1}}`, columns("sku"), "-\n-"},
		{"keyed scalars", `{"EUR": 1, "CHF": 2}`, columns("@"), "1\n2"},
		{"keyed arrays", `{"EUR": [1], "CHF": [2]}`, columns("[0]"), "1\n2"},
		{"empty", `{}`, columns("sku"), ""},
	} {
		body := `{"line": ` + c.list + `}`
		for _, name := range []format.Name{format.JSON, format.NDJSON} {
			example{name: c.name + " records", query: query{records: "$.line[*]", columns: c.columns}, body: body, want: c.want}.run(t, name)
			example{name: c.name + " rows", query: query{rows: "line[*]", columns: c.columns}, body: body, want: c.want}.run(t, name)
		}
		for _, q := range []query{{records: "$.line[*]", columns: c.columns}, {Options: format.Options{Stream: true}, records: "$.line[*]", columns: c.columns}} {
			o, _, _ := q.compile(t)
			doc, records := openOne(t, strings.NewReader(body), o), 0
			for _, err := range doc.Records() {
				if err != nil {
					t.Fatal(err)
				}
				records++
			}
			if count, err := doc.Count(); err != nil || count != records || count != len(strings.FieldsFunc(c.want, func(r rune) bool { return r == '\n' })) {
				t.Errorf("%s: %d records, counted as %d, %v", c.name, records, count, err)
			}
		}
	}
}

func TestLoneElementsOnTheWay(t *testing.T) {
	const body = `[{"id": 1, "tag": "a", "line": {"sku": "C", "qty": 3, "part": {"no": 5}}}, {"id": 2, "tag": "", "line": ""}]`
	for _, e := range []example{
		{name: "flatten", query: query{columns: columns("id", "line[*].sku", "line[*].part[*].no")}, want: "1|C|5\n2|-|-"},
		{name: "collect", query: query{columns: columns("+line[*].sku", "+tag[*]")}, want: "[\"C\"]|[\"a\"]\n-|-"},
		{name: "scalar", query: query{rows: "tag[*]", columns: columns("@")}, want: "a"},
		{name: "scalar without fields", query: query{rows: "line", columns: columns("sku")}, want: "C"},
		{name: "filter", query: query{columns: columns("line[?@.qty == 3].sku", "line[?@.qty != 3].sku")}, want: "C|-\n-|-"},
		{name: "index", query: query{columns: columns("line[0].sku", "line[-1].sku", "line[1].sku")}, want: "C|C|-\n-|-|-"},
		{name: "members", query: query{columns: columns("+line.*.no")}, body: `{"line": {"no": 1, "a": {"no": 2}}}`, want: "[2]"},
		{name: "around the records", query: query{records: "$.o[*].l[*]", columns: columns("n", "../id")}, body: `{"o": {"id": 1, "l": [{"n": 2}, {"n": 3}]}}`, want: "2|1\n3|1"},
		{name: "in some lists", query: query{records: "$[*].line[*]", columns: columns("sku", "../id")}, want: "C|1"},
		{name: "rows from the document", query: query{rows: "$[*].line[*]", columns: columns("sku")}, want: "C", unstreamable: "whole document"},
	} {
		if e.body == "" {
			e.body = body
		}
		e.run(t, format.JSON)
	}
	example{name: "XML", query: query{records: "/r/o", rows: "line[*]", columns: columns("sku")}, body: "<r><o><line><sku>C</sku></line></o></r>", want: "C"}.run(t, format.XML)
}

func TestKeyedRecordsStillStream(t *testing.T) {
	const members = 5000
	var body strings.Builder
	for i := range members {
		fmt.Fprintf(&body, `"k%d": {"id": %[1]d},`, i)
	}
	rows := 0
	q := query{records: "$.data[*]", columns: columns("id")}.streamed()
	cut := readerFunc(func([]byte) (int, error) { return 0, io.ErrNoProgress })
	_ = q.each(t, format.Input{Body: io.MultiReader(strings.NewReader(`{"data": {`+body.String()), cut)}, func(row *format.Row) {
		if row.Index != rows || row.Key.Text != fmt.Sprint("k", rows) || row.Values[0].Text != fmt.Sprint(rows) {
			t.Fatalf("row %d is %+v", rows, row)
		}
		rows++
	}, nil)
	if rows != members {
		t.Errorf("%d of %d rows came before the body's end", rows, members)
	}
}

func TestAFilterPicksLines(t *testing.T) {
	const lines = `{"type": "V", "id": 1}
{"type": "X", "id": 2, "of": {"type": "V", "id": 9}}
{"id": 3}
{"type": "V", "id": 4}`
	const csv = "Type;id\nV;1\nX;2\n;3\nV;4\n"
	for records, want := range map[string]string{"$[?@.type == 'V']": "1\n4", "$[?@.type != 'V']": "2\n3"} {
		example{name: records, query: query{records: records, columns: columns("id")}, body: lines, want: want}.run(t, format.NDJSON)
		example{name: records, query: query{records: records, columns: columns("id")}, body: csv, want: want}.run(t, format.CSV)
		example{name: records, query: query{rows: records, columns: columns("id")}, body: csv, want: want, unstreamable: "whole document"}.run(t, format.CSV)
	}
	typeV := query{records: "$[?@.type == 'V']", columns: columns("id")}
	example{name: "arrays on lines", query: typeV, body: `[{"type": "V", "id": 1}, {"type": "X", "id": 2}]`, want: "1"}.run(t, format.NDJSON)
	example{name: "no such header", query: typeV, body: "kind,id\nV,1\n", fails: `lacks "type"`}.run(t, format.CSV)
	example{name: "in a column", query: query{columns: columns("$[?@.a == 'b']")}, body: csv, fails: "only `records`"}.run(t, format.CSV)
	for _, text := range []string{"$[?@.qty > 5]", "$[?@.email]", "$[?@.a == 'b'].c"} {
		if _, err := (format.Options{Format: format.CSV}).ParsePath(text); err == nil || !strings.Contains(err.Error(), "text in quotes") {
			t.Errorf("%s in CSV: %v", text, err)
		}
	}
}
