package format_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/decant/decant/internal/propertytest"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

func TestMain(m *testing.M) { propertytest.Main(m, 500) }

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func some(t *rapid.T, most int, separator string, part func() string) string {
	parts := make([]string, rapid.IntRange(0, most).Draw(t, "count"))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func randomJSON(t *rapid.T, depth int) string {
	switch kind := oneOf(t, "{", "{", "[", "[", ""); {
	case depth > 0 && kind == "{":
		return "{" + some(t, 4, ", ", func() string { return oneOf(t, `"a":`, `"b" : `, `"\u0061":`) + randomJSON(t, depth-1) }) + "}"
	case depth > 0 && kind == "[":
		return "[" + some(t, 3, ",", func() string { return randomJSON(t, depth-1) }) + " ]"
	}
	return oneOf(t, "1", "2.50", "null", "true", `"é]\"}"`, `"`+strings.Repeat("long ", 15)+`"`)
}

func randomJSONPath(t *rapid.T, starts ...string) string {
	return oneOf(t, starts...) + some(t, 3, "", func() string { return oneOf(t, ".a", ".a", ".b", "[*]", "[*]", "[0]", "[-1]", "[1:]", "[?@.a]", "..b") })
}

func randomXML(t *rapid.T, depth int) string {
	name, content := oneOf(t, "a", "b", "c"), oneOf(t, "", "1", "2", "é&amp;")
	if depth > 0 {
		content += some(t, 3, "", func() string { return randomXML(t, depth-1) })
	}
	return "<" + name + oneOf(t, "", ` k="1"`, ` k="2"`) + ">" + content + "</" + name + ">"
}

func randomXPath(t *rapid.T, starts ...string) string {
	return oneOf(t, starts...) + some(t, 2, "", func() string { return oneOf(t, "/a", "/b", "/c", "/*", "//b", "/a[@k=1]") })
}

// A stream gives what the whole document gives, or says that it cannot.
func TestStreamEqualsWhole(t *testing.T) {
	cases := map[format.Name]func(*rapid.T) (query, string){
		format.JSON: func(t *rapid.T) (query, string) {
			return query{
				records: randomJSONPath(t, "$"), lookups: columns(randomJSONPath(t, "$.a", "$.b", "$[*]", "$[-1]")),
				columns:    columns("@", randomJSONPath(t, "@", "$.b", "../a", "../b")),
				conditions: columns(oneOf(t, "$.a", "$.*") + some(t, 3, "", func() string { return oneOf(t, ".a", ".b", ".*", "[-1]") }) + oneOf(t, "", " is true", " is 1 null")),
			}, randomJSON(t, 4)
		},
		format.NDJSON: func(t *rapid.T) (query, string) {
			return query{records: randomJSONPath(t, "$"), lookups: columns(randomJSONPath(t, "$.a", "$[-1]")), columns: columns(randomJSONPath(t, "@", "$"))},
				some(t, 4, oneOf(t, "\n", "\r\n\n"), func() string { return randomJSON(t, 3) })
		},
		format.XML: func(t *rapid.T) (query, string) {
			return query{
				records: randomXPath(t, "/r/a", "/r/*", "//a", "/r"), lookups: columns(randomXPath(t, "/r/c", "//c", "/r/b") + oneOf(t, "/@k", "[@k=2]/@k")),
				conditions: columns(randomXPath(t, "/r/c", "//c", "/r/b") + "/@k is 2"),
				columns:    columns("@", randomXPath(t, ".", "../b", "/r/b", "../../c")+oneOf(t, "", "/@k"), oneOf(t, "../@k", "../../@k", "*/@k")),
			}, "<r>" + some(t, 4, "\n", func() string { return randomXML(t, 2) }) + "</r>"
		},
		format.CSV: func(t *rapid.T) (query, string) {
			field := func() string { return oneOf(t, "", "é", `"x;""y"""`, "\"two\nlines\"") }
			return query{columns: columns("b", "@"), lookups: columns("a"), conditions: columns("a is é")},
				"a;b\n" + some(t, 12, oneOf(t, "\n", "\r\n"), func() string { return field() + ";" + field() })
		},
	}
	for name, draw := range cases {
		t.Run(string(name), rapid.MakeCheck(func(t *rapid.T) {
			q, body := draw(t)
			q.Format, q.RecordsOptional = name, rapid.Bool().Draw(t, "optional")
			want, wantErr := q.read(t, body)
			got, err := q.streamed().readInput(t, format.Input{Body: iotest.OneByteReader(strings.NewReader(body))})
			if err != nil && strings.Contains(err.Error(), "stream") {
				return
			}
			// A null that comes after the records is missing to a stream. Both are stored as NULL.
			stored := strings.NewReplacer("|null", "|-").Replace
			if (err != nil) != (wantErr != nil) || err == nil && stored(got) != stored(want) {
				t.Fatalf("records %s, columns %q, lookups %q, conditions %q in\n%s\nstreamed: %v\n%s\nwhole: %v\n%s", q.records, q.columns, q.lookups, q.conditions, body, err, got, wantErr, want)
			}
		}))
	}
}

func TestStreamsHoldLittle(t *testing.T) {
	const records, mostBytes = 20_000, 1 << 20
	filler := strings.Repeat("x", 200)
	for name, c := range map[format.Name]struct {
		query             query
		start, group, end string
	}{
		format.JSON:   {query{records: "g[*].i[*]", columns: columns("a", "../n"), lookups: columns("next")}, `{"g":[`, `{"n":1,"i":[{"a":"` + filler + `"}]},`, `{}],"next":"more"}`},
		format.NDJSON: {query{columns: columns("a"), lookups: columns("next")}, "", `{"a":"` + filler + "\"}\n", `{"next":"more"}`},
		format.XML:    {query{records: "/r/g/i", columns: columns("a", "../n"), lookups: columns("/r/next")}, "<r>", "<g><n>1</n><i><a>" + filler + "</a></i></g> <other>1</other><g><n>2</n></g>\n", "<next>more</next></r>"},
		format.CSV:    {query{columns: columns("a"), lookups: columns("next")}, "a,next\n", filler + ",more\n", ""},
	} {
		c.query.Format = name
		rows, before, next := 0, heap(), ""
		err := c.query.streamed().each(t, format.Input{Body: repeated(c.start, c.group, records, c.end)}, func(*format.Row) {
			if rows++; rows == records {
				if grown := heap() - before; grown > mostBytes {
					t.Errorf("%s holds %d bytes at its last record", name, grown)
				}
			}
		}, func(_ *format.Path, found schema.Raw) { next = found.Text })
		if err != nil || rows < records || next != "more" {
			t.Errorf("%s: %d rows, next %q, error %v", name, rows, next, err)
		}
	}
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestRowsArriveBeforeTheBodyEnds(t *testing.T) {
	for name, body := range map[format.Name]string{
		format.JSON: "[" + strings.Repeat(`{"a": 1},`, 9), format.NDJSON: strings.Repeat("{\"a\": 1}\n", 9),
		format.XML: "<r>" + strings.Repeat("<i><a>1</a></i>", 9), format.CSV: "a,b\n" + strings.Repeat("1,2\n", 9),
	} {
		q, rows, rowsAtPause := query{Options: format.Options{Format: name, Stream: true}, columns: columns("a")}, 0, 0
		if name == format.XML {
			q.records = "/r/i"
		}
		pause := readerFunc(func([]byte) (int, error) { rowsAtPause = max(rowsAtPause, rows); return 0, io.ErrNoProgress })
		_ = q.each(t, format.Input{Body: io.MultiReader(strings.NewReader(body), pause)}, func(*format.Row) { rows++ }, nil)
		if rowsAtPause != 9 {
			t.Errorf("%s waited for more of the body with %d of 9 rows handed over", name, rowsAtPause)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// A source retries a stream for its own errors, never for those of whoever took its rows.
func TestStreamKeepsOnlyItsOwnErrors(t *testing.T) {
	o, selector, _ := query{}.streamed().compile(t)
	refused := fmt.Errorf("database: %w", io.ErrUnexpectedEOF)
	for body, isCut := range map[string]bool{"[1]": false, "[": true} {
		doc := openOne(t, strings.NewReader(body), o)
		err := doc.Select(selector, func(*format.Row) error { return refused }, nil)
		if _, again := doc.Count(); !errors.Is(err, io.ErrUnexpectedEOF) || again == nil || errors.Is(err, again) != isCut {
			t.Errorf("%s: Select gave %v, then Count %v", body, err, again)
		}
	}
}
