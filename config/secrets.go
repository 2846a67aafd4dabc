package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/snippet"
)

// A value from env() is registered by the use it is put to. Masking every one
// would blank out base URLs and folders in messages, and dates in tables.

// commonplace matches the values that other data is bound to hold by chance.
var commonplace = regexp.MustCompile(`^(true|false|-?[0-9]{1,9}(\.[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+(Z|[-+][0-9:]+)?)?)$`)

var mayBePIN = regexp.MustCompile(`^[0-9]{6,}$`)

// eachSecret calls found for the sensitive parts of v, and for what they were made from.
func eachSecret(v expr.Value, found func(string)) {
	v.Leaves(func(leaf expr.Value) {
		if len(leaf.Hidden) > 0 && leaf.IsPlain() {
			found(leaf.Text)
		}
		for _, text := range leaf.Hidden {
			found(text)
		}
	})
}

// hideSent registers the sensitive parts of something sent to an API. Only a
// variable marked sensitive is masked in tables too: a value from env() is as
// often a tenant or shop that the records rightly hold.
func (l *loader) hideSent(v expr.Value) {
	declaredOrDerived := map[string]bool{}
	v.Leaves(func(leaf expr.Value) {
		if slices.ContainsFunc(leaf.Hidden, func(text string) bool { return l.declaredSecrets[text] }) {
			declaredOrDerived[leaf.Text] = true
		}
	})
	eachSecret(v, func(text string) {
		declared := l.declaredSecrets[text] || declaredOrDerived[text]
		switch text = strings.TrimSpace(text); {
		case isHTTP(text):
			l.hideInURL(text)
		case declared && !commonplace.MatchString(text):
			l.secrets.AddCredential(text)
		case !commonplace.MatchString(text), mayBePIN.MatchString(text):
			l.secrets.Add(text)
		}
	})
}

// hideNamed is hideSent for headers, a query or a body.
func (l *loader) hideNamed(v expr.Value) {
	l.hideSent(v)
	for _, credential := range namedCredentials(v) {
		l.secrets.AddCredential(credential)
	}
}

// namedCredentials finds those that a name such as Authorization gives away.
func namedCredentials(v expr.Value) (found []string) {
	for i, name := range v.Keys() {
		item := v.Items()[i]
		found = append(found, namedCredentials(item)...)
		value := strings.TrimSpace(item.Text)
		if words := strings.Fields(value); len(words) == 2 && !strings.Contains(strings.ToLower(name), "password") {
			value = words[1] // without a scheme such as Bearer
		}
		if item.IsPlain() && isCredential(name, value, item.Sensitive()) {
			found = append(found, value)
		}
	}
	return found
}

var (
	credentialName = regexp.MustCompile(`(?i)(authorization|secret|password|(api|subscription|access|functions)[-_]?key|(^|access|auth|api|private)[-_]?token|^sig|^signature)$`)
	// suggestiveName is as often the name of an issue's key or a company's code.
	suggestiveName = regexp.MustCompile(`(?i)(key|token|auth|cookie|^code|^app_?id)$`)
)

// isCredential judges a value by the name it is sent under and, where that
// leaves doubt, by whether it looks machine-made.
func isCredential(name, value string, sensitive bool) bool {
	if credentialName.MatchString(name) {
		return value != "" && (!commonplace.MatchString(value) || mayBePIN.MatchString(value))
	}
	return (strings.EqualFold(name, "key") || sensitive && suggestiveName.MatchString(name)) && len(snippet.Tokens(value)) > 0
}

func isHTTP(text string) bool {
	text = strings.ToLower(text)
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// hideURL registers the secrets in a URL. Its host is none: messages need it.
func (l *loader) hideURL(v expr.Value) {
	for _, variant := range v.Variants() {
		text := ""
		for _, piece := range variant.Pieces() {
			if _, afterScheme, _ := strings.Cut(text, "//"); text == "" || strings.ContainsAny(afterScheme, "/?") {
				l.hideSent(piece)
			}
			text += piece.Text
		}
		l.hideCredentialsIn(text)
	}
}

// hideInURL is for a URL that is sensitive as a whole, such as a webhook's.
func (l *loader) hideInURL(text string) {
	l.hideCredentialsIn(text)
	_, afterScheme, _ := strings.Cut(text, "//")
	_, path, _ := strings.Cut(afterScheme, "/")
	for _, at := range snippet.Tokens(path) {
		l.secrets.Add(path[at[0]:at[1]])
	}
}

var (
	userInfo   = regexp.MustCompile(`^[^/]*//([^/?#:]*)(?::([^/?#]*))?@`)
	queryField = regexp.MustCompile(`[?&]([^=&]+)=([^&#]+)`)
)

// hideCredentialsIn registers what is a credential by its place in a URL.
func (l *loader) hideCredentialsIn(text string) {
	hide := func(value string) {
		if strings.Contains(value, "${") { // not yet known
			return
		}
		l.secrets.AddCredential(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			l.secrets.AddCredential(decoded)
		}
	}
	if match := userInfo.FindStringSubmatch(text); match != nil && match[2] != "" {
		hide(match[2])
	} else if match != nil {
		hide(match[1])
	}
	for _, match := range queryField.FindAllStringSubmatch(text, -1) {
		if isCredential(match[1], match[2], false) {
			hide(match[2])
		}
	}
}

// credential returns an argument that is a secret however it was written.
func (b *block) credential(name string) string {
	text := strings.TrimSpace(b.text(name, "")) // as read from a file, it ends in a line break
	b.secrets.AddCredential(text)
	b.hideSent(b.evaluated[name].preview)
	return text
}

var connectionSecret = regexp.MustCompile(`(?i)(?:^|[;?&:])\s*(?:password|pwd|accountkey|sharedaccesssignature|sig|client ?secret)\s*=\s*(?:\{((?:[^}]|\}\})*)\}|"([^"]*)"|'([^']*)'|([^;]*))|^[a-z]+://[^:/]*:(.*)@`)

// hideConnection registers the secrets in a connection string or SAS URL,
// which no API is sent.
func (l *loader) hideConnection(text string) {
	for _, match := range connectionSecret.FindAllStringSubmatch(text, -1) {
		value := strings.TrimSpace(strings.Join(match[1:], ""))
		inQuery, _, _ := strings.Cut(value, "&")
		for _, spelling := range []string{value, inQuery} {
			l.secrets.Add(spelling)
			if decoded, err := url.PathUnescape(spelling); err == nil {
				l.secrets.Add(decoded)
			}
		}
	}
}

// refuseSensitive keeps secrets out of an argument that is stored or shown.
func (b *block) refuseSensitive(name, fate string) {
	if b.evaluated[name].preview.Sensitive() {
		b.invalid(name, "This value is sensitive, as is every result of env(), and it would be %s. If it is no secret, wrap it in nonsensitive().", fate)
	}
}
