package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers/secret"
)

// This file is what the kinds that fetch tokens have in common.

// DefaultTokenFile is relative to the configuration.
const DefaultTokenFile = ".decant/tokens.json"

var tokenFile = language.Argument{Name: "token_file", Type: language.File, Default: DefaultTokenFile, Doc: "Where tokens are kept between runs."}

// Issuer obtains tokens, one at a time.
type Issuer struct {
	// FormerGrants are what Grant was under the addresses that the block has moved from.
	FormerGrants []string
	// Grant and Settings digest what a refresh token, and an access token, belong
	// to. The token file stores both, so they must never change.
	Grant, Settings string
	// Issue is given the last refresh token received, if any. Beside an error it
	// may return a Token whose Refresh must be kept.
	Issue func(ctx context.Context, s Sender, refresh string) (Token, error)
	// Authorize is the browser step. It hands visit the address to open, and the code to
	// enter there if there is one; redeem turns the consent into a token.
	Authorize func(ctx context.Context, s Sender, visit func(url, code string)) (redeem func() (Token, error), err error)
}

// Token is what an Issuer hands out, in the form of the token file.
type Token struct {
	Access  string    `json:"access_token,omitempty"`
	RenewAt time.Time `json:"renew_at,omitzero"` // zero: at a 401
	Refresh string    `json:"refresh_token,omitempty"`
	// Cookies came with the token, as NAME=VALUE.
	Cookies []string `json:"cookies,omitempty"`
	// Fleeting keeps the token out of the token file.
	Fleeting bool `json:"-"`
}

const shortestSession = 8

// Conceal tells secrets of t. A cookie may as well hold a language or a tenant's
// id, which records rightly have too, so its name and shape decide.
func (t Token) Conceal(secrets *secret.Set) {
	secrets.AddCredential(t.Access)
	secrets.AddCredential(t.Refresh)
	for _, pair := range t.Cookies {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.Trim(value, `"`)
		namesSecret := secret.Judge(name) >= secret.Likely // and not org_key or app_id
		mayBeSession := len(secret.MachineMade(value)) > 0 || namesSecret && len(value) >= shortestSession && !secret.IsCommonplace(value)
		if !secrets.AddSent(name, value, namesSecret) && mayBeSession {
			secrets.AddCredential(pair)
			secrets.AddGuess(value)
		}
	}
}

// Sender sends requests for tokens, retried, traced and masked like any other.
type Sender interface {
	web.Reporter
	// Exchange returns the last Answer, if there was one, beside an error too.
	Exchange(context.Context, Exchange) (Answer, error)
}

// Exchange is a request for a token.
type Exchange struct {
	Request web.Request
	// Read takes a successful answer. The Sender makes its access token secret, and checks it.
	Read func(Answer) (Token, error)
	// Hint, when set, may name the way out of a refusal with this body.
	Hint func(body []byte) string
	// EndsAt, when set, reports whether a redirect is itself the answer, and so is not followed.
	EndsAt func(Answer) bool
	// Irrevocable lets an attempt finish after the run is cancelled.
	Irrevocable bool
}

// MostAnswerSize is how much of an Answer is read.
const MostAnswerSize = 1 << 20

// Answer is the response to an Exchange.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	// Cookies are those that the request's own origin has set, in redirects too.
	Cookies []*http.Cookie
	SentAt  time.Time
	Token   Token // what Read found
}

// longestMargin is how long before it expires a token is renewed at most. Some
// services refuse to renew one early.
const longestMargin = 20 * time.Second

func renewalTime(issued time.Time, lifetime time.Duration) time.Time {
	if lifetime <= 0 {
		return time.Time{}
	}
	return issued.Add(lifetime - min(lifetime/10, longestMargin)).UTC()
}

func digest(settings ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

// outline describes a response that may hold secrets, by its field names alone.
func outline(answer []byte) string {
	const mostNames = 20
	if strings.HasPrefix(http.DetectContentType(answer), "text/html") {
		return "the response is a web page"
	}
	body := gjson.ParseBytes(answer)
	if !body.IsObject() {
		return "the response is not a JSON object"
	}
	var names []string
	for name := range body.ForEach {
		names = append(names, name.Str)
		if len(names) == mostNames {
			break
		}
	}
	return fmt.Sprintf("the response has the fields %q", names)
}
