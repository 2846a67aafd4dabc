package config

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func textRaw(s string) schema.Raw   { return schema.Raw{Kind: schema.Text, Text: s} }
func numberRaw(s string) schema.Raw { return schema.Raw{Kind: schema.Number, Text: s} }

func withX(x schema.Raw) providers.Scope {
	return providers.Scope{Each: []providers.Field{{Name: "X", Value: x}, {Name: "n", Value: numberRaw("1.10")}}}
}

// action returns the request of a POST source with a control query.
func action(t testing.TB, arguments string, files ...string) providers.RequestTemplate {
	t.Helper()
	return mustLoad(t, `source "http" "s" {
  method = "POST"
  control { query = "SELECT 1" }
`+arguments+"\n}\n"+strings.Join(files, ""), Options{}).Sources[0].HTTP.Request
}

func TestURL(t *testing.T) {
	for _, c := range []struct {
		url, x, want string
		fromData     bool
	}{
		{url: `"https://h/${each.x}/o?q=${each.x}"`, x: "a/b c&d#é+", want: "https://h/a%2Fb%20c%26d%23%C3%A9%2B/o?q=a%2Fb%20c%26d%23%C3%A9%2B"},
		{url: `"https://h/${each.n}/${each.x}"`, x: "e\u0301", want: "https://h/1.10/e%CC%81"},
		{url: `"https://h/${upper(each.x)}"`, x: "a/b", want: "https://h/A%2FB"},
		{url: `"https://h/${each.x == "" ? "all/of" : each.x}"`, x: "a/b", want: "https://h/a%2Fb"},
		{url: `"https://h/${each.x == "" ? "all/of" : each.x}"`, x: "", want: "https://h/all/of"},
		{url: `each.x == "" ? "https://h" : "https://h/${each.x}"`, x: "a/b", want: "https://h/a%2Fb"},
		{url: `format("https://h/%s/%05.1f/%[1]v", each.x, each.n)`, x: "a/b", want: "https://h/a%2Fb/001.1/a%2Fb"},
		{url: `join("/", ["https://h", "v1", each.x])`, x: "a/b", want: "https://h/v1/a%2Fb"},
		{url: `"https://h/?%{for v in split(",", each.x)}id=${v}&%{endfor}"`, x: "a&,b", want: "https://h/?id=a%26&id=b&"},
		{url: `"https://h/${coalesce(each.x, "a/b")}"`, x: "", want: "https://h/a/b"},
		{url: `"https://h/${try(each.absent, each.x)}"`, x: "a/b", want: "https://h/a%2Fb"},
		{url: `"https://h/${urlencode(each.x)}"`, x: "a/b", want: "https://h/a%2Fb"},
		{url: `trimspace(" https://h/${each.x} ")`, x: "a/b", want: "https://h/a%2Fb"},
		{url: `"https://h${raw(each.x)}"`, x: "/a/b?c=%2B", want: "https://h/a/b?c=%2B"},
		{url: `"${{ eu = "https://eu.h" }[each.x]}/o"`, x: "eu", want: "https://eu.h/o"},
		{url: `"https://h/o?$filter=a eq '${each.x}'"`, x: "..", want: "https://h/o?$filter=a%20eq%20'..'"},
		{url: `replace(replace("https://h/{x}/{n}?q={x}", "{x}", each.x), "{n}", each.n)`, x: "a/b", want: "https://h/a%2Fb/1.10?q=a%2Fb"},
		{url: `replace("https://h/a b/${each.x}", " ", "/")`, x: "c d", want: "https://h/a/b/c%2Fd"},
		{url: `lower("https://H/${each.x}")`, x: "A/B", want: "https://h/a%2Fb"},
		{url: `"https://h/o/${raw(each.x)}"`, x: "", want: "https://h/o/"},
		{url: `each.x`, x: "https://o/a%2Fb?c=d", want: "https://o/a%2Fb?c=d", fromData: true},
		{url: `"${trimsuffix(each.x, "/")}/${each.n}"`, x: "https://o/", want: "https://o/1.10", fromData: true},
		{url: `"https://${each.x}.h/o"`, x: "acme", want: "https://acme.h/o", fromData: true},
		{url: `"http://${each.x}/o"`, x: "localhost:8080", want: "http://localhost:8080/o", fromData: true},
		{url: `"https://h${raw(each.x)}"`, x: ".other/a", want: "https://h.other/a", fromData: true},
	} {
		t.Run(c.url, func(t *testing.T) {
			got, err := action(t, "url = "+c.url)(withX(textRaw(c.x)))
			if err != nil || got.URL != c.want || got.HostFromData != c.fromData {
				t.Errorf("got %s, host from data %v, error %v; want %s, %v", got.URL, got.HostFromData, err, c.want, c.fromData)
			}
		})
	}
}

