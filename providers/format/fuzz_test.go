package format_test

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format"
)

// Where decant's XPath departs from the standard on purpose, or the library does by mistake.
var unlikeXPath = regexp.MustCompile(`\[\*\]|[$:(|]|^\s*@\s*$`)

// A path that is followed step by step must find what the library finds for the whole.
func FuzzXPathAgainstLibrary(f *testing.F) {
	const body = `<r k="1"><a k="2"><b k="3"/><a k="4"><b k="5">x</b></a></a><b k="6">x</b><a k="7"/></r>`
	for _, seed := range []string{"/r/a", "r/*/b", "//a//b", "/r/a[2]", "r/a[b/@k = '3']/./a/..", "//*[. = 'x']", "/r/a[@k='/']", "r/a/../b", "///", "a[", "count(r)"} {
		f.Add(seed)
	}
	reference, err := xmlquery.Parse(strings.NewReader(body))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q := query{Options: format.Options{Format: format.XML}, rows: "$", columns: columns("+" + text + "/@k")}
		if _, err := q.ParsePath(text + "/@k"); err != nil || text == "" || text[0] == '=' {
			return
		}
		got, err := q.read(t, body)
		compiled, compileErr := xpath.Compile(text + "/@k")
		if err != nil || compileErr != nil || unlikeXPath.MatchString(text) {
			return
		}
		found, isNodes := compiled.Evaluate(xmlquery.CreateXPathNavigator(reference)).(*xpath.NodeIterator)
		if !isNodes {
			return
		}
		var want []string
		for found.MoveNext() {
			want = append(want, `"`+found.Current().Value()+`"`)
		}
		slices.Sort(want)
		if want := "[" + strings.Join(slices.Compact(want), ",") + "]"; got != want {
			t.Fatalf("%s: got %s, want %s", text, got, want)
		}
	})
}

// Whatever the standard library writes is read back, with nothing said about its layout.
func FuzzCSVRoundTrip(f *testing.F) {
	f.Add("Orders; all", "a,b;c", "say \"hi\"\nagain", uint8(1))
	f.Add("", "é", "", uint8(2))
	f.Fuzz(func(t *testing.T, title, first, second string, choice uint8) {
		all := title + " " + first + " " + second
		if !utf8.ValidString(all) || strings.ContainsAny(all, "\r\x00") || strings.TrimSpace(first) == "" || strings.ContainsAny(title, "\n=<{\uFEFF\x03") || strings.Contains(strings.ToLower(title), "second") {
			return
		}
		var body strings.Builder
		w := csv.NewWriter(&body)
		w.Comma = []rune(",;\t|")[choice%4]
		if err := w.WriteAll([][]string{{title}, {"First", "Second"}, {first, second}}); err != nil {
			t.Fatal(err)
		}
		example{query: query{columns: columns("second", "first")}, body: body.String(), want: second + "|" + first}.run(t, format.CSV)
	})
}
