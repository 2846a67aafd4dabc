// Package web holds the requests that providers/rest sends, and the rules on
// where their credentials may go. The kinds of paginator and auth build on it.
package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// Request is what to send. Its copies share the URL, headers and body, so
// these are replaced, never changed.
type Request struct {
	Method      string
	URL         *url.URL
	Body        []byte
	bodyKind    string
	ContentType string
	// Configured headers go where Trust allows, Public ones anywhere.
	Configured, Public http.Header
	Trust              Trust
}

// NewRequest checks spec, and moves a user and password in its URL to a header.
func NewRequest(spec providers.Request, secrets *secret.Set) (Request, error) {
	u, err := ParseURL(spec.URL, nil)
	if err != nil {
		return Request{}, fmt.Errorf("the URL %q %w", secrets.Scrub(spec.URL), err)
	}
	for _, p := range spec.Query {
		u.RawQuery = addParam(u.RawQuery, p.Name, p.Value)
	}
	r := Request{
		Method:     cmp.Or(spec.Method, http.MethodGet),
		URL:        u,
		Body:       spec.Body,
		bodyKind:   spec.BodyKind,
		Configured: make(http.Header, len(spec.Headers)),
	}
	if u.User != nil {
		password, _ := u.User.Password()
		r.Configured.Set("Authorization", BasicAuth(u.User.Username(), password, secrets))
		u.User = nil
	}
	for _, h := range spec.Headers {
		value, err := HeaderValue(h.Name, h.Value)
		if err != nil {
			return Request{}, err
		}
		r.Configured.Add(h.Name, value)
	}
	r.ContentType = cmp.Or(r.Configured.Get("Content-Type"), spec.ContentType)
	// The transport unpacks only an encoding that it asked for itself.
	if r.Configured.Get("Accept-Encoding") != "identity" {
		r.Configured.Del("Accept-Encoding")
	}
	return r, nil
}

// HeaderValue drops the line end that a value read from a file brings along.
func HeaderValue(name, value string) (string, error) {
	value = strings.TrimSpace(value)
	if !httpguts.ValidHeaderFieldName(name) {
		return "", fmt.Errorf("%q cannot be the name of a header", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return "", fmt.Errorf("the value for the header %s holds a line break or another control character", name)
	}
	return value, nil
}

// WithPublicHeader adds a header that any host may see.
func (r Request) WithPublicHeader(name, value string) Request {
	public := http.Header{}
	maps.Copy(public, r.Public)
	public.Set(name, value)
	r.Public = public
	return r
}

// ResumedAt replaces the URL with a stored one. That was stored with its
// credentials masked, so the configured URL supplies them again.
func (r Request) ResumedAt(stored string) (Request, error) {
	const mask = "***"
	u, err := ParseURL(stored, r.URL)
	if err != nil {
		return r, fmt.Errorf("the cursor's URL %w", err)
	}
	configured := r.URL
	r.URL = u
	if !r.Trust.Allows(u) {
		return r, nil
	}
	query := configured.Query()
	for name, values := range u.Query() {
		if strings.Contains(values[0], mask) && query.Has(name) {
			u.RawQuery = SetParam(u.RawQuery, name, query.Get(name))
		}
	}
	segments, known := strings.Split(u.EscapedPath(), "/"), strings.Split(configured.EscapedPath(), "/")
	for i, segment := range segments[:min(len(segments), len(known))] {
		if strings.Contains(segment, mask) {
			segments[i] = known[i]
		}
	}
	u.RawPath = strings.Join(segments, "/")
	u.Path, err = url.PathUnescape(u.RawPath)
	return r, err
}

// ParseURL reads an absolute URL or, given a base, a link. Escapes stay as
// they are written. Its errors complete a sentence about the URL.
func ParseURL(text string, base *url.URL) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		// The parser's message quotes pieces of the URL, too small to be masked.
		return nil, errors.New("is not valid: look for a stray %, a control character, or a mistake in the host or port")
	}
	u.RawPath, u.RawQuery = EscapeUnsendable(u.RawPath), EscapeUnsendable(u.RawQuery)
	if base != nil {
		u = base.ResolveReference(u)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("must begin with https:// or http:// and a host")
	}
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

func isUnsendable(r rune) bool { return r < '!' || r > '~' || r == '"' || r == '<' || r == '>' }

// EscapeUnsendable encodes only what a request line cannot carry.
func EscapeUnsendable(text string) string {
	if !strings.ContainsFunc(text, isUnsendable) {
		return text
	}
	var escaped []byte
	for _, b := range []byte(text) {
		if isUnsendable(rune(b)) {
			escaped = append(escaped, url.PathEscape(string([]byte{b}))...)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// BasicAuth returns the header's value, and makes its parts known as secrets.
func BasicAuth(username, password string, secrets *secret.Set) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
	secrets.AddCredential(strings.TrimRight(encoded, "="))
	secrets.AddCredential(password)
	if len(password) <= 1 {
		secrets.AddCredential(username) // an API key, beside an empty or dummy password
	}
	return "Basic " + encoded
}
