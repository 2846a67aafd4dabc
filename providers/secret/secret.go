// Package secret remembers secret values and masks them in text.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Mask stands in for a secret in output.
const Mask = "(sensitive)"

const (
	// dataMask is shorter than any credential it replaces, so the value still fits its column.
	dataMask = "***"
	// Masking anything shorter would garble ordinary words and numbers.
	shortestSecret     = 4
	shortestCredential = 6
)

// ordinary matches a weak password that data may hold by chance, such as "secret" or "123456".
var ordinary = regexp.MustCompile(`^(\pL{1,15}|[0-9]{1,15})$`)

// Set is the secrets known to a run. It is safe for concurrent use.
type Set struct {
	mu          sync.RWMutex
	secrets     index
	credentials index
}

// Add keeps value out of output, plain or encoded.
func (s *Set) Add(value string) {
	if len(value) < shortestSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range spellings(value) {
		s.secrets.add(spelling)
	}
}

// AddCredential is Add for a value that an API is sent or hands out. An API
// may echo it in a record, so it is kept out of tables too.
func (s *Set) AddCredential(value string) {
	s.Add(value)
	if len(value) < shortestCredential || ordinary.MatchString(value) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range spellings(value) {
		s.credentials.add(spelling)
	}
}

// Scrub masks every secret in text. Scrub before cutting text short.
func (s *Set) Scrub(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.secrets.mask(text, Mask)
}

// DataScrubber returns a function that masks the credentials in a value bound
// for a table. It is nil while there are none.
func (s *Set) DataScrubber() func(string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.credentials.texts == nil {
		return nil
	}
	return s.maskCredentials
}

// HoldsCredential reports whether text holds a credential, plain or encoded.
// It is for a value that masking would falsify, such as a key or a cursor.
func (s *Set) HoldsCredential(text string) bool { return s.maskCredentials(text) != text }

func (s *Set) maskCredentials(text string) string {
	if len(text) < shortestCredential {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.credentials.mask(text, dataMask)
}

// How other languages' libraries spell a key that a server echoes.
var (
	percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)
	xmlEscapes    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")
	dotNetEscapes = strings.NewReplacer("+", `\u002B`, "&", `\u0026`, "<", `\u003C`, ">", `\u003E`, "'", `\u0027`, `"`, `\u0022`, `\`, `\\`)
	gsonEscapes   = strings.NewReplacer("=", `\u003d`, "&", `\u0026`, "<", `\u003c`, ">", `\u003e`, "'", `\u0027`, `"`, `\"`, `\`, `\\`)
)

func spellings(value string) []string {
	inJSON, _ := json.Marshal(value) // a string always marshals
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	inQuery := url.QueryEscape(value)
	return []string{
		value,
		inQuery,
		url.QueryEscape(inQuery),
		strings.ReplaceAll(inQuery, "+", "%20"),
		url.PathEscape(value),
		url.User(value).String(),
		percentEscape.ReplaceAllStringFunc(inQuery, strings.ToLower),
		html.EscapeString(value),
		xmlEscapes.Replace(value),
		dotNetEscapes.Replace(value),
		gsonEscapes.Replace(value),
		unquoted(strconv.Quote(value)),
		unquoted(string(inJSON)),
		strings.ReplaceAll(value, "/", `\/`),
		base64.RawStdEncoding.EncodeToString([]byte(value)),
		base64.RawURLEncoding.EncodeToString([]byte(value)),
	}
}
