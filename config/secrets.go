package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/secret"
)

// A value from env() is registered by the use it is put to. Masking every one
// would blank out base URLs and folders in messages, and dates in tables.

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
		text = strings.TrimSpace(text)
		switch {
		case isHTTP(text): // sensitive as a whole, as a webhook's URL is
			l.secrets.AddURL(text)
			_, afterScheme, _ := strings.Cut(text, "//")
			_, path, _ := strings.Cut(afterScheme, "/")
			for _, at := range secret.MachineMade(path) {
				l.secrets.Add(path[at[0]:at[1]])
			}
		case secret.IsCommonplace(text):
		case declared:
			l.secrets.AddCredential(text)
		default:
			l.hideInMessages(text)
		}
	})
}

// hideInMessages is for a value that is no credential. Users are often named like the
// program, and a mask in each command that a message advises would only give that away.
func (l *loader) hideInMessages(text string) {
	if text != "decant" {
		l.secrets.Add(text)
	}
}

// hideNamed is hideSent for headers, a query or a body, where a name such as
// Authorization says more. It reports whether one of them did.
func (l *loader) hideNamed(v expr.Value) (found bool) {
	for _, variant := range v.Variants() {
		l.hideSent(variant)
	}
	eachNamed(v, func(name string, item expr.Value) {
		for _, value := range item.Variants() {
			if value.IsPlain() && l.secrets.AddSent(name, value.Text, value.Sensitive()) {
				found = true
			}
		}
	})
	return found
}

// hideLogin registers what an auth block sends. There a name such as token is
// surely a credential, while in a source's request it may be a filter.
func (l *loader) hideLogin(v expr.Value) {
	eachNamed(v, func(name string, item expr.Value) {
		if item.IsPlain() {
			l.secrets.AddSent(name, item.Text, true)
		}
	})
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
		l.secrets.AddURL(text)
		// A sensitive value is also judged by its parameter's name.
		secret.InURL(text, func(name, value string) {
			eachSecret(variant, func(sensitive string) {
				if sensitive == value || sensitive == text {
					l.secrets.AddSent(name, value, true)
				}
			})
		})
	}
}

var connectionSecret = lazy.Regexp(`(?i)(?:^|[;?&:])\s*(?:password|pwd|accountkey|sharedaccesssignature|sig|client ?secret)\s*=\s*(?:\{((?:[^}]|\}\})*)\}|"([^"]*)"|'([^']*)'|([^;]*))|^[a-z]+://[^:/]*:(.*)@`)

// hideConnection registers the secrets in a connection string or SAS URL,
// which no API is sent.
func (l *loader) hideConnection(text string) {
	for _, match := range connectionSecret.FindAllStringSubmatch(text, -1) {
		value := strings.TrimSpace(strings.Join(match[1:], ""))
		inQuery, _, _ := strings.Cut(value, "&")
		for _, form := range []string{value, inQuery} {
			l.secrets.Add(form)
			if decoded, err := url.PathUnescape(form); err == nil {
				l.secrets.Add(decoded)
			}
		}
	}
}

// refuseSensitive keeps secrets out of an argument that is stored or shown.
func (b *block) refuseSensitive(name, fate string) {
	if b.evaluated[name].preview.Sensitive() {
		b.Invalid(name, "This value is sensitive, as is every result of env(), and it would be %s. If it is no secret, wrap it in nonsensitive().", fate)
	}
}
