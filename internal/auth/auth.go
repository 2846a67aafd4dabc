// Package auth holds the kinds of auth block. A kind says how a request shows its
// credentials, and where a token comes from. Package rest decides which hosts may
// see them, keeps tokens in the token file, and renews them.
package auth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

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
	ntlm,
	digestAccess,
	awsSigV4,
	signed,
}

// Kind is a kind of auth block.
type Kind struct {
	language.Block
	// Schemes are the challenges in WWW-Authenticate that the kind answers.
	Schemes []string
	// Suspects, if set, is what to check after a 401 or 403. Many servers answer a wrong signature with either.
	Suspects string
	// Decode reads the kind's arguments. Decoder.Own reads those that have no field but Own.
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
	// UsesBrowser is set when decant login applies.
	UsesBrowser bool
	// UsesCode is set when that browser may be on another device, where a person enters a code.
	UsesCode bool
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
	// req, and it can call next again to answer a challenge. Without an Issuer, token is zero.
	Send func(req *http.Request, token Token, next Wire) (*http.Response, error)
	// Header or Query names what carries the credential, so that it is masked.
	Header, Query string
	// Issuer is nil when the kind needs no token.
	Issuer *Issuer
}

// Wire sends finished requests, each counted, traced and under the source's timeout.
type Wire interface {
	http.RoundTripper
	// Now is the time for a signature.
	Now() time.Time
	// AwaitTurn waits for the rate limits. Send must call it for each request after its first.
	AwaitTurn(context.Context) error
	// Connect returns a new connection to u's origin, which its first request opens.
	Connect(u *url.URL) Connection
	// Reuse returns a connection to u's origin that this auth block has kept, or nil.
	Reuse(u *url.URL) Connection
}

// Connection is one HTTP/1.1 connection that no other request uses. Once it has ended, RoundTrip gives ErrDisconnected.
type Connection interface {
	http.RoundTripper
	// Release keeps or closes it when the body of last is closed. Without a response it closes it at once.
	Release(last *http.Response, keep bool)
}

// ErrDisconnected is for a request that may be sent again over another Connection.
var ErrDisconnected = errors.New("the server has closed the connection")

// bodyOf leaves req's body unread.
func bodyOf(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// errNotConfigured is for a kind whose settings are all in Auth.Own.
var errNotConfigured = errors.New("this kind of auth can be declared only in a configuration")

// inHeader is the Method that sends value in a header, followed by from's token if there is one.
func inHeader(name, value string, from *Issuer) (Method, error) {
	send := func(req *http.Request, token Token, next Wire) (*http.Response, error) {
		req.Header.Set(name, value+token.Access)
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
