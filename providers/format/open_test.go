package format_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/decant/decant/providers/format"
)

func gzipped(t *testing.T, body io.Reader) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := io.Copy(w, body); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func zipped(t *testing.T, namesAndContents ...string) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for pair := range slices.Chunk(namesAndContents, 2) {
		w, err := archive.Create(pair[0])
		if err == nil {
			_, err = io.WriteString(w, pair[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestArchives(t *testing.T) {
	archive := zipped(t, "in/b.json", "[2]", "in/", "", "__MACOSX/in/._a.json", "junk", "in/a.json", "[1]", "readme.txt", "hello")
	for _, c := range []struct {
		name, file  string
		options     format.Options
		body        []byte
		want, fails string
	}{
		{name: "gzip by extension", file: "a.JSON.GZ", body: gzipped(t, strings.NewReader("[1,2]")), want: "1\n2"},
		{name: "gzip by setting", options: format.Options{Compression: "gzip"}, body: gzipped(t, strings.NewReader("[1]")), want: "1"},
		{name: "gzip unannounced", body: gzipped(t, strings.NewReader("[1]")), fails: `compression = "gzip"`},
		{name: "not gzip", file: "a.gz", body: []byte(`["a long enough text"]`), fails: "not gzip"},
		{name: "entries by name", file: "a.zip", options: format.Options{Entries: "*.json"}, body: archive, want: "1\n2"},
		{name: "entries by path", file: "a.zip", options: format.Options{Entries: "**/b.*"}, body: archive, want: "2"},
		{name: "every entry", file: "a.zip", body: archive, fails: "It begins: hello"},
		{name: "no entry", file: "a.zip", options: format.Options{Entries: "*.csv"}, body: archive, fails: `"in/b.json"`},
		{name: "not zip", file: "a.zip", body: []byte("[1]"), fails: "not a zip"},
		{name: "zip unannounced", body: archive, fails: "`compression"},
	} {
		path := filepath.Join(t.TempDir(), "body")
		if err := os.WriteFile(path, c.body, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		q := query{Options: c.options, columns: columns("@")}
		for i, body := range []io.Reader{bytes.NewReader(c.body), bytes.NewReader(c.body), file} {
			q.Stream = i > 0
			got, err := q.readInput(t, format.Input{Body: body, Name: c.file})
			if c.fails == "" && (err != nil || got != c.want) || c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)) {
				t.Errorf("%s, reading %d: got %q, %v", c.name, i, got, err)
			}
		}
		file.Close()
	}
}

// Wherever a body is cut, that is an error which a source can retry.
func TestCutInput(t *testing.T) {
	const array = `{"data": [{"a": "é\u00e9", "b": -1.5e3}, true, null], "next": 12}`
	json := query{records: "data[*]", columns: columns("a")}
	for _, c := range []struct {
		file, body string
		query      query
	}{
		{"a.json", array, json},
		{"a.json.gz", string(gzipped(t, strings.NewReader(array))), json},
		{"a.zip", string(zipped(t, "a.json", array)), json},
		{"a.ndjson", `{"a": [1, "é"]}`, query{Options: format.Options{Format: format.NDJSON}}},
		{"a.xml", `<?xml version="1.0"?><r><!-- c --><i a="1">é&amp;<![CDATA[x]]></i></r>`, query{Options: format.Options{Format: format.XML}, records: "//i"}},
	} {
		for length := 1; length < len(c.body); length++ {
			for _, q := range []query{c.query, c.query.streamed()} {
				if _, err := q.readInput(t, format.Input{Body: strings.NewReader(c.body[:length]), Name: c.file}); !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("%s cut after %d bytes, stream=%v: %v", c.file, length, q.Stream, err)
				}
			}
		}
	}
}

func TestErrorsOfTheBodyAreWrapped(t *testing.T) {
	broken := errors.New("connection reset")
	for name, body := range map[format.Name]string{
		format.JSON: `[{"a": 1}, {"a": 2}, {"a"`, format.NDJSON: "{\"a\": 1}\n{\"a\": 2}\n", format.XML: "<r><a>1</a><a>2</a><a", format.CSV: "a,b\n1,2\n3,\"four and more", format.Text: "a",
	} {
		for length := range len(body) + 1 {
			for _, stream := range []bool{false, true} {
				in := format.Input{Body: io.MultiReader(strings.NewReader(body[:length]), iotest.ErrReader(broken))}
				if _, err := (query{Options: format.Options{Format: name, Stream: stream}}).readInput(t, in); !errors.Is(err, broken) {
					t.Errorf("%s broken after %d bytes, stream=%v: %v", name, length, stream, err)
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	const endless = 1 << 30
	in := func(name format.Name, stream bool) format.Options {
		return format.Options{Format: name, Stream: stream}
	}
	deep := func(open, closer string, levels int) io.Reader {
		return strings.NewReader(strings.Repeat(open, levels) + strings.Repeat(closer, levels))
	}
	for _, c := range []struct {
		name  string
		query query
		body  io.Reader
		fails string
	}{
		{"size", query{Options: format.Options{MaxSize: 1 << 20}}, repeated("[", "1,", endless, "1]"), "limit of 1.0 MiB; set `stream = true`"},
		{"size of a buffer", query{Options: format.Options{MaxSize: 2}}, bytes.NewBufferString("[1]"), "`stream"},
		{"size unpacked", query{Options: format.Options{MaxSize: 1 << 20, Compression: "gzip"}}, bytes.NewReader(gzipped(t, repeated("[", "1,", 1<<20, "1]"))), "`stream"},
		{"size of all entries", query{Options: format.Options{MaxSize: 1000, Compression: "zip"}}, bytes.NewReader(zipped(t, "a", "1"+strings.Repeat(" ", 600), "b", "2"+strings.Repeat(" ", 600))), "`stream"},
		{"size of streamed text", query{Options: format.Options{Format: format.Text, Stream: true, MaxSize: 2}}, strings.NewReader("abc"), "raise `max_response_size`"},
		{"JSON record", query{Options: in(format.JSON, true)}, repeated(`["`, "x", endless, `"]`), "64 MiB"},
		{"NDJSON record", query{Options: in(format.NDJSON, true)}, repeated(`"`, "x", endless, `"`), "64 MiB"},
		{"CSV record", query{Options: in(format.CSV, true), columns: columns("a")}, repeated("a\n\"", strings.Repeat("x", 999)+"\n", endless/1000, ""), "64 MiB"},
		{"CSV fields", query{Options: in(format.CSV, true), columns: columns("a")}, repeated("a,b\n1", ",", endless, ""), "100,000 fields"},
		{"CSV footer", query{Options: format.Options{Format: format.CSV, Stream: true, SkipFooter: new(1)}, columns: columns("a")},
			repeated("a,b\n1,2\n", strings.Repeat(",", 99)+"\n", 1<<20, "End"), "64 MiB"},
		{"CSV commas in quotes", query{Options: in(format.CSV, true), columns: columns("a")}, repeated(`a,b`+"\n"+`1,"`, ",", 200_000, `"`), ""},
		{"XML record", query{Options: in(format.XML, true)}, repeated("<a>", "<b/>", endless, "</a>"), "64 MiB"},
		{"large XML record", query{Options: in(format.XML, true), records: "/r/a"}, repeated("<r><a>", "x", 2<<20, "</a><a/></r>"), ""},
		{"JSON at the depth", query{}, deep("[", "]", 256), ""},
		{"JSON streamed at the depth", query{Options: in(format.JSON, true)}, deep("[", "]", 256), ""},
		{"JSON depth", query{}, deep("[", "]", 257), "256 levels"},
		{"JSON streamed depth", query{Options: in(format.JSON, true)}, deep("[", "]", 257), "256 levels"},
		{"JSON streamed far too deep", query{Options: in(format.JSON, true)}, deep("[", "]", 100_000), "256 levels"},
		{"JSON skipped depth", query{Options: in(format.JSON, true), records: "a[*]"}, deep(`{"b":`, "}", 257), "256 levels"},
		{"XML depth", query{Options: in(format.XML, false)}, deep("<a>", "</a>", 257), "256 levels"},
		{"rows", query{columns: columns("a[*]")}, repeated(`{"a":[`, "1,", 1_000_000, "1]}"), "1,000,000 rows"},
		{"rows multiplied", query{rows: "a[*]", columns: columns("../a[*]")}, repeated(`{"a":[`, "1,", 1000, "1]}"), "1,000,000 rows"},
	} {
		err := c.query.each(t, format.Input{Body: c.body}, func(*format.Row) {}, nil)
		if (err == nil) != (c.fails == "") || err != nil && !strings.Contains(err.Error(), c.fails) {
			t.Errorf("%s: %v; want an error with %q", c.name, err, c.fails)
		}
	}
}

func TestQuotedBodyIsMaskedBeforeItIsCut(t *testing.T) {
	secret := "hunter2" + strings.Repeat("0123456789", 100)
	scrub := func(text string) string { return strings.ReplaceAll(text, secret, "(sensitive)") }
	for _, body := range []string{"<html>\x1b" + secret, `{"error": "` + secret + `"}`, `{x` + secret} {
		for _, stream := range []bool{false, true} {
			q := query{Options: format.Options{Stream: stream}, records: "data[*]"}
			_, err := q.readInput(t, format.Input{Body: iotest.OneByteReader(strings.NewReader(body)), Scrub: scrub})
			if err == nil || strings.ContainsAny(err.Error(), "\x1b") || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "(sensitive)") {
				t.Errorf("stream=%v: %v", stream, err)
			}
		}
	}
}

func TestResponseCharset(t *testing.T) {
	got, err := query{columns: columns("@")}.readInput(t, format.Input{Body: strings.NewReader("[\"\xe9\"]"), ContentType: "application/json; charset=ISO-8859-1"})
	if err != nil || got != "é" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestHead(t *testing.T) {
	q := query{Options: format.Options{Format: format.Text, Head: 4, MaxSize: 100}, columns: columns("@")}
	if got, err := q.readInput(t, format.Input{Body: repeated("a", "é", 1<<28, "")}); err != nil || got != "aé" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCheck(t *testing.T) {
	for advice, q := range map[string]query{
		"unknown encoding":   {Options: format.Options{Encoding: "utf-9"}},
		"not a valid glob":   {Options: format.Options{Entries: "[a"}},
		"no meaning":         {Options: format.Options{Format: format.CSV}, records: "a"},
		"cannot be streamed": {Options: format.Options{Stream: true}, records: "a[-1].b[*]"},
		"$.a[-2].id: ":       {Options: format.Options{Stream: true}, records: "a[*]", lookups: columns("$.a[-2].id")},
	} {
		if _, _, err := q.compile(t); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v; want an error with %q", err, advice)
		}
	}
}

func TestCountAndDigest(t *testing.T) {
	for _, stream := range []bool{false, true} {
		q := query{Options: format.Options{Stream: stream}, records: "data[*]", lookups: columns("ok")}
		o, _, _ := q.compile(t)
		digests := map[uint64]bool{}
		for body, want := range map[string]int{`{"data":[1,23],"ok":1}`: 2, `{"data":[1,23],"ok":2}`: 2, `{"data":[12,3],"ok":1}`: 2, `{"ok":false}`: -1} {
			doc := openOne(t, strings.NewReader(body), o)
			if found, err := doc.Lookup(o.Lookups[0]); err != nil || found.IsEmpty() {
				t.Errorf("%s: ok = %v, %v", body, found, err)
			}
			if count, err := doc.Count(); (err != nil) != (want < 0) || count != max(want, 0) {
				t.Errorf("%s: count %d, %v", body, count, err)
			}
			digests[doc.Digest()] = true
		}
		if len(digests) != 3 {
			t.Errorf("stream=%v: %d digests for 3 different lists", stream, len(digests))
		}
	}
}

// A source inspects a whole document while its rows are extracted on another goroutine.
func TestWholeDocumentsAreShared(t *testing.T) {
	for body, q := range map[string]query{
		`[{"a":1},{"a":2}]`:       {columns: columns("a"), lookups: columns("$[0].a")},
		"<r><a>1</a><a>2</a></r>": {Options: format.Options{Format: format.XML}, records: "//a", columns: columns("concat(., ../a)"), lookups: columns("//a")},
		"a,b\n1,x\n2,y\n":         {Options: format.Options{Format: format.CSV}, columns: columns("a"), lookups: columns("a")},
	} {
		o, selector, _ := q.compile(t)
		doc := openOne(t, strings.NewReader(body), o)
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				rows := 0
				err := doc.Select(selector, func(*format.Row) error { rows++; return nil }, func(format.Record) error { return nil })
				count, _ := doc.Count()
				if first, _ := doc.Lookup(o.Lookups[0]); err != nil || rows != 2 || count != 2 || first.Text != "1" || doc.Digest() == 0 {
					t.Errorf("%s: %d rows, count %d, first %q, error %v", body, rows, count, first.Text, err)
				}
			})
		}
		workers.Wait()
	}
}
