package rest

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers/secret"
)

const (
	excerptLength = 300 // characters
	// headSize is how much of a body is masked before an excerpt is cut from it.
	headSize = 64 << 10
)

// isCredential is true also for what no one has declared secret, such as a signed link's signature.
func (s *sender) isCredential(name string) bool {
	return secret.Judge(name) >= secret.Strong ||
		s.auth != nil && (name == s.auth.Query || strings.EqualFold(name, s.auth.Header))
}

func (s *sender) holdsSecret(text string) bool { return s.secrets.Scrub(text) != text }

// showURL is u without secrets. It is also data, as response.url, so guesses stay.
func (s *sender) showURL(u *url.URL) string {
	bare := *u
	bare.User = nil
	// First, while a secret that spans several parameters is still whole.
	address, query, hasQuery := strings.Cut(s.secrets.ScrubKnown(bare.String()), "?")
	if !hasQuery {
		return address
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value := web.SplitParam(pair); value != "" && (s.isCredential(name) || s.secrets.ScrubKnown(value) != value) {
			written, _, _ := strings.Cut(pair, "=")
			pairs[i] = written + "=" + secret.Mask
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

func (s *sender) showHeaders(header http.Header) map[string]string {
	shown := make(map[string]string, len(header))
	for name, values := range header {
		if !s.isCredential(name) {
			shown[strings.ToLower(name)] = s.secrets.ScrubKnown(strings.Join(values, ", "))
		}
	}
	return shown
}

// withoutEchoedSecrets drops the secrets that a server copied into a link or
// redirect to a host that is not trusted.
func (s *sender) withoutEchoedSecrets(query string) string {
	maskCredentials := s.secrets.DataScrubber()
	return web.WithoutParams(query, func(name, value string) bool {
		masked := s.secrets.Scrub(value)
		return masked == secret.Mask || strings.Contains(masked, "="+secret.Mask) || // alone, or in a return address
			maskCredentials != nil && maskCredentials(value) != value ||
			s.auth != nil && s.auth.Query != "" && name == s.auth.Query
	})
}

func (s *sender) Excerpt(text []byte) string {
	if len(text) > headSize {
		text = withoutLastWord(text[:headSize])
	}
	words := strings.FieldsFunc(s.secrets.Scrub(string(text)), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > excerptLength {
		return string(line[:excerptLength]) + "..."
	}
	return string(line)
}

// withoutLastWord is for text that was cut: half a secret cannot be masked.
func withoutLastWord(text []byte) []byte {
	return text[:bytes.LastIndexAny(text, "\"<>,\n")+1]
}
