// Package secret decides what is a secret, remembers those of a run, and masks
// them in text.
//
// What is declared sensitive, or sent as a credential, is a secret, and stays
// out of all output. What an API is sent as a credential, or hands out as one,
// stays out of tables too. A mere guess from a name is hidden in messages, and
// never alters data.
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

// Set is the secrets known to a run. It is safe for concurrent use. A nil Set
// knows none, and learns none.
type Set struct {
	mu sync.RWMutex
	// Each of these holds all of the next.
	hidden, secrets, credentials index
}

// AddGuess keeps a value that may be a secret out of messages, plain or encoded.
func (s *Set) AddGuess(value string) {
	if s != nil {
		s.add(value, &s.hidden)
	}
}

// Add keeps value out of output, plain or encoded.
func (s *Set) Add(value string) {
	if s != nil {
		s.add(value, &s.hidden, &s.secrets)
	}
}

// AddCredential is Add for a value that an API is sent or hands out. An API
// may echo it in a record, so it is kept out of tables too.
func (s *Set) AddCredential(value string) {
	if s == nil || len(value) < shortestCredential || ordinary.MatchString(value) {
		s.Add(value)
		return
	}
	s.add(value, &s.hidden, &s.secrets, &s.credentials)
}

func (s *Set) add(value string, indexes ...*index) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) < shortestSecret || indexes[len(indexes)-1].values[value] {
		return
	}
	all := spellings(value)
	for _, x := range indexes {
		x.add(value, all)
	}
}

// ForgetGuesses is for when only data remains to be shown.
func (s *Set) ForgetGuesses() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = index{}
	for value := range s.secrets.values {
		s.hidden.add(value, spellings(value))
	}
}

// Scrub masks every secret and guess in a message. Scrub before cutting text short.
func (s *Set) Scrub(text string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.hidden.mask(text, Mask)
}

// ScrubKnown is Scrub without the guesses, for data that is shown.
func (s *Set) ScrubKnown(text string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.secrets.mask(text, Mask)
}

// DataScrubber returns a function that masks the credentials in a value bound
// for a table. It is nil while there are none.
func (s *Set) DataScrubber() func(string) string {
	if s == nil {
		return nil
	}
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
	if s == nil || len(text) < shortestCredential {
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
