package web

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/clock"
)

// SameOrigin reports whether u is at the origin of home, or at its upgrade to TLS.
func SameOrigin(home, u *url.URL) bool { return Trust{}.WithOrigin(home).Allows(u) }

// CookiesFrom returns the cookies that home's origin has set, in response and in the redirects that led to it.
// Each has its life in MaxAge.
func CookiesFrom(home *url.URL, response *http.Response) []*http.Cookie {
	if response == nil {
		return nil
	}
	cookies := CookiesFrom(home, response.Request.Response)
	if !SameOrigin(home, response.Request.URL) {
		return cookies
	}
	for _, set := range response.Cookies() {
		cookies = slices.DeleteFunc(cookies, func(c *http.Cookie) bool { return c.Name == set.Name })
		set.MaxAge = maxAge(set, response.Header)
		if set.Value != "" && set.MaxAge >= 0 {
			cookies = append(cookies, set)
		}
	}
	return cookies
}

// maxAge reads Expires by the server's own clock. It is 0 when the cookie's life is not known, and negative when it is over.
func maxAge(c *http.Cookie, header http.Header) int {
	if c.MaxAge != 0 || c.Expires.IsZero() {
		return min(c.MaxAge, math.MaxInt32)
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = clock.Now()
	}
	return cmp.Or(int(min(c.Expires.Sub(now).Seconds(), math.MaxInt32)), -1)
}

// Pair is a cookie as a request carries it.
func Pair(c *http.Cookie) string {
	if c.Quoted {
		return c.Name + `="` + c.Value + `"`
	}
	return c.Name + "=" + c.Value
}

// SetCookies adds pairs to the Cookie header, in place of any with the same names.
func SetCookies(header http.Header, pairs []string) {
	if len(pairs) == 0 {
		return
	}
	var kept []string
	for pair := range strings.SplitSeq(strings.Join(header.Values("Cookie"), ";"), ";") {
		pair = strings.TrimSpace(pair)
		name, _, _ := strings.Cut(pair, "=")
		isReplaced := slices.ContainsFunc(pairs, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		if pair != "" && !isReplaced {
			kept = append(kept, pair)
		}
	}
	header.Set("Cookie", strings.Join(append(kept, pairs...), "; "))
}
