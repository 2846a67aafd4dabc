package discover

import (
	"net/url"
	"slices"
	"strings"
)

// This file edits a URL's query as text, so that a draft keeps what the user typed.

// queryOf is the query of a URL that discover has put together.
func queryOf(address string) string {
	_, query, _ := strings.Cut(address, "?")
	return query
}

// withQuery adds to the query that address has.
func withQuery(address, query string) string {
	address, own, _ := strings.Cut(address, "?")
	return strings.TrimSuffix(address+"?"+strings.Trim(own+"&"+query, "&"), "?")
}

var readableEscapes = strings.NewReplacer("+", "%20", "%24", "$", "%2C", ",")

// withParam sets a query parameter.
func withParam(address, param, value string) string {
	address, separator := withoutParam(address, param), "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + readableEscapes.Replace(url.QueryEscape(param)+"="+url.QueryEscape(value))
}

func withoutParam(address, param string) string {
	address, query, _ := strings.Cut(address, "?")
	return strings.TrimSuffix(address+"?"+withoutParams(query, func(name, _ string) bool { return name == param }), "?")
}

// withParams sets parameters of u, and leaves the rest as they were typed.
func withParams(u *url.URL, params url.Values) string {
	changed := *u
	others := withoutParams(u.RawQuery, func(name, _ string) bool { return params.Has(name) })
	changed.RawQuery = strings.TrimPrefix(others+"&"+params.Encode(), "&")
	return changed.String()
}

// withoutParams drops parameters from a query, and leaves the rest as they were typed.
func withoutParams(query string, drop func(name, value string) bool) string {
	unescape := func(text string) string {
		// A key pasted into a URL means its plus signs.
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return pair == "" || drop(unescape(name), unescape(value))
	}), "&")
}
