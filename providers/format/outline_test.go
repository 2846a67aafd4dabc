package format_test

import (
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
)

func TestListedAndComplaint(t *testing.T) {
	for _, c := range []struct {
		format        format.Name
		records, body string
		listed        bool
		complaint     string
	}{
		{format.JSON, "", `[]`, true, ""},
		{format.JSON, "", `{}`, false, ""},
		{format.JSON, "", `{"error": "quota"}`, false, `"error": "quota"`},
		{format.JSON, "", `[{"id": 1, "error": "its own"}]`, true, ""},
		{format.JSON, "$.data[*]", `{"data": {"error": "quota", "code": 7}}`, false, `"error": "quota"`},
		{format.JSON, "$.data[*]", `{"data": {"a": {"id": 1}}}`, true, ""},
		{format.JSON, "$.data[*]", `{"Errors": ["slow"], "data": []}`, true, `"Errors": ["slow"]`},
		{format.JSON, "$.data[*]", `{"data": null, "error": 0, "errors": [ ], "ERROR": false, "Error": ""}`, false, ""},
		{format.JSON, "$.data.orders", `{"data": {"orders": null}, "errors": [{"m": 1}]}`, false, `"errors": [{"m": 1}]`},
		{format.JSON, "$.errors[*]", `{"errors": [{"id": 1}]}`, true, ""},
		{format.JSON, "$.data[*]", `{"data": {"id": 1, "name": "a"}}`, false, ""},
		{format.JSON, "$.data[*]", `{"data": {"message": "quota"}}`, false, ""},
		{format.JSON, "$.data[*]", `{"data": {"error": {"code": 7}}}`, false, `"error": {"code": 7}`},
		{format.JSON, "$[*]", `{"error": "quota"}`, false, `"error": "quota"`},
		{format.JSON, "$.a[*].b[*]", `{"a": {"n": 1, "b": [{"id": 1}]}}`, true, ""},
		{format.NDJSON, "$[?@.type == 'V']", "{\"type\": \"A\"}\n{\"type\": \"B\"}", true, ""},
		{format.NDJSON, "$[?@.type == 'V']", `{"error": "quota"}`, false, `"error": "quota"`},
		{format.XML, "/r/order", `<r><order id="1"><error>its own</error></order></r>`, true, ""},
		{format.XML, "/r/list/order", `<r><list/><errors><error code="7"/></errors></r>`, false, "<errors> 7"},
		{format.XML, "/r/errors/error", `<r><errors><error id="1">its own</error></errors></r>`, true, ""},
		{format.JSON, "$.data[*]", `{"data": [], "error": "OK", "errors": {"a": null, "b": []}}`, true, ""},
		{format.JSON, "$.data[*]", `{"data": [], "error": {"log_id": "2023", "code": "ok", "message": ""}}`, true, ""},
		{format.JSON, "$.data[*]", `{"data": {"error": {"id": 5}}}`, false, `"error": {"id": 5}`},
		{format.XML, "/r/order", `<r error="quota"/>`, false, "error: quota"},
		{format.XML, "/r/order", `<r><Fault>quota</Fault></r>`, false, "<Fault> quota"},
		{format.CSV, "", "id,error\n1,\n", true, ""},
		{format.NDJSON, "", `{"error": "quota"}`, false, `"error": "quota"`},
		{format.NDJSON, "", "{\"id\": 1}\n{\"error\": \"cut\"}\n", true, `"error": "cut"`},
		{format.NDJSON, "$.data", `{"data": null, "error": 7}`, false, `"error": 7`},
		{format.XML, "", `<Error code="7"><why>quota</why></Error>`, false, "<Error> 7 quota"},
		{format.XML, "/r/order", `<r><error>quota</error></r>`, false, "<error> quota"},
		{format.XML, "/r/order", `<r><errors count="0"/></r>`, true, ""},
		{format.XML, "/r/order", `<r><order id="1"/></r>`, true, ""},
		{format.XML, "//order", `<r/>`, false, ""},
		{format.CSV, "", "id,error\n", true, ""},
		{format.CSV, "", "id,error\n,quota\n", true, "error: quota"},
	} {
		for _, stream := range []bool{false, true} {
			q := query{Options: format.Options{Format: c.format, Stream: stream}, records: c.records, columns: columns("=id")}
			o, selector, err := q.compile(t)
			if err != nil {
				t.Fatal(err)
			}
			doc := openOne(t, strings.NewReader(c.body), o)
			if err := doc.Select(selector, func(*format.Row) error { return nil }, func(format.Record) error { return nil }); err != nil {
				t.Fatalf("%s: %v", c.body, err)
			}
			if doc.Listed() != c.listed || doc.Complaint() != c.complaint {
				t.Errorf("%s, stream=%v: listed %v with the complaint %q; want %v and %q", c.body, stream, doc.Listed(), doc.Complaint(), c.listed, c.complaint)
			}
			unread := openOne(t, strings.NewReader(c.body), o)
			if !stream && (unread.Listed() != c.listed || unread.Complaint() != c.complaint) {
				t.Errorf("%s, before its rows are read: listed %v with the complaint %q", c.body, unread.Listed(), unread.Complaint())
			}
		}
	}
}
