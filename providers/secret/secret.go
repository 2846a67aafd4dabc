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
	"strconv"
	"strings"
	"sync"

	"github.com/decant/decant/internal/lazy"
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
var ordinary = lazy.Regexp(`^(\pL{1,15}|[0-9]{1,15})$`)

// A level says what a value is kept out of, beside all that the lower levels name.
type level int

const (
	guessed    level = iota // messages
	known                   // data that is shown
	credential              // tables
)

// Set is the secrets known to a run. It is safe for concurrent use. A nil Set
// knows none, and learns none.
type Set struct {
	mu      sync.RWMutex
	atLeast [credential + 1]index // the values of each level or a higher one
}

// AddGuess keeps a value that may be a secret out of messages, plain or encoded.
func (s *Set) AddGuess(value string) { s.add(value, guessed) }

// Add keeps value out of output, plain or encoded.
func (s *Set) Add(value string) { s.add(value, known) }

// AddCredential is Add for a value that an API is sent or hands out. An API
// may echo it in a record, so it is kept out of tables too.
func (s *Set) AddCredential(value string) {
	if len(value) < shortestCredential || ordinary.MatchString(value) {
		s.Add(value)
		return
	}
	s.add(value, credential)
}

func (s *Set) add(value string, highest level) {
	if s == nil || len(value) < shortestSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.atLeast[highest].values[value] {
		return
	}
	forms := encodings(value)
	for l := range highest + 1 {
		s.atLeast[l].add(value, forms)
	}
}

// ForgetGuesses is for when only data remains to be shown.
func (s *Set) ForgetGuesses() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.atLeast[guessed] = index{}
	for value := range s.atLeast[known].values {
		s.atLeast[guessed].add(value, encodings(value))
	}
}

// Scrub masks every secret and guess in a message. Scrub before cutting text short.
func (s *Set) Scrub(text string) string { return s.mask(text, guessed, Mask) }

// ScrubKnown is Scrub without the guesses, for data that is shown.
func (s *Set) ScrubKnown(text string) string { return s.mask(text, known, Mask) }

// DataScrubber returns a function that masks the credentials in a value bound
// for a table. It is nil while there are none.
func (s *Set) DataScrubber() func(string) string {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.atLeast[credential].texts == nil {
		return nil
	}
	return s.maskCredentials
}

// HoldsCredential reports whether text holds a credential, plain or encoded.
// It is for a value that masking would falsify, such as a key or a cursor.
func (s *Set) HoldsCredential(text string) bool { return s.maskCredentials(text) != text }

func (s *Set) maskCredentials(text string) string {
	if len(text) < shortestCredential { // spares many loaded values the lock
		return text
	}
	return s.mask(text, credential, dataMask)
}

func (s *Set) mask(text string, lowest level, mask string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.atLeast[lowest].mask(text, mask)
}

// How other languages' libraries encode a key that a server echoes.
var (
	percentEscape = lazy.Regexp(`%[0-9A-F]{2}`)
	xmlEscapes    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")
	dotNetEscapes = strings.NewReplacer("+", `\u002B`, "&", `\u0026`, "<", `\u003C`, ">", `\u003E`, "'", `\u0027`, `"`, `\u0022`, `\`, `\\`)
	gsonEscapes   = strings.NewReplacer("=", `\u003d`, "&", `\u0026`, "<", `\u003c`, ">", `\u003e`, "'", `\u0027`, `"`, `\"`, `\`, `\\`)
)

func encodings(value string) []string {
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
