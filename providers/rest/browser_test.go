package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"testing"

	"golang.org/x/oauth2"

	"github.com/decant/decant/providers"
)

func newConsentService(t *testing.T) *service {
	s := newService(t, "authorization_code")
	o := s.auth.OAuth2
	o.AuthURL, o.Scopes, o.Params = s.tokens.URL+"/authorize?tenant=1", []string{"read"}, params("access_type", "offline")
	return s
}

// comeBack plays the browser that the service sends back to decant.
func comeBack(t *testing.T, asked url.Values, answer string) int {
	response, err := http.Get(asked.Get("redirect_uri") + "?" + answer)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func login(t *testing.T, s *service, browse func(asked url.Values)) error {
	return newTestClient(Options{}).Login(t.Context(), s.auth, providers.TLS{}, func(address string) {
		u, err := url.Parse(address)
		equal(t, err, nil)
		browse(u.Query())
	})
}

func TestBrowserLogin(t *testing.T) {
	s := newConsentService(t)
	s.load("").run(t).failed(t, "decant login auth.shop")

	var asked url.Values
	equal(t, login(t, s, func(query url.Values) {
		asked = query
		equal(t, comeBack(t, asked, "code=stale&state=other"), 400)
		equal(t, comeBack(t, asked, "code=stale"), 400)
		equal(t, comeBack(t, asked, "code=granted&state="+asked.Get("state")), 200)
	}), nil)
	same(t, []string{asked.Get("tenant"), asked.Get("scope"), asked.Get("access_type"), asked.Get("code_challenge_method")}, "1", "read", "offline", "S256")
	form := formOf(s.tokens.requests[0])
	same(t, []string{form.Get("code"), form.Get("redirect_uri"), oauth2.S256ChallengeFromVerifier(form.Get("code_verifier"))},
		"granted", asked.Get("redirect_uri"), asked.Get("code_challenge"))

	s.load("").run(t).loaded(t, 1)
	s.expire()
	s.load("").run(t).loaded(t, 1)
	equal(t, s.tokens.count(), 2)
}

func TestBrowserLoginFails(t *testing.T) {
	s := newConsentService(t)
	answer := func(query string) func(url.Values) {
		return func(asked url.Values) { comeBack(t, asked, query+"&state="+asked.Get("state")) }
	}
	failsWith(t, login(t, s, answer("error=access_denied&error_description=no%1B")), "did not authorize decant: access_denied no")

	ctx, cancel := context.WithCancel(t.Context())
	equal(t, errors.Is(NewClient(Options{}).Login(ctx, s.auth, providers.TLS{}, func(string) { cancel() }), context.Canceled), true)

	s.auth.OAuth2.TokenURL = serve(t, ok(`{"access_token":"access-0","expires_in":3600}`)).URL
	failsWith(t, login(t, s, answer("code=granted")), "gave no refresh token", "offline_access")
	s.load("").run(t).loaded(t, 1)

	never := func(url.Values) { t.Error("the browser was opened") }
	s.auth.OAuth2.RedirectURL = "https://shop.example/callback"
	failsWith(t, login(t, s, never), "redirect_url must be an http:// address of this machine")
	s.auth.OAuth2.RedirectURL = s.api.URL
	failsWith(t, login(t, s, never), "choose another in redirect_url")
	writeTokenFile(t, s, "{")
	failsWith(t, login(t, s, never), "is damaged")
	s.auth = &providers.Auth{Label: "key", Kind: "bearer"}
	failsWith(t, login(t, s, never), "auth.key needs no login")
}

func TestBrowserLoginWithAPrivateCA(t *testing.T) {
	s := newConsentService(t)
	server, caFile := serveTLS(t, &tls.Config{}, ok(`{"access_token":"access-0","refresh_token":"refresh-0"}`))
	s.auth.OAuth2.TokenURL = server.URL
	consent := func(address string) {
		u, _ := url.Parse(address)
		comeBack(t, u.Query(), "code=granted&state="+u.Query().Get("state"))
	}
	failsWith(t, newTestClient(Options{}).Login(t.Context(), s.auth, providers.TLS{}, consent), "ca_file")
	equal(t, newTestClient(Options{}).Login(t.Context(), s.auth, providers.TLS{CAFile: caFile}, consent), nil)
}
