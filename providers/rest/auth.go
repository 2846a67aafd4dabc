package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/time/rate"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// authenticator is an auth block in use.
type authenticator struct {
	label        string
	limiters     []*rate.Limiter
	trustedHosts []web.Origin

	// The credential goes in a header or the query: value, then the token if there is one.
	header, query string
	value         string
	tokens        *tokenKeeper // nil when value is all
}

func newAuthenticator(spec *providers.Auth, secrets *secret.Set) (*authenticator, error) {
	hosts, err := web.ParseTrustedHosts(spec.TrustedHosts)
	if err != nil {
		return nil, err
	}
	a := &authenticator{label: spec.Label, limiters: newLimiters(spec.RateLimit), trustedHosts: hosts, header: "Authorization"}
	var from issuer
	switch spec.Kind {
	case "basic":
		a.value = web.BasicAuth(spec.Username, spec.Password, secrets)
	case "bearer", "api_key":
		key := strings.TrimSpace(spec.Token)
		if key == "" {
			return nil, errors.New("the credential is empty; check the variable that supplies it")
		}
		secrets.AddCredential(key)
		if a.value = "Bearer " + key; spec.Kind == "api_key" {
			a.header, a.query, a.value = spec.Header, spec.Query, key
		}
	case "oauth2":
		a.value = "Bearer "
		from, err = newOAuth2(spec, a.trustedHosts, secrets)
	case "login":
		a.header, a.value = cmp.Or(spec.Header, a.header), spec.Login.Prefix
		from, err = newSession(spec.Login, a.trustedHosts, secrets)
	default:
		err = fmt.Errorf("%q is not a kind of auth", spec.Kind)
	}
	if err == nil && a.query == "" {
		_, err = web.HeaderValue(a.header, a.value)
	}
	if from != nil && err == nil {
		a.tokens = newTokenKeeper(spec, from, secrets)
	}
	return a, err
}

// currentToken is nil for an auth block whose credential is fixed.
func (a *authenticator) currentToken(ctx context.Context, s *sender) (*token, error) {
	if a.tokens == nil {
		return nil, nil
	}
	return a.tokens.get(ctx, s)
}

func (a *authenticator) sign(req *http.Request, t *token) {
	value := a.value
	if t != nil {
		value += t.Access
	}
	if a.query == "" {
		req.Header.Set(a.header, value)
	} else if req.URL.Query().Get(a.query) != value {
		req.URL.RawQuery = web.SetParam(req.URL.RawQuery, a.query, value)
	}
}