func TestRequestRefusesBadData(t *testing.T) {
	for _, c := range []struct {
		arguments string
		x         schema.Raw
		want      string
	}{
		{`url = "https://h/a/${each.x}/b"`, textRaw(".."), "another resource"},
		{`url = "https://h/a/${each.x}${each.x}?b"`, textRaw("."), "another resource"},
		{`url = "https://h/a/${urlencode(each.x)}"`, textRaw(".."), "another resource"},
		{`url = "https://h/orders/${each.x}"`, textRaw(""), "another resource"},
		{`url = "https://${each.x}.h/"`, textRaw("other/"), "part of the URL's host"},
		{`url = "https://h/${each.x}"`, schema.Raw{Kind: schema.Null}, "main.hcl line 4: each.x is null"},
		{`url = replace("https://h/${each.x}", "/a", "b")`, textRaw("a"), "cannot be percent-encoded"},
		{`url = each.x`, textRaw("file:///a"), "must begin with https://"},
		{`url = each.x`, schema.Raw{}, "must be text, and is null"},
		{`url = "https://h/${each.y}"`, textRaw("a"), "each.y is not in the control row, which has X and n"},
		{"url = \"https://h\"\nheaders = { A = each.x }", textRaw("a\r\nB: c"), "line break"},
		{"url = \"https://h\"\nheaders = { (each.x) = 1 }", textRaw("A: b"), "not a header name"},
		{"url = \"https://h\"\nbody { xml = \"<a>${each.x}</a>\" }", textRaw("\x01"), "control character"},
		{"url = \"https://h\"\nbody { json = each.x }", textRaw("{"), "not valid JSON"},
	} {
		_, err := action(t, c.arguments)(withX(c.x))
		wantContains(t, fmt.Sprint(err), c.want)
	}
}

func TestQueryHeadersAndJSONKeepOrderAndSpelling(t *testing.T) {
	got, err := action(t, `
url     = "https://h"
query   = merge({ z = each.x, since = null }, { a = [1.50, each.n], on = true })
headers = { "X-B" = "${each.x}\n", "X-A" = null }
body { json = { z = each.x, a = [each.n, -2.50, null, "<&>"], text = "${each.n}!", inner = jsonencode({ x = each.x }) } }`)(withX(numberRaw("9007199254740993")))
	want := providers.Request{
		Method: "POST", URL: "https://h", BodyKind: "json", ContentType: "application/json",
		Query:   []providers.Param{{Name: "z", Value: "9007199254740993"}, {Name: "a", Value: "1.50"}, {Name: "a", Value: "1.10"}, {Name: "on", Value: "true"}},
		Headers: []providers.Param{{Name: "X-B", Value: "9007199254740993"}},
		Body:    []byte(`{"z":9007199254740993,"a":[1.10,-2.50,null,"<&>"],"text":"1.10!","inner":"{\"x\":9007199254740993}"}`),
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

// Whatever a control row holds, the server must read back exactly that.
func TestDataSurvivesEveryPlace(t *testing.T) {
	fromJSON := func(r providers.Request) (string, error) {
		var body struct{ V string }
		err := json.Unmarshal(r.Body, &body)
		return body.V, err
	}
	fromXML := func(r providers.Request) (text string, err error) {
		err = xml.Unmarshal(r.Body, &text)
		return text, err
	}
	fromForm := func(r providers.Request) (string, error) {
		form, err := url.ParseQuery(string(r.Body))
		return form.Get("v"), err
	}
	for body, read := range map[string]func(providers.Request) (string, error){
		`json = { v = each.x }`:                                           fromJSON,
		`json = "{\"a\\\"\": 1, \"v\": \"${each.x}\"}"`:                   fromJSON,
		`json = "{\"v\": ${each.x}}"`:                                     fromJSON,
		`json = "{\"v\": ${jsonencode(each.x)}}"`:                         fromJSON,
		"text = \"{\\\"v\\\": ${each.x}}\"\ncontent_type = \"text/json\"": fromJSON,
		`xml = "<v>${each.x}</v>"`:                                        fromXML,
		`xml = "<v><![CDATA[${each.x}]]></v>"`:                            fromXML,
		`xml = trimspace(templatefile("body.xml", { v = each.x }))`:       fromXML,
		`xml = replace("<v>{{v}}</v>", "{{v}}", each.x)`:                  fromXML,
		`json = replace("{\"v\": \"V\"}", "V", each.x)`:                   fromJSON,
		`form = { v = each.x }`:                                           fromForm,
	} {
		request := action(t, "url = \"https://h/p${each.x}?v=${each.x}\"\nbody {\n"+body+"\n}", "-- body.xml --\n<v>${v}</v>\n")
		rapid.Check(t, func(t *rapid.T) {
			x := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{`"`, `\`, "<", "&", "]]>", "]", "/", "?", "#", "%", "+", " ", "\n", "=", "'", "e\u0301", "😀", "${"})).Draw(t, "x"), "")
			r, err := request(withX(textRaw(x)))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := read(r); err != nil || got != x {
				t.Fatalf("%s: sent %s, read %q, %v", body, r.Body, got, err)
			}
			if u, err := url.Parse(r.URL); err != nil || u.Path != "/p"+x || u.Query().Get("v") != x {
				t.Fatalf("sent %s, %v", r.URL, err)
			}
		})
	}
}

func TestDataMatchesLiterallyInAGlob(t *testing.T) {
	pattern := mustLoad(t, `source "file" "s" {
  path = "in/${each.x}/*.json"
  control { query = "SELECT 1" }
}`, Options{AllowNoTables: true}).Sources[0].Files.Pattern
	for _, x := range []string{"*", "a?", "[ab]", "{ab,c}", "a]}"} {
		glob, err := pattern(withX(textRaw(x)))
		if err != nil || !doublestar.MatchUnvalidated(glob, "in/"+x+"/1.json") || doublestar.MatchUnvalidated(glob, "in/ab/1.json") {
			t.Errorf("%q gives %q, %v", x, glob, err)
		}
	}
	_, err := pattern(withX(textRaw("../other")))
	wantContains(t, fmt.Sprint(err), "would leave the folder")
}

func BenchmarkRequest(b *testing.B) {
	request := action(b, `url = "https://h/companies/${each.x}/orders"
query = { n = each.n, size = 100 }
body { json = { code = upper(each.x) } }`)
	scope := withX(textRaw("acme"))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := request(scope); err != nil {
			b.Fatal(err)
		}
	}
}
