package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// request is what to send. Its copies share the URL, headers and body, so
// these are replaced, never changed.
type request struct {
	method      string
	url         *url.URL
	body        []byte
	bodyKind    string
	contentType string
	// configured headers go where trust allows, public ones anywhere.
	configured, public http.Header
	trust              trust
}

func newRequest(spec providers.Request, secrets *secret.Set) (request, error) {
	u, err := parseURL(spec.URL, nil)
	if err != nil {
		return request{}, fmt.Errorf("the URL %q %w", secrets.Scrub(spec.URL), err)
	}
	for _, p := range spec.Query {
		u.RawQuery = addParam(u.RawQuery, p.Name, p.Value)
	}
	r := request{
		method:     cmp.Or(spec.Method, http.MethodGet),
		url:        u,
		body:       spec.Body,
		bodyKind:   spec.BodyKind,
		configured: make(http.Header, len(spec.Headers)),
	}
	if u.User != nil {
		password, _ := u.User.Password()
		r.configured.Set("Authorization", basicAuth(u.User.Username(), password, secrets))
		u.User = nil
	}
	for _, h := range spec.Headers {
		value, err := headerValue(h.Name, h.Value)
		if err != nil {
			return request{}, err
		}
		r.configured.Add(h.Name, value)
	}
	r.contentType = cmp.Or(r.configured.Get("Content-Type"), spec.ContentType)
	// The transport unpacks only an encoding that it asked for itself.
	if r.configured.Get("Accept-Encoding") != "identity" {
		r.configured.Del("Accept-Encoding")
	}
	return r, nil
}

// headerValue drops the line end that a value read from a file brings along.
func headerValue(name, value string) (string, error) {
	value = strings.TrimSpace(value)
	if !httpguts.ValidHeaderFieldName(name) {
		return "", fmt.Errorf("%q cannot be the name of a header", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return "", fmt.Errorf("the value for the header %s holds a line break or another control character", name)
	}
	return value, nil
}

func (r request) withPublicHeader(name, value string) request {
	if r.public = r.public.Clone(); r.public == nil {
		r.public = http.Header{}
	}
	r.public.Set(name, value)
	return r
}

// resumedAt replaces the URL with a stored one. That was stored with its
// credentials masked, so the configured URL supplies them again.
func (r request) resumedAt(stored string) (request, error) {
	const mask = "***"
	u, err := parseURL(stored, r.url)
	if err != nil {
		return r, fmt.Errorf("the cursor's URL %w; start afresh with -full-refresh -target=source.NAME, which removes every stored row that the source no longer returns", err)
	}
	configured := r.url
	if r.url = u; !r.trust.allows(u) {
		return r, nil
	}
	query := configured.Query()
	for name, values := range u.Query() {
		if strings.Contains(values[0], mask) && query.Has(name) {
			u.RawQuery = setParam(u.RawQuery, name, query.Get(name))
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

// parseURL reads an absolute URL or, given a base, a link. Escapes stay as
// they are spelled. Its errors complete a sentence about the URL.
func parseURL(text string, base *url.URL) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		// The parser's message quotes pieces of the URL, too small to be masked.
		return nil, errors.New("is not valid: look for a stray %, a control character, or a mistake in the host or port")
	}
	u.RawPath, u.RawQuery = escapeUnsendable(u.RawPath), escapeUnsendable(u.RawQuery)
	if base != nil {
		u = base.ResolveReference(u)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("must begin with https:// or http:// and a host")
	}
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

// escapeUnsendable encodes only what a request line cannot carry.
func escapeUnsendable(text string) string {
	unsendable := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '<' || r == '>' }
	if !strings.ContainsFunc(text, unsendable) {
		return text
	}
	var escaped []byte
	for _, b := range []byte(text) {
		if unsendable(rune(b)) {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}
