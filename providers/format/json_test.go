package format_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

const shop = `{"meta": {"currency": "EUR"}, "data": [
	{"id": 9007199254740993, "address": {"city": "Zürich"}, "tags": ["a", "b\"c"], "@odata.etag": "W/1", "content-type": 1.10,
	 "prices": {"z": 2, "a": 1}, "fields": [{"name": "Tier", "value": "gold"}, {"name": "Zone", "value": 7}],
	 "items": [{"sku": "x", "parts": [1, 2]}, {"sku": "y", "parts": []}]},
	{"id": 2, "address": null, "tags": [], "items": []}
], "next": "page2"}`

func TestJSONPaths(t *testing.T) {
	orders := func(rows string, paths ...string) query {
		return query{records: "$.data[*]", rows: rows, columns: paths}
	}
	const whole = "needs the whole document"
	for _, e := range []example{
		{name: "fields", query: orders("", "id", "address.city", "address", "nowhere.x"), want: "9007199254740993|Zürich|{\"city\": \"Zürich\"}|-\n2|-|null|-"},
		{name: "indexes", query: orders("", "tags[0]", "tags[-1]", "tags[2]", "tags[-3]"), want: "a|b\"c|-|-\n-|-|-|-"},
		{name: "keys", query: orders("", "['@odata.etag']", "=@odata.etag", "content-type"), want: "W/1|W/1|1.10\n-|-|-"},
		{name: "members in order", query: orders("prices.*", "@", "../id"), want: "2|9007199254740993\n1|9007199254740993"},
		{name: "filters do not flatten", query: orders("", "fields[?@.name=='Tier'].value", "fields[?@.value > 5].name"), want: "gold|Zone\n-|-"},
		{name: "filter with several matches", query: orders("", "fields[?@.name].value"), want: "ambiguous[\"gold\",7]\n-"},
		{name: "flatten", query: orders("", "address.city", "items[*].sku", "items[*].parts[*]"), want: "Zürich|x|1\nZürich|x|2\nZürich|y|-\n-|-|-"},
		{name: "slice", query: orders("tags[1:]", "@"), want: `b"c`},
		{name: "rows", query: orders("items[*].parts[*]", "@", "../sku", "../../address.city", "../../../meta.currency", "$.meta.currency"), want: "1|x|Zürich|EUR|EUR\n2|x|Zürich|EUR|EUR"},
		{name: "rows without a wildcard", query: orders("items", "sku"), want: "x\ny"},
		{name: "rows at an object", query: orders("address", "city", "../tags[0]"), want: "Zürich|a"},
		{name: "siblings of a row", query: orders("items[*]", "sku", "+../items[*].sku"), want: "x|[\"x\",\"y\"]\ny|[\"x\",\"y\"]"},
		{name: "collect", query: orders("", "+tags[*]", "+items[*].parts[*]", "+prices.*"), want: "[\"a\",\"b\\\"c\"]|[1,2]|[2,1]\n[]|[]|-"},
		{name: "records without a wildcard", query: query{records: "data", columns: columns("id")}, want: "9007199254740993\n2"},
		{name: "nested records", query: query{records: "$.data[*].items[*]", columns: columns("sku", "../id")}, want: "x|9007199254740993\ny|9007199254740993"},
		{name: "filtered records", query: query{records: "$.data[?@.id == 9007199254740992 || @.id < 3]", columns: columns("id")}, want: "2"},
		{name: "root object", query: query{columns: columns("next", "$.meta.currency"), lookups: columns("$.next")}, want: "page2|EUR\n$.next=page2"},
		{name: "rows from the document", query: orders("$.data[*].items[*]", "sku", "$.next"), want: "x|page2\ny|page2", unstreamable: whole},
		{name: "raw landing", query: orders("$", "@", "next"), body: " " + shop + "\r\n", want: " " + shop + "\r\n|page2", unstreamable: whole},
		{name: "envelope after the records", query: orders("", "$.next"), want: "page2\npage2", unstreamable: "$.next comes after the records"},
		{name: "absent envelope", query: orders("", "$.none", "$.next.none"), want: "-|-\n-|-"},
		{name: "path into the records", query: orders("", "$.data[-1].id"), want: "2\n2", unstreamable: whole},
		{
			name: "lookups", query: query{records: "$.data[*]", columns: columns("id"), lookups: columns("$.next", "$.data[-1].id", "data[0].tags[-1]", "$.data[?@.id==2].tags", "$.none")},
			want: "9007199254740993\n2\n$.next=page2\n$.data[-1].id=2\ndata[0].tags[-1]=b\"c\n$.data[?@.id==2].tags=[]\n$.none=-",
		},
		{name: "any depth", query: orders("", "@..city", "+@..sku", "items..sku"), want: "Zürich|[\"x\",\"y\"]|ambiguous[\"x\",\"y\"]\n-|[]|-"},
		{name: "flatten at any depth", query: orders("", "@..parts[*]"), want: "1\n2\n-\n-"},
		{name: "records at any depth", query: query{records: "$..items", columns: columns("sku", "../id")}, want: "x|9007199254740993\ny|9007199254740993", unstreamable: "cannot be streamed"},
		{name: "records at no depth", query: query{records: "$..none[*]"}, fails: "no list of records", unstreamable: "cannot be streamed"},
		{name: "sibling arrays", query: orders("", "tags[*]", "items[*].sku"), fails: "child table"},
		{name: "out of the document", query: orders("", "../../id"), fails: "steps out of the document"},
		{name: "first of two keys", query: query{columns: columns("a", "é")}, body: `[{"a":1,"a":2,"\u00e9":"\ud83d\ude00"}]`, want: "1|😀"},
	} {
		if e.body == "" {
			e.body = shop
		}
		e.run(t, format.JSON)
	}
}

