package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

const tokenRetries = 2

// authenticator is an auth block in use. It gets the token for all its workers, one at a time.
type authenticator struct {
	auth.Method
	kind         *auth.Kind
	spec         *providers.Auth
	limiters     []*limiter
	trustedHosts []web.Origin
	file         tokenFile // as configured; see homeOf
	throttle     throttle  // of a tenant; other auth blocks have one for each source
	lines        keptLines

	current atomic.Pointer[token]
	turn    chan struct{} // a lock that a cancelled run stops waiting for; it guards the rest
	// failed answers those who were waiting at failedAt and, if final, all who
	// follow: repeating a wrong password can lock an account.
	failed   error
	failedAt time.Time
	final    bool
}

func newAuthenticator(spec *providers.Auth, secrets *secret.Set) (a *authenticator, err error) {
	kind := language.Find(auth.Kinds, spec.Kind)
	if kind == nil {
		return nil, fmt.Errorf("%q is not a kind of auth", spec.Kind)
	}
	a = &authenticator{
		kind:     kind,
		spec:     spec,
		limiters: newLimiters(spec.RateLimit),
		file:     tokenFile{cmp.Or(spec.TokenFile, auth.DefaultTokenFile)},
		lines:    keptLines{idle: map[lineEnd][]*http.Transport{}},
		turn:     make(chan struct{}, 1),
	}
	a.trustedHosts, err = web.ParseTrustedHosts(spec.TrustedHosts...)
	if err != nil {
		return nil, err
	}
	a.Method, err = kind.New(spec, secrets)
	return a, err
}

func (a *authenticator) rotates() bool { return auth.TraitsOf(a.spec).Rotates }

// Exchange uses the connections and timeout of the source that needs a token,
// but not its credentials or rate limit.
func (s *sender) Exchange(ctx context.Context, e auth.Exchange) (auth.Answer, error) {
	if access := s.stagedToken(e.Request); access != "" {
		return auth.Answer{Token: auth.Token{Access: access}}, nil
	}
	plain := *s
	plain.auth, plain.limiters, plain.throttle = nil, nil, &throttle{}
	req := e.Request.WithPublicHeader("Accept", "application/json")
	req.Trust = web.Trust{Hosts: s.auth.trustedHosts, Plain: req.URL.Scheme == "http"}.WithOrigin(req.URL)
	c := &call{sender: &plain, request: req, retries: tokenRetries, exchange: &e}
	var answer auth.Answer
	err := c.do(ctx, func(r *reply) (err error) {
		if _, err := r.keep(auth.MostAnswerSize); err != nil {
			return err
		}
		answer.Token, err = e.Read(c.answerOf(r))
		answer.Token.Conceal(s.secrets)
		if !httpguts.ValidHeaderFieldValue(answer.Token.Access) {
			answer.Token.Access = ""
			return errors.New("the token holds a control character, so no header can carry it")
		}
		return err
	})
	if c.reply != nil {
		answer.Status, answer.Body = c.reply.StatusCode, c.reply.start
	}
	return answer, err
}

func (c *call) answerOf(r *reply) auth.Answer {
	return auth.Answer{Status: r.StatusCode, Header: r.Header, Body: r.start, Cookies: web.CookiesFrom(c.request.URL, r.Response), SentAt: r.sentAt}
}

// endsAt reports whether a redirect brings the token, as a login form's does.
func (c *call) endsAt(response *http.Response) bool {
	isRedirect := response.StatusCode == http.StatusFound || response.StatusCode == http.StatusSeeOther
	return isRedirect && c.exchange != nil && c.exchange.EndsAt != nil && c.exchange.EndsAt(c.answerOf(&reply{Response: response}))
}

// Login runs the browser step of an authorization_code grant and saves the
// tokens. It hands visit the address for the user to open, and reaches the
// token endpoint with the CA and client certificate in files.
func (c *Client) Login(ctx context.Context, spec *providers.Auth, files providers.TLS, visit func(url string)) error {
	return c.LoginFor(ctx, spec, nil, files, visit)
}

// LoginFor is Login for an auth block that uses each. Only the control rows
// that rows name, as COLUMN=VALUE, may then use the tokens.
func (c *Client) LoginFor(ctx context.Context, spec *providers.Auth, rows []string, files providers.TLS, visit func(url string)) error {
	if auth.TraitsOf(spec).UsesCode {
		return fmt.Errorf("%s has a code to show beside its address, so it needs LoginWithCode", spec.Address())
	}
	return c.LoginWithCode(ctx, spec, rows, files, func(url, _ string) { visit(url) })
}

// LoginWithCode is LoginFor for a device_code grant too. Only with that does
// visit get a code, which the user enters at the address.
func (c *Client) LoginWithCode(ctx context.Context, spec *providers.Auth, rows []string, files providers.TLS, visit func(url, code string)) error {
	if !auth.TraitsOf(spec).UsesBrowser {
		return fmt.Errorf(`%s needs no login: only an auth "oauth2" with grant = "authorization_code" or "device_code" has a browser step`, spec.Address())
	}
	s, err := c.newSender(&providers.HTTP{Auth: spec, TLS: files})
	if err != nil {
		return err
	}
	if err := s.auth.login(ctx, &s, rows, visit); err != nil {
		return &authError{spec.Address(), err}
	}
	return nil
}

// authError is why an auth block cannot be used, or has no token.
type authError struct {
	address string
	cause   error
}

func (e *authError) Error() string {
	return fmt.Sprintf("%s: %v", e.address, e.cause)
}
func (e *authError) Unwrap() error { return e.cause }
