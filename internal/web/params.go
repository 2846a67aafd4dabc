package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/schema"
)

// WithParam puts a paging parameter in the query, a header or the body, in
// place of any that the configuration gave.
func (r Request) WithParam(in, name string, value schema.Raw) (Request, error) {
	switch {
	case in == "header":
		text, err := HeaderValue(name, value.Text)
		r.Configured = r.Configured.Clone()
		r.Configured.Del(name)
		return r.WithPublicHeader(name, text), err
	case in != "body":
		u := *r.URL
		u.RawQuery = SetParam(u.RawQuery, name, value.Text)
		r.URL = &u
		return r, nil
	case r.bodyKind == "form":
		r.Body = []byte(SetParam(string(r.Body), name, value.Text))
		return r, nil
	case r.bodyKind != "json":
		return r, errors.New(`pagination with in = "body" needs a json or form body`)
	}
	body, err := setMember(gjson.ParseBytes(r.Body), name, value)
	if err != nil {
		return r, fmt.Errorf("pagination cannot put %q in the body: %w", name, err)
	}
	r.Body = []byte(body)
	return r, nil
}

// WithNumber is WithParam for a whole number.
func (r Request) WithNumber(in, name string, n int64) (Request, error) {
	return r.WithParam(in, name, Number(n))
}

// Number is n as the value of a parameter.
func Number(n int64) schema.Raw {
	return schema.Raw{Kind: schema.Number, Text: strconv.FormatInt(n, 10)}
}

// setMember returns object with value at a dotted name. All else stays as it
// is written, so numbers stay exact.
func setMember(object gjson.Result, name string, value schema.Raw) (string, error) {
	if object.Type != gjson.Null && !object.IsObject() {
		return "", errors.New("the way there leads through something that is not an object")
	}
	key, rest, nested := strings.Cut(name, ".")
	if nested && object.Get(gjson.Escape(name)).Exists() {
		key, nested = name, false
	}
	old := object.Get(gjson.Escape(key))
	text := value.Text
	if nested {
		var err error
		text, err = setMember(old, rest, value)
		if err != nil {
			return "", err
		}
	} else if value.Kind == schema.Text || old.Type == gjson.String && old.Str != "" && value.Kind == schema.Number {
		text = quoteJSON(text)
	}

	var members []string
	if object.IsObject() {
		for k, v := range object.ForEach {
			if k.Str == key {
				v.Raw = text
			}
			members = append(members, k.Raw+":"+v.Raw)
		}
	}
	if !old.Exists() {
		members = append(members, quoteJSON(key)+":"+text)
	}
	return "{" + strings.Join(members, ",") + "}", nil
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

// addParam appends to an encoded query or form. Not every server reads + as a
// space, or %24filter as $filter.
func addParam(query, name, value string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	if query != "" {
		query += "&"
	}
	return query + strings.ReplaceAll(escape(name), "%24", "$") + "=" + escape(value)
}

// SetParam replaces or adds a parameter of an encoded query or form.
func SetParam(query, name, value string) string {
	return addParam(WithoutParams(query, func(n, _ string) bool { return n == name }), name, value)
}

// WithoutParams leaves the other parameters as they are written.
func WithoutParams(query string, drop func(name, value string) bool) string {
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return drop(SplitParam(pair)) })
	return strings.Join(kept, "&")
}

// SplitParam decodes name=value.
func SplitParam(pair string) (name, value string) {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	name, value, _ = strings.Cut(pair, "=")
	return unescape(name), unescape(value)
}
