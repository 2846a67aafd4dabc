package web

import "github.com/decant/decant/providers"

// Reporter is how a kind of paginator or auth speaks to the user.
type Reporter interface {
	Observe(providers.Activity)
	// Warn masks the secrets in its message.
	Warn(layout string, args ...any)
	// Excerpt is the start of what a server sent, as one printable line without secrets.
	Excerpt(text []byte) string
}
