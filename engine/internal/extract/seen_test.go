package extract

import (
	"fmt"
	"strings"
	"testing"
)

const (
	asXML = "format = \"xml\"\nrecords = \"/r/o\""
	asCSV = `format = "csv"`
)

func TestSeenDescribesOneDocument(t *testing.T) {
	f := setUp(t, "", family("on_bad_row = \"reject\"\ndelete_when { path = \"gone\" }"))
	first := f.load(`[{"id": 1, "items": [{"qty": 1}, {"qty": 2}]}, {"id": 2, "gone": true}, {"id": "x", "at": "y"}]`).extractor.Seen()
	second := f.load(`{"error": "quota"}`).extractor.Seen()
	for name, c := range map[string]struct {
		seen Seen
		want string
	}{
		"orders":          {first[0], "3 records, 3 rows, 1 deletions, 1 rejected, 2 of 3 paths, false"},
		"an error object": {second[0], "1 records, 1 rows, 0 deletions, 1 rejected, 0 of 3 paths, true"},
		"both":            {second[0].Plus(first[0]), "4 records, 4 rows, 1 deletions, 2 rejected, 2 of 3 paths, false"},
	} {
		s := c.seen
		got := fmt.Sprintf("%d records, %d rows, %d deletions, %d rejected, %d of %d paths, %v",
			s.Records, s.Rows, s.Deletions, s.Rejected, len(s.Matched), len(s.Declared), s.AllRejected())
		if got != c.want {
			t.Errorf("%s: %s; want %s", name, got, c.want)
		}
	}
}

func TestRowsPathThatNoRecordHas(t *testing.T) {
	for _, c := range []struct {
		source, rows, body string
		warns              bool
	}{
		{"", "items[*]", `[{"id": 1, "lines": [{"n": 1}]}]`, true},
		{"", "items", `[{"id": 1, "lines": []}]`, true},
		{"", "@..items[*]", `[{"id": 1, "lines": [{"n": 1}]}]`, true},
		{"", "a[*].b[*]", `[{"id": 1, "a": [{"c": []}]}]`, true},
		{"", "a[*].b[*]", `[{"id": 1, "a": []}]`, false},
		{"", "items[*]", `[{"id": 1}, {"id": 2, "items": []}]`, false},
		{"", "items[*]", `[{"id": 1, "items": null}]`, false},
		{"", "items", `[{"id": 1, "items": null}]`, false},
		{"", "items[?@.n == 2]", `[{"id": 1, "items": [{"n": 1}]}]`, false},
		{"", "items[*]", `[{"id": 1, "gone": true}]`, false},
		{"", "items[*]", `[]`, false},
		{`format = "ndjson"`, "items[*]", `{"id": 1, "lines": []}`, true},
		{asXML, "items/item", `<r><o id="1"><lines><line/></lines></o></r>`, true},
		{asXML, "items/item", `<r><o id="1"><items><line/></items></o></r>`, true},
		{asXML, "items/item", `<r><o id="1"><items/></o></r>`, false},
	} {
		for _, stream := range []string{"", "\nstream = true"} {
			f := setUp(t, c.source+stream, `
table "orders" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  delete_when { path = "gone" }
  column "id" {}
}
table "items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "`+c.rows+`"
  column "n" {}
}`).load(c.body)
			warning := f.extractor.Seen()[1].RowsWarning(f.source.Tables[1])
			if strings.Contains(warning, c.rows) != c.warns {
				t.Errorf("%s in %s%s: warning %q", c.rows, c.body, stream, warning)
			}
		}
	}
}

