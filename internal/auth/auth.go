// Package auth holds the kinds of auth block. A kind says how a request shows its
// credentials, and where a token comes from. Package rest decides which hosts may
// see them, keeps tokens in the token file, and renews them.
package auth

import (
	"errors"
	"net/http"
	"strings"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// Kinds are the first labels that an auth block may have.
var Kinds = []*Kind{
	basic,
	bearer,
	apiKey,
	oauth,
	login,
}

// Kind is a kind of auth block.
type Kind struct {
	language.Block
	// Decode reads the kind's own arguments. Those that have no field go in Own.
	Decode func(language.Decoder, *providers.Auth)
	// New sends nothing. It tells secrets of the credentials, as a Go program may have skipped Decode.
	New func(spec *providers.Auth, secrets *secret.Set) (Method, error)
	// Traits is nil for a kind that has none.
	Traits func(*providers.Auth) Traits
}

// Traits are what the rest of decant must know of an auth block.
type Traits struct {
	// Rotates is set when getting a token may use up a refresh token.
	Rotates bool
	// UsesBrowser is set when decant login applies. The Issuer is then an Authorizer.
	UsesBrowser bool
}

// TraitsOf takes nil for a source without auth.
func TraitsOf(spec *providers.Auth) Traits {
	if spec == nil {
		return Traits{}
	}
	if kind := language.Find(Kinds, spec.Kind); kind != nil && kind.Traits != nil {
		return kind.Traits(spec)
	}
	return Traits{}
}

// Method is an auth block, ready for use from several goroutines.
type Method struct {
	// Send adds the credentials to req and passes it to next. It is called for each
	// attempt and redirect at a trusted host, just before sending, so it can sign
	// req, and it can call next again to answer a challenge. Without an Issuer, token is empty.
	Send func(req *http.Request, token string, next http.RoundTripper) (*http.Response, error)
	// Header or Query names what carries the credential, so that it is masked.
	Header, Query string
	// Issuer is nil when the kind needs no token.
	Issuer Issuer
}

// inHeader is the Method that sends value in a header, followed by from's token if there is one.
func inHeader(name, value string, from Issuer) (Method, error) {
	send := func(req *http.Request, token string, next http.RoundTripper) (*http.Response, error) {
		req.Header.Set(name, value+token)
		return next.RoundTrip(req)
	}
	_, err := web.HeaderValue(name, value)
	return Method{Send: send, Header: name, Issuer: from}, err
}

// fixedKey returns a credential that the configuration gives.
func fixedKey(text string, secrets *secret.Set) (string, error) {
	key := strings.TrimSpace(text)
	if key == "" {
		return "", errors.New("the credential is empty; check the variable that supplies it")
	}
	secrets.AddCredential(key)
	return key, nil
}
