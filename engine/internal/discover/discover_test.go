package discover

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func draft(f format.Name, records ...string) []*config.DraftTable {
	read := NewReading(f, 1)
	for _, record := range records {
		read.root.add(read.notation.Parse(record), read.notation.Untyped, 0)
	}
	tables, _ := read.draftTables(setting{name: "orders"})
	return tables
}

func TestTypesAreCautious(t *testing.T) {
	for _, c := range []struct {
		format       format.Name
		name, values string
		want         string
	}{
		{format.JSON, "n", `1, null, -2`, "BIGINT"},
		{format.JSON, "n", `"00123", "456"`, "NVARCHAR(255)"},
		{format.JSON, "n", `1, "a"`, "NVARCHAR(255)"},
		{format.JSON, "n", `1, {"a": 1}`, "NVARCHAR(MAX)"},
		{format.JSON, "n", `null`, "NVARCHAR(MAX)"},
		{format.JSON, "n", `1, 2.125`, "DECIMAL(18,5)"},
		{format.JSON, "n", `0.30000000000000004`, "DECIMAL(38,19)"},
		{format.JSON, "n", `18446744073709551616`, "DECIMAL(38,0)"},
		{format.JSON, "n", `1, 1e-7`, "FLOAT"},
		{format.JSON, "n", `"` + strings.Repeat("😀", 100) + `"`, "NVARCHAR(1000)"},
		{format.JSON, "n", `"2026-12-24", ""`, "DATE"},
		{format.JSON, "n", `"2026-12-24", "2026-12-24T10:00:00Z"`, "DATETIME2"},
		{format.JSON, "n", `"2026-12-24T10:00:00+02:00"`, "DATETIMEOFFSET"},
		{format.JSON, "n", `"24 OCT 2026"`, "DATE"},
		{format.JSON, "n", `"2026-12-24", "never"`, "NVARCHAR(255)"},
		{format.JSON, "n", `"6f9619ff-8b86-d011-b42d-00c04fc964ff"`, "UNIQUEIDENTIFIER"},
		{format.JSON, "n", `{"2026-01-01": 1, "2026-01-02": 2}`, "NVARCHAR(MAX)"},
		{format.JSON, "unitPrice", `10`, "DECIMAL(18,4)"},
		{format.JSON, "price", `"19.99"`, "DECIMAL(18,4)"},
		{format.JSON, "price_id", `10`, "BIGINT"},
		{format.JSON, "version", `"1.10"`, "NVARCHAR(255)"},
		{format.JSON, "description", `"short"`, "NVARCHAR(MAX)"},
		{format.JSON, "created", `1798106400`, "DATETIME2 unix"},
		{format.JSON, "updatedAt", `1798106400000`, "DATETIME2 unix_ms"},
		{format.JSON, "views", `1798106400`, "BIGINT"},
		{format.CSV, "n", `"1", " 2 ", ""`, "BIGINT"},
		{format.CSV, "n", `"1", "02"`, "NVARCHAR(255)"},
		{format.CSV, "n", `"+4930"`, "NVARCHAR(255)"},
		{format.CSV, "n", `"12E45"`, "NVARCHAR(255)"},
		{format.CSV, "Postal Code", `"10115"`, "NVARCHAR(255)"},
		{format.CSV, "n", `"TRUE", "false"`, "BIT"},
		{format.CSV, "n", `"1.234", "1,5"`, "DECIMAL(18,4) ,"},
		{format.CSV, "n", `"1,234", "1.5"`, "DECIMAL(18,4) ."},
		{format.CSV, "n", `"1.234", "5"`, "NVARCHAR(255)"},
		{format.CSV, "n", `"03/04/2026", "12/24/2026"`, "DATE %m/%d/%Y"},
		{format.CSV, "n", `"03/04/2026"`, "NVARCHAR(255)"},
	} {
		var values []json.RawMessage
		if err := json.Unmarshal([]byte("["+c.values+"]"), &values); err != nil {
			t.Fatal(err)
		}
		var records []string
		for _, value := range values {
			records = append(records, fmt.Sprintf("{%q: %s}", c.name, value))
		}
		column := draft(c.format, records...)[0].Columns[0]
		if got := strings.TrimSpace(column.Type.String() + " " + column.Spelling.Format + column.Spelling.DecimalSeparator); got != c.want {
			t.Errorf("%s %s of %.60s: got %s, want %s", c.format, c.name, c.values, got, c.want)
		}
	}
}

