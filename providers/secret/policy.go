package secret

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
)

// Suspicion is how strongly a name says that its value is a credential.
type Suspicion int

// The suspicions, weakest first.
const (
	Harmless Suspicion = iota
	Faint              // key, code: more often an issue's key or a company's code
	Likely             // token, auth: also a coin, a page or a mode
	Strong             // signature, cookie: hidden wherever the name is seen, as in a signed link
	Certain            // Authorization, api_key, password: what goes under it is sent as a credential
)

// names is the one list of credential names. It is matched against words in
// lower case, joined by underscores, and the first match decides.
var names = []struct {
	pattern   *lazy.Pattern
	suspicion Suspicion
}{
	{lazy.Regexp(`(authorization|password|passwd|(^|_)pwd|.secret|(api|subscription|access|functions|secret|private)_?key|(access|auth|api|private|refresh|bearer)_?token)$`), Certain},
	{lazy.Regexp(`^sig$|(^|_)(signature|credentials?|secret|cookie2?|authentication_info|(security|session|csrf|xsrf)_?token)$`), Strong},
	{lazy.Regexp(`(^|_)(page|next|continuation|skip|sync|sort|order|group|partition|start|idempotency)_?(key|token)$`), Harmless},
	{lazy.Regexp(`token|secret|passw|authoriz|cookie|credential|signature|connection_?string|api_?key|(account|license)_?key|(^|_)(auth|jwt|pass|sas|session|session_?id)$|^x_auth`), Likely},
	{lazy.Regexp(`key$|^(code|app_?id)$`), Faint},
}

var wordBreak = lazy.Regexp(`([a-z0-9])([A-Z])|[^\pL\pN]+`)

// Every response brings the same few names, so their ratings are kept. An API can make up any number.
var (
	ratings    sync.Map // of Suspicion, by name
	ratedBytes atomic.Int64
)

const mostRatedBytes = 64 << 10

// Judge rates the name of a header, parameter, argument or column.
func Judge(name string) Suspicion {
	if known, found := ratings.Load(name); found {
		return known.(Suspicion)
	}
	suspicion := rate(name)
	if ratedBytes.Add(int64(len(name))) <= mostRatedBytes {
		ratings.Store(strings.Clone(name), suspicion) // name may be part of a large document
	}
	return suspicion
}

func rate(name string) Suspicion {
	words := strings.Trim(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_${2}")), "_")
	for _, rule := range names {
		if rule.pattern.MatchString(words) {
			return rule.suspicion
		}
	}
	return Harmless
}

// MayName reports whether a name that a person typed is likely a credential's, or a misspelling of one.
func MayName(name string) bool {
	commonest := []string{"token", "password", "secret", "authorization", "api_key"}
	return Judge(name) >= Likely || strings.EqualFold(name, "code") || suggest.Nearest(name, commonest) != ""
}

var (
	longWord = lazy.Regexp(`[A-Za-z0-9+_=-]{20,}`)
	mixed    = lazy.Regexp(`[A-Za-z][0-9]+[A-Za-z].*[0-9]|[0-9][A-Za-z]+[0-9]`)

	commonplace = lazy.Regexp(`^(true|false|-?[0-9]{1,9}(\.[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+(Z|[-+][0-9:]+)?)?)$`)
	mayBePIN    = lazy.Regexp(`^[0-9]{6,}$`)
)

// MachineMade returns the start and end of each run of text that looks like a generated key.
func MachineMade(text string) [][]int {
	return slices.DeleteFunc(longWord.FindAllStringIndex(text, -1), func(at []int) bool { return !mixed.MatchString(text[at[0]:at[1]]) })
}

// IsCommonplace reports whether value is a flag, a date or a small number,
// which other text is bound to hold by chance.
func IsCommonplace(value string) bool {
	return commonplace.MatchString(value) && !mayBePIN.MatchString(value)
}

// AddSent registers a value that a request sends under a name, as far as it is
// a secret, and reports whether it is. sensitive says that the value was
// declared so. Without that, only a Certain name makes a credential.
func (s *Set) AddSent(name, value string, sensitive bool) bool {
	value = strings.TrimSpace(value)
	if words := strings.Fields(value); len(words) == 2 && !strings.Contains(strings.ToLower(name), "password") {
		value = words[1] // without a scheme such as Bearer
	}
	suspicion := Judge(name)
	if suspicion == Harmless || value == "" || IsCommonplace(value) {
		return false
	}
	generated := len(MachineMade(value)) > 0
	suggestive := suspicion == Strong || strings.EqualFold(name, "token")
	switch {
	case suspicion == Certain, sensitive && (suggestive || generated):
		s.AddCredential(value)
	case suggestive, generated && strings.EqualFold(name, "key"):
		s.AddGuess(value)
	default:
		return false
	}
	return true
}

var (
	userInfo   = lazy.Regexp(`^[^/]*//([^/?#:]*)(?::([^/?#]*))?@`)
	queryField = lazy.Regexp(`[?&]([^=&]+)=([^&#]+)`)
)

// InURL calls found for the password and each query parameter of a URL, as
// they are spelled. A user name without a password is a key, and counts as one.
func InURL(address string, found func(name, value string)) {
	if match := userInfo.FindStringSubmatch(address); match != nil && len(match[2]) > 1 {
		found("password", match[2])
	} else if match != nil {
		found("password", match[1])
	}
	for _, match := range queryField.FindAllStringSubmatch(address, -1) {
		found(match[1], match[2])
	}
}

// AddURL is AddSent for the parts of a URL. It passes over those that hold
// a ${placeholder}.
func (s *Set) AddURL(address string) {
	InURL(address, func(name, value string) {
		if strings.Contains(value, "${") {
			return
		}
		s.AddSent(name, value, false)
		if decoded, err := url.PathUnescape(value); err == nil && decoded != value {
			s.AddSent(name, decoded, false)
		}
	})
}