func TestAFlagThatIsOffDeletesNothing(t *testing.T) {
	table := func(equals string) string {
		return `
table "t" {
  source = source.s
  mode   = "merge"
  key    = ["id"]
  delete_when {
    path = "gone"
    ` + equals + `
  }
  column "id" {}
}`
	}
	for source, body := range map[string]string{
		"":    `[{"id": 1, "gone": false}, {"id": 2, "gone": 0}, {"id": 3, "gone": 0.0}, {"id": 4, "gone": true}, {"id": 5, "gone": "2026-01-01"}]`,
		asCSV: "id,gone\n1,No\n2,0\n3,\n4,1\n5,0.5\n",
		asXML: `<r><o id="1"><gone>false</gone></o><o id="2"><gone> 0 </gone></o><o id="3"><gone/></o><o id="4"><gone>true</gone></o><o id="5"><gone>10</gone></o></r>`,
	} {
		setUp(t, source, table("")).load(body).want("t", "#1|1", "#2|2", "#3|3", "#4 delete|4", "#5 delete|5")
	}
	setUp(t, "", table("equals = false")).load(`[{"id": 1, "gone": false}, {"id": 2, "gone": true}]`).want("t", "#1 delete|1", "#2|2")
}

func TestBlankRecords(t *testing.T) {
	f := setUp(t, `format = "ndjson"`, `
table "t" {
  source = source.s
  column "id" {}
}`).load("{\"id\": 1, \"error\": \"its own\"}\n{}\nnull\n{\"error\": \"timeout\"}\n")
	f.want("t", "#1|1", "#2|NULL", "#3|NULL")
	if count, complaint := f.extractor.Blanks(); count != 3 || complaint != `"error": "timeout"` {
		t.Errorf("%d blanks, with the complaint %q", count, complaint)
	}
}

func TestListsThatAreNullOrMissing(t *testing.T) {
	f := setUp(t, "", family("")).load(`[{"id": 1, "items": null}, {"id": 2, "items": []}, {"id": 3}]`)
	if nulls := f.extractor.Seen()[1].NullLists; nulls != 1 {
		t.Errorf("%d null lists", nulls)
	}
	f = setUp(t, "", "table \"t\" {\nsource = source.s\nrows = \"$.data[*]\"\ncolumn \"id\" {}\n}")
	for body, want := range map[string]bool{`{"message": "quota"}`: false, `{"data": []}`: true, `{"data": null}`: true} {
		if got := f.load(body).extractor.Seen()[0].HasRowsPath; got != want {
			t.Errorf("%s: HasRowsPath is %v", body, got)
		}
	}
}

func TestRowKeyDeclaresAnObjectKeyed(t *testing.T) {
	for source, rows := range map[string]string{`records = "$.d[*]"`: "", "": `rows = "d[*]"`} {
		setUp(t, source, `
table "t" {
  source = source.s
  `+rows+`
  column "key" { value = row.key }
  column "name" {}
}`).load(`{"d": {"theme": "dark", "name": "Shop", "owner": {"name": "Ann"}}}`).want("t", "#1|theme|NULL", "#2|name|NULL", "#3|owner|Ann")
	}
}

// After a record with every column, the later ones are noted in a shorter way.
func TestWhatFollowsAFullRecordIsStillNoted(t *testing.T) {
	f := setUp(t, `format = "ndjson"`, `
table "t" {
  source = source.s
  column "id" {}
  column "name" {}
}`)
	const full = `{"id": 1, "name": "a"}` + "\n"
	for _, c := range []struct{ body, want string }{
		{full + `{"name": "b"}` + "\n" + `{"other": 3}` + "\n" + full, "2 paths, 1 blanks"},
		{`{"id": 1}` + "\n" + `{"id": 2}`, "1 paths, 0 blanks"},
		{`{"id": 1}` + "\n" + `{"id": 2}` + "\n" + full, "2 paths, 0 blanks"},
	} {
		blanks, _ := f.load(c.body).extractor.Blanks()
		if got := fmt.Sprintf("%d paths, %d blanks", len(f.extractor.Seen()[0].Matched), blanks); got != c.want {
			t.Errorf("%s: %s, want %s", c.body, got, c.want)
		}
	}
}