func TestOnlyAnEvidentKeyMerges(t *testing.T) {
	for records, want := range map[string]string{
		`{"n":1,"id":1} {"n":2,"id":2}`:             "merge [id]",
		`{"OrderNo":"a"} {"OrderNo":"A"}`:           "merge [order_no]",
		`{"node":{"id":"a"}} {"node":{"id":"b"}}`:   "merge [node_id]",
		`{"id":1} {"id":1}`:                         "replace []",
		`{"id":"a"} {"id":"a\u0020"}`:               "replace []",
		`{"id":1} {"id":null}`:                      "replace []",
		`{"id":1} {"n":2}`:                          "replace []",
		`{"customer_id":1} {"customer_id":2}`:       "replace []",
		`{"shop":{"id":1}} {"shop":{"id":2}}`:       "replace []",
		`{"lines":[{"n":1}]}`:                       "replace [response_number row_index]",
		`{"id":"` + strings.Repeat("k", 440) + `"}`: "replace []",
	} {
		table := draft(format.JSON, strings.Fields(records)...)[0]
		if got := fmt.Sprint(table.Mode, " ", table.Key); got != want {
			t.Errorf("%.60s: got %s, want %s", records, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	names := columnNamer()
	var got []string
	for _, name := range []string{"userIDs", "XMLReader", "user-ids", "2nd", "", "Größe", "grosse", "xmin", "名前", strings.Repeat("é", 40)} {
		got = append(got, names.take(name))
	}
	want := []string{"user_ids", "xml_reader", "user_ids_2", "column_2nd", "column", "größe", "grosse_2", "xmin_2", "名前", strings.Repeat("é", 31)}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRecordLists(t *testing.T) {
	for document, want := range map[string]string{
		`[{"id":1}]`: "",
		`{"errors":[{"a":1},{"a":2}],"data":[{"id":1}]}`:                          "$.data[*]",
		`{"id":"request-1","results":[{"a":1}]}`:                                  "$.results[*]",
		`{"d":{"results":[{"a":1}]}}`:                                             "$.d.results[*]",
		`{"users":[{"id":1},{"id":2}],"orders":[{"id":3}]}`:                       "$.orders[*]",
		`{"id":1,"total":5,"items":[{"a":1}],"lines":{"data":[{"a":1}]}}`:         "",
		`{"order":{"id":1,"items":[{"a":1}]}}`:                                    "$.order",
		`{"a-b":{"x":{"n":1},"y":{"n":2},"z":{"n":3}}}`:                           "$['a-b'].*",
		`{"data":[{"id":1},{"id":`:                                                "$.data[*]",
		`<r><x><row a="1"/><row><a>2`:                                             "/r/x/row",
		`<r><items><item><a>1</a><b><c/></b><b><c/></b></item></items></r>`:       "/r/items/item",
		`<s:E xmlns:s="u"><s:Body><x><row a="1"/><row a="2"/></x></s:Body></s:E>`: "/E/Body/x/row",
	} {
		f, err := sniff(document, "", "")
		if err != nil {
			t.Fatal(err)
		}
		if got := findLists(f.Notation(), f.Notation().Parse(document), "orders")[0].String(); got != want {
			t.Errorf("%s: got %q, want %q", document, got, want)
		}
	}
}

func TestSniff(t *testing.T) {
	for head, want := range map[string]format.Name{
		"{\n\"a\": 1}": format.JSON, "{\"a\":1}\n": format.JSON, "{\"a\":1}\r\n{\"a\":2}": format.NDJSON,
		"Report\n\na\tb\n1\t2\n": format.CSV, "Hello, world": format.Text, "<a/>": format.XML,
	} {
		if got, err := sniff(head, "export", "text/plain"); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", head, got, err, want)
		}
	}
}

func TestSecretsLeaveTheRequest(t *testing.T) {
	u, err := url.Parse("https://ann:p%40ss@shop.example/o?b=%2F&keyword=k&page_token=t&access_token=a+b&country_code=DE&a=1#top")
	if err != nil {
		t.Fatal(err)
	}
	r, err := newRequest(u, []providers.Param{{Name: "Stripe-Version", Value: "2026"}, {Name: "Cookie", Value: "c=1"}}, "", "shop", nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := r.url.String(), "https://shop.example/o?b=%2F&keyword=k&page_token=t&country_code=DE&a=1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := []string{"p@ss", "c=1", "a+b"}; !slices.Equal(r.secrets, want) {
		t.Errorf("got the secrets %q, want %q", r.secrets, want)
	}
	r.draft.URL = r.url.String()
	written := string((&config.Draft{Label: "shop", Source: &r.draft}).HCL())
	for _, want := range []string{`env("SHOP_USERNAME")`, `env("SHOP_PASSWORD")`, `env("SHOP_COOKIE")`, `env("SHOP_ACCESS_TOKEN")`, `"2026"`} {
		if !strings.Contains(written, want) {
			t.Errorf("%s is not in\n%s", want, written)
		}
	}
}

func TestFirstGuessAtPaging(t *testing.T) {
	for body, want := range map[string]string{
		`{"_links":{"self":{"href":"/a"},"next":{"href":"/b"}},"data":[{}]}`:               "the next link in $._links.next.href",
		`{"links":[{"rel":"next","href":"/b"}],"data":[{}]}`:                               "the next link in $.links[?@.rel=='next'].href",
		`{"done":false,"nextRecordsUrl":"/b","records":[{}]}`:                              "the next link in $.nextRecordsUrl",
		`{"d":{"__next":"https://a/b","results":[{}]}}`:                                    "the next link in $.d.__next",
		`{"nextPageToken":"t","files":[{}]}`:                                               "$.nextPageToken sent back as pageToken",
		`{"paging":{"next":{"after":"7"}},"results":[{}]}`:                                 "$.paging.next.after sent back as after",
		`{"offset":"itr1/rec2","records":[{}]}`:                                            "$.offset sent back as offset",
		`{"pageInfo":{"hasNextPage":true,"startCursor":"a","endCursor":"b"},"nodes":[{}]}`: "$.pageInfo.endCursor sent back as cursor",
		`{"next_page":2,"data":[{}]}`:                                                      "$.next_page sent back as page",
		`{"skip":0,"limit":1,"total":9,"products":[{}]}`:                                   "the offset in the parameter skip",
		`{"page":1,"total_pages":2,"data":[{}]}`:                                           "the page number in the parameter page",
		`{"total":9,"data":[{}]}`:                                                          "the offset in the parameter offset",
		`{"access_token":"t","count":1,"data":[{}]}`:                                       "",
	} {
		first := &firstPage{url: &url.URL{}, text: body, list: findLists(format.JSON.Notation(), tree.JSON(body), "")[0]}
		guesses := guessPaging(first).hinted
		got := ""
		if len(guesses) > 0 {
			got = guesses[0].String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}