func TestJSONRecordLists(t *testing.T) {
	users := query{records: "$.d.users[*]", columns: columns("id")}
	optional := users
	optional.RecordsOptional = true
	for _, e := range []example{
		{name: "empty", query: users, body: `{"d": {"users": []}}`},
		{name: "null", query: users, body: `{"d": {"users": null}, "next": null}`},
		{name: "missing", query: users, body: `{"error": "quota"}`, fails: `It begins: {"error": "quota"}`},
		{name: "missing above", query: users, body: `{"d": null}`, fails: "records_optional"},
		{name: "not a list", query: users, body: `{"d": {"users": "none"}}`, fails: "no list of records at $.d.users[*]"},
		{name: "optional", query: optional, body: `{"error": "quota"}`},
		{name: "empty body", query: users, body: " \n", fails: "is empty"},
		{name: "optional empty body", query: optional},
		{name: "CSV", query: users, body: "id,name\n1,a\n", fails: "name that in `format`. It begins: id,name"},
		{name: "CSV that begins with a quote", query: users, body: "\"id\",\"name\"\n1,a\n", fails: "name that in `format`"},
		{name: "login page", query: users, body: "\n<!DOCTYPE html><html><title>Sign in</title>", fails: "HTML page"},
		{name: "XML", query: users, body: "<users/>", fails: "not JSON"},
		{name: "syntax", query: users, body: `{"d": {"users": [1,]}}`, fails: "invalid JSON"},
		{name: "lines", query: query{columns: columns("id")}, body: "{\"id\":1}\n{\"id\":2}\n", fails: "ndjson"},
		{name: "byte order mark", query: query{columns: columns("id")}, body: "\uFEFF[{\"id\":1}]", want: "1"},
	} {
		e.run(t, format.JSON)
	}
}

func TestNDJSON(t *testing.T) {
	const body = "{\"id\":1,\"l\":[5,6]}\r\n\n {\"id\":2,\"l\":[],\"next\":\"n\"}"
	for _, e := range []example{
		{name: "lines", query: query{columns: columns("id", "$.id"), lookups: columns("next", "$[-1].id")}, body: body, want: "1|1\n2|2\nnext=n\n$[-1].id=2"},
		{name: "CR", query: query{columns: columns("id")}, body: "{\"id\":1}\r\r{\"id\":2}\r", want: "1\n2"},
		{name: "records in lines", query: query{records: "l[*]", columns: columns("@", "../id")}, body: body, want: "5|1\n6|1"},
		{name: "raw landing", query: query{rows: "$", columns: columns("@")}, body: body, want: body, unstreamable: "whole document"},
		{name: "bad line", query: query{columns: columns("id")}, body: "{}\n\n{\"a\" 1}\n", fails: "line 3, column 6"},
		{name: "indented", query: query{columns: columns("id")}, body: "{\n\"id\": 1\n}\n", fails: `format = "json"`},
		{name: "array", query: query{columns: columns("id")}, body: `[{"id": 1}]`, fails: `format = "json"`},
	} {
		e.run(t, format.NDJSON)
	}
}

func TestText(t *testing.T) {
	const body = "<html>\r\n one \n"
	example{name: "record", query: query{columns: columns("=body", "@", "$")}, body: body, want: body + "|" + body + "|" + body}.run(t, format.Text)
	example{name: "rows", query: query{rows: "$", columns: columns("@")}, body: body, want: body}.run(t, format.Text)
}

