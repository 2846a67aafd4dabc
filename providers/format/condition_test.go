package format_test

import (
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
)

func TestAnyMatchSatisfiesACondition(t *testing.T) {
	const json = `{"data": [{"more": false, "e": null}, {"more": true, "e": "x"}, {"more": false}]}`
	const xml = `<r><o><more>false</more></o><o><more>false</more></o><o><more>true</more></o><o><more>false</more></o></r>`
	for _, c := range []struct {
		format                         format.Name
		records, body, condition, want string
	}{
		{format.JSON, "$.data[*]", json, "$.data[*].more is true", "true"},
		{format.JSON, "$.data[*]", json, "$.data[*].more is maybe", "-"},
		{format.JSON, "$.data[*]", json, "$.data[0].more is true", "-"},
		{format.JSON, "$.data[*]", json, "$.data[-1].more is true", "-"},
		{format.JSON, "$.data[*]", json, "$.data[*].e", "x"},
		{format.JSON, "$.data[*]", `{"data": [], "errors": [{"code": 1}, {"code": 2}]}`, "$.errors[*].code is 2", "2"},
		{format.JSON, "$.data[*]", `{"data": [], "errors": {"code": 2}}`, "$.errors[*].code is 2", "2"},
		{format.JSON, "$.data[*]", `{"data": {"id": 1, "more": true}}`, "$.data[*].more is true", "true"},
		{format.NDJSON, "", "{\"more\": false}\n{\"more\": true}\n{\"more\": false}", "$.more is true", "true"},
		{format.NDJSON, "", "{\"more\": false}\n{\"more\": true}", "$[*].more is true", "true"},
		{format.NDJSON, "", "{\"more\": true}\n{\"more\": false}", "$[-1].more is true", "-"},
		{format.XML, "/r/o", xml, "/r/o/more is true", "true"},
		{format.XML, "/r/o", xml, "//more is maybe", "-"},
		{format.XML, "/r/o", xml, "/r/o[1]/more is true", "-"},
		{format.CSV, "", "id,more\n1,false\n2,true\n3,false\n", "more is true", "true"},
		{format.CSV, "", "id,more\n1,\n2,\n", "more", "-"},
	} {
		q := query{Options: format.Options{Format: c.format}, records: c.records, columns: columns("=id"), conditions: columns(c.condition)}
		for _, q := range []query{q, q.streamed()} {
			got, err := q.read(t, c.body)
			if err != nil || !strings.HasSuffix(got, "="+c.want) {
				t.Errorf("%s in %s, stream=%v: got %q, %v; want %s", c.condition, c.body, q.Stream, got, err, c.want)
			}
		}
	}
}
