package web

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/schema"
)

func TestTrust(t *testing.T) {
	parse := func(text string) *url.URL {
		u, err := ParseURL(text, nil)
		equal(t, err, nil)
		return u
	}
	rules := Trust{}.WithOrigin(parse("https://api.example")).WithOrigin(parse("http://old.example"))
	for _, text := range []string{"Files.example", "port.example:8443", "*.cdn.example", "http://plain.example/", "[::1]:8443"} {
		host, err := ParseTrustedHosts(text)
		equal(t, err, nil)
		rules.Hosts = append(rules.Hosts, host...)
	}
	for target, want := range map[string]bool{
		"https://API.example:443/x": true, "http://api.example": false, "https://api.example:8443": false,
		"https://a.api.example": false, "https://api.example.other.example": false, "https://api.example@other.example": false,
		"https://old.example":        true,
		"https://files.example:9000": true, "http://files.example": false,
		"https://port.example:8443": true, "https://port.example": false,
		"https://a.b.cdn.example": true, "https://cdn.example": false, "https://notcdn.example": false,
		"http://plain.example": true, "http://plain.example:81": false, "https://[::1]:8443": true,
	} {
		if rules.Allows(parse(target)) != want {
			t.Errorf("%s: want %t", target, want)
		}
	}
	for _, text := range []string{"", "*", "*example.com", "a.example/path", "user@a.example", "a.example,b.example", "ftp://a.example"} {
		_, err := ParseTrustedHosts(text)
		equal(t, strings.Contains(fmt.Sprint(err), "trusted_hosts"), true)
	}
}

func FuzzSetMember(f *testing.F) {
	f.Add(`{"a":1.10,"v":{"x":[1]}}`, "v.after", "a\"b")
	f.Add(`{"@odata.skip":1,"\u0061":2}`, "a", "é")
	f.Add(`{"*":1,"":{}}`, ".#", "")
	f.Fuzz(func(t *testing.T, body, name, token string) {
		var before, after map[string]json.RawMessage
		if json.Unmarshal([]byte(body), &before) != nil || strings.ToValidUTF8(body+" "+name+" "+token, "") != body+" "+name+" "+token {
			return
		}
		changed, err := setMember(gjson.Parse(body), name, schema.Raw{Kind: schema.Text, Text: token})
		key, _, nested := strings.Cut(name, ".")
		if old := string(before[key]); err != nil && nested && old != "" && old != "null" && old[0] != '{' {
			return // the way leads through something that is no object
		}
		if err != nil && strings.Count(name, ".") > 1 {
			return // as it may further down
		}
		equal(t, err, nil)
		if err := json.Unmarshal([]byte(changed), &after); err != nil {
			t.Fatalf("%s: %v", changed, err)
		}
		for other, value := range before {
			if other != key && other != name {
				equal(t, string(after[other]), string(value))
			}
		}
		if !nested {
			equal(t, string(after[key]), quoteJSON(token))
		}
	})
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