func TestRowPositions(t *testing.T) {
	for _, c := range []struct {
		query query
		want  string
	}{
		{query{records: "data[*]"}, "0- 1-"},
		{query{records: "data[*]", rows: "prices.*"}, "0z 1a"},
		{query{records: "data[*]", columns: columns("items[*].parts[*]")}, "0- 1- 0- 0-"},
		{query{rows: "$.meta.*"}, "0currency"},
	} {
		var got []string
		err := c.query.each(t, format.Input{Body: strings.NewReader(shop)}, func(row *format.Row) { got = append(got, fmt.Sprint(row.Index, show(row.Key))) }, nil)
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v, %v; want %s", c.query, got, err, c.want)
		}
	}
}

func TestRefusedPaths(t *testing.T) {
	for text, advice := range map[string]string{
		"":                     "empty",
		"$...id":               "unexpected '.'",
		"@odata.nextLink":      "['@odata.nextLink']",
		"$.first name":         "brackets and quotes",
		"a[0,1]":               "several selectors",
		"a[::2]":               "with a step",
		"a[?length(@) > 1]":    "no functions",
		"a[?@.b == $.c]":       "instead of $",
		"a[?@.b = 1]":          "expected ]",
		"a[?@.b[*] == 1]":      "single values",
		"a['b":                 "close the quotes",
		"a[99999999999999999]": "index",
	} {
		if _, err := (format.Options{}).ParsePath(text); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("ParsePath(%q): %v; want an error with %q", text, err, advice)
		}
	}
}

func TestCheckShape(t *testing.T) {
	var q query
	q.Records = q.path(t, "$.data[*]")
	id, part, tag, outside, single := q.path(t, "id"), q.path(t, "parts[*].no"), q.path(t, "../tags[*]"), q.path(t, "../../../x"), q.path(t, "a.b")
	flattening, mistakes := q.CheckShape(format.Shape{
		Rows: []*format.Path{q.path(t, "items[*]")}, Columns: []*format.Path{id, part, tag, outside}, Collect: []*format.Path{q.path(t, "../notes[*]"), single},
	})
	var wrong []*format.Path
	for _, mistake := range mistakes {
		wrong = append(wrong, mistake.Path)
	}
	if !slices.Equal(flattening, []*format.Path{part}) || !slices.Equal(wrong, []*format.Path{tag, outside, single}) {
		t.Errorf("flattening %v, mistakes %v", flattening, mistakes)
	}
}

func TestStreamable(t *testing.T) {
	xml := format.Options{Format: format.XML}
	for _, c := range []struct {
		query query
		want  bool
	}{
		{query{records: "data[*]", rows: "items[*]", columns: columns("../id")}, true},
		{query{records: "data[*]", columns: columns("$.meta")}, false},
		{query{records: "data[-1].items[*]", columns: columns("id")}, false},
		{query{rows: "$", columns: columns("@")}, false},
		{query{Options: xml, records: "/a/b", columns: columns("c/d", "@e")}, true},
		{query{Options: xml, records: "/a/b", rows: "c/d", columns: columns("../../@e")}, true},
		{query{Options: xml, records: "/a/b", columns: columns("../@v", "../../@*")}, true},
		{query{Options: xml, records: "/a/b", columns: columns("../c/@v")}, false},
		{query{Options: xml, records: "/a/b", columns: columns("../@v[../c]")}, false},
		{query{Options: xml, records: "/a/b", rows: "..", columns: columns("@v")}, false},
		{query{Options: xml, records: "/a/b", rows: "c", columns: columns("../../e")}, false},
		{query{Options: xml, records: "/a/b", columns: columns("c[. = /a/d]")}, false},
	} {
		if _, selector, err := c.query.compile(t); err != nil || selector.Streamable() != c.want {
			t.Errorf("%s %s %v: error %v; want streamable = %v", c.query.records, c.query.rows, c.query.columns, err, c.want)
		}
	}
}

func TestConditionHolds(t *testing.T) {
	for _, c := range []struct {
		equals []string
		found  schema.Raw
		want   bool
	}{
		{nil, schema.Raw{}, false},
		{nil, schema.Raw{Kind: schema.Null}, false},
		{nil, schema.Raw{Kind: schema.Text}, false},
		{nil, schema.Raw{Kind: schema.Nested, Text: "[ ]"}, false},
		{nil, schema.Raw{Kind: schema.Nested, Text: `{"reason":"deleted"}`}, true},
		{nil, schema.Raw{Kind: schema.Number, Text: "0"}, true},
		{[]string{"false"}, schema.Raw{Kind: schema.Bool, Text: "false"}, true},
		{[]string{"a", "b"}, schema.Raw{Kind: schema.Text, Text: "B"}, false},
		{[]string{""}, schema.Raw{}, false},
		{[]string{"null"}, schema.Raw{Kind: schema.Null}, true},
	} {
		if got := (format.Condition{Equals: c.equals}).Holds(c.found); got != c.want {
			t.Errorf("equals %q at %+v: got %v", c.equals, c.found, got)
		}
	}
}
