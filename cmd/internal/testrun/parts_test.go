package testrun

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers/secret"
)

func TestWhichRequestsFit(t *testing.T) {
	const api = "https://a.example"
	for _, c := range []struct {
		url, body, sentURL, sentBody string
		fits                         bool
	}{
		{url: "/x?a=1&b=c d", sentURL: "/x?b=c+d&a=1", fits: true},
		{url: "/x?t=10:00+01:00", sentURL: "/x?t=10%3A00%2B01%3A00", fits: true},
		{url: "/x/{{any}}?a={{any}}", sentURL: "/x/7?a=1", fits: true},
		{url: "/x?a={{any}}", sentURL: "/x"},
		{url: "/x", sentURL: "/x?a=1"},
		{url: "/x?a=1", sentURL: "/x?a=1&a=1"},
		{url: "/x?a=1", sentURL: "/x?a=10"},
		{url: "/x?sort=a&sort=b", sentURL: "/x?sort=b&sort=a"},
		{url: "/x?id={{any}}&id=2", sentURL: "/x?id=1&id=2", fits: true},
		{url: "/x?t=10%3A00", sentURL: "/x?t=10%253A00"},
		{url: "/x?like=%ab", sentURL: "/x?like=%25ab", fits: true},
		{url: "/x?like=100%", sentURL: "/x?like=100%25", fits: true},
		{body: `{"a":"{{any}}"}`, sentBody: `{"a":"1","b":"2"}`},
		{body: `{"a":{{any}}}`, sentBody: `{"a":1}`, fits: true},
		{url: "/a/b", sentURL: "/a%2Fb"},
		{url: "/x", sentURL: "/x/"},
		{body: `{"a": 1, "b": [2]}`, sentBody: `{"b":[2],"a":1}`, fits: true},
		{body: `{"a": 1}`, sentBody: `{"a":1,"b":2}`},
		{body: `{"a": 1}`, sentBody: `{"a":"1"}`},
		{body: `{"a": [1, 2]}`, sentBody: `{"a":[2,1]}`},
		{body: `{"a": 9007199254740993}`, sentBody: `{"a":9007199254740992}`},
	} {
		respond := &testfile.Respond{URL: api + c.url, RequestBody: &c.body}
		found := differences(respond, request{method: "GET", url: api + c.sentURL, body: c.sentBody, header: http.Header{}}, new(secret.Set))
		if (len(found) == 0) != c.fits {
			t.Errorf("%+v: the differences are %q", c, found)
		}
	}
}

const knownSecret = "k3y/9f8e7d6c"

func newTestRedactor() *redactor {
	secrets := new(secret.Set)
	secrets.AddCredential(knownSecret)
	return newRedactor(secrets)
}

func TestBodiesLoseSecretsAndNothingElse(t *testing.T) {
	for body, want := range map[string]string{
		`{"id": 1.50, "note": "a *** b", "next_page_token": null}`:                `{"id": 1.50, "note": "a *** b", "next_page_token": null}`,
		`{"a": "k3y\/9f8e7d6c"}`:                                                  `{"a": "redacted"}`,
		`[{"name": "password", "value": "hunter2-x"}]`:                            `[{"name": "password", "value": "redacted-1"}]`,
		`<a><Password>hunter2-x</Password><b>1</b></a>`:                           `<a><Password>redacted-1</Password><b>1</b></a>`,
		`<a><pwd>a]b c</pwd><pwd><![CDATA[x]<y]]></pwd></a>`:                      `<a><pwd>redacted-1</pwd><pwd><![CDATA[redacted-2]]></pwd></a>`,
		`<a><ApiKey><n/><v>abcd-1234</v></ApiKey><v>abcd-5678</v></a>`:            `<a><ApiKey><n/><v>redacted-1</v></ApiKey><v>abcd-5678</v></a>`,
		`{"credentials": {"user": "bo", "key": "abcd-1234"}, "key": "abcd-5678"}`: `{"credentials": {"user": "bo", "key": "redacted-1"}, "key": "abcd-5678"}`,
		`{"to": "Server=a;Password=two words;Port=1"}`:                            `{"to": "Server=a;Password=redacted-1;Port=1"}`,
		`{"to": "Server=a;Pwd={semi;colon};"}`:                                    `{"to": "Server=a;Pwd=redacted-1;"}`,
		"id,password\n1,ab\n\"2\"\n3,\"qu\"\"ote\"\n":                             "id,password\n1,redacted-1\n\"2\"\n3,redacted-2\n",
		`<a>k3y&#47;9f8e7d6c</a>`:                                                 `<a>redacted</a>`,
		`{"url": "https://me:hunter2-x@a.example/path"}`:                          `{"url": "https://me:redacted-1@a.example/path"}`,
	} {
		if got, err := newTestRedactor().body([]byte(body), 0); err != nil || string(got) != want {
			t.Errorf("%s became %s, %v; want %s", body, got, err, want)
		}
	}
	if _, err := newTestRedactor().body([]byte("a\x00b"), 0); !errors.Is(err, errOpaque) {
		t.Errorf("a binary body: got %v, want a refusal", err)
	}
}

func TestSecretsAreTakenOutOfArchives(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create("a.txt")
	check(err)
	_, err = io.WriteString(entry, "sent with "+knownSecret)
	check(errors.Join(err, archive.Close()))

	clean, err := newTestRedactor().body(packed.Bytes(), 0)
	check(err)
	reader, err := zip.NewReader(bytes.NewReader(clean), int64(len(clean)))
	check(err)
	file, err := reader.Open("a.txt")
	check(err)
	if text, err := io.ReadAll(file); err != nil || string(text) != "sent with redacted" {
		t.Errorf("the entry is %q, %v", text, err)
	}
}
