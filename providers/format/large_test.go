package format_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
)

// These wait in a temporary file.
func TestLargeDocumentsReadLikeSmallOnes(t *testing.T) {
	const records = 5000
	filler := strings.Repeat("é", 500)
	for name, c := range map[format.Name]struct {
		query              query
		start, record, end string
	}{
		format.JSON:   {query{records: "$.d[*]", columns: columns("a"), conditions: columns("$.d[*].a is last")}, `{"d":[`, `{"a":"` + filler + `"},`, `{"a":"last"}]}`},
		format.NDJSON: {query{columns: columns("a"), conditions: columns("a is last")}, "", `{"a":"` + filler + "\"}\r", `{"a":"last"}`},
		format.XML:    {query{records: "/r/o", columns: columns("a"), conditions: columns("/r/o/a is last")}, "<r>", "<o><a>" + filler + "</a></o>", "<o><a>last</a></o></r>"},
		format.CSV:    {query{columns: columns("a"), conditions: columns("a is last")}, "\uFEFFa,b\n", filler + ",\n", "last,\n"},
	} {
		c.query.Format = name
		body := c.start + strings.Repeat(c.record, records) + c.end
		o, selector, err := c.query.compile(t)
		if err != nil {
			t.Fatal(err)
		}
		for _, doc := range []*format.Document{openOne(t, strings.NewReader(body), o), openOne(t, bytes.NewBufferString(body), o)} {
			found, findErr := doc.Find(o.Conditions[0])
			values := map[string]int{}
			err := doc.Select(selector, func(row *format.Row) error { values[row.Values[0].Text]++; return nil }, func(format.Record) error { return nil })
			count, _ := doc.Count()
			if err != nil || findErr != nil || found.Text != "last" || values[filler] != records || values["last"] != 1 || count != records+1 || !doc.Listed() {
				t.Errorf("%s: errors %v and %v, found %q, %d of %d values, count %d", name, err, findErr, found.Text, values[filler], records, count)
			}
		}
	}
}

func TestXMLTooLargeForATree(t *testing.T) {
	record := "<o><id>1</id>" + strings.Repeat("<a/>", 1000) + "</o>"
	q := query{Options: format.Options{Format: format.XML}, records: "/r/o", columns: columns("id"), lookups: columns("/r/next")}
	got, err := q.readInput(t, format.Input{Body: repeated("<r>", record, 2100, "<next>2</next></r>")})
	if want := strings.Repeat("1\n", 2100) + "/r/next=2"; err != nil || got != want {
		t.Errorf("got %d of %d bytes, %v", len(got), len(want), err)
	}
}
