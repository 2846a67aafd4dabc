package rest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/decant/decant/providers"
)

// signsIn is a server that answers /login with signIn, and any other path with data.
func signsIn(t *testing.T, settings providers.Login, signIn, data handler) (*api, load) {
	server := serve(t, func(w http.ResponseWriter, r seen) {
		if r.URL.Path == "/login" {
			signIn(w, r)
		} else {
			data(w, r)
		}
	})
	settings.Request.URL, settings.Prefix = server.URL+"/login", "Bearer "
	spec := &providers.Auth{Label: "erp", Kind: "login", TokenFile: filepath.Join(t.TempDir(), "tokens.json"), Login: &settings}
	return server, load{url: server.URL + "/data", HTTP: providers.HTTP{Auth: spec}}
}

func TestALoginFindsItsToken(t *testing.T) {
	const bearer = "Bearer planted-1"
	inHeader, inCookie := providers.Login{TokenHeader: "x-token"}, providers.Login{TokenCookie: "sid"}
	for name, c := range map[string]struct {
		providers.Login
		answer                handler
		authorization, cookie string
	}{
		"text":               {answer: ok("\ufeffplanted-1\r\n"), authorization: bearer},
		"JSON text":          {answer: ok(`"planted\u002d1"`), authorization: bearer},
		"text with prefix":   {answer: ok(bearer), authorization: bearer},
		"header":             {inHeader, respond(204, "", "X-Token", "planted-1"), bearer, ""},
		"header with prefix": {inHeader, ok("", "X-Token", bearer), bearer, ""},
		"cookie":             {inCookie, ok("{}", "Set-Cookie", `sid="planted 1"; HttpOnly`, "Set-Cookie", "node=2"), "", `sid="planted 1"; node=2`},
		"cookie of a form":   {inCookie, respond(302, "", "Location", "/home", "Set-Cookie", "sid=planted-1"), "", "sid=planted-1"},
		"deleted cookies": {inCookie, ok("", "Set-Cookie", "sid=old", "Set-Cookie", "a=1; Max-Age=0", "Set-Cookie", "b=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT",
			"Set-Cookie", "sid=planted-1"), "", "sid=planted-1"},
		"path and cookie": {providers.Login{TokenPath: jsonPath("$.t")}, ok(`{"t":"planted-1"}`, "Set-Cookie", "node=2"), bearer, "node=2"},
	} {
		t.Run(name, func(t *testing.T) {
			server, l := signsIn(t, c.Login, c.answer, ok(oneRecord))
			l.run(t).loaded(t, 1)
			same(t, server.uris(), "/login", "/data")
			same(t, server.header("Authorization"), "", c.authorization)
			same(t, server.header("Cookie"), "", c.cookie)
		})
	}
}

func TestALoginWithoutItsTokenSaysWhatCame(t *testing.T) {
	for want, c := range map[string]struct {
		providers.Login
		answer handler
	}{
		`fields ["ok"], and it sets the cookies ["AuthSession"]`: {answer: ok(`{"ok":"planted"}`, "Set-Cookie", "AuthSession=planted-1")},
		"more than one word":                  {answer: ok("wrong planted password")},
		"a web page":                          {answer: ok("<html>planted</html>")},
		`no cookie sid, only ["AuthSession"]`: {providers.Login{TokenCookie: "sid"}, ok("", "Set-Cookie", "AuthSession=planted-1")},
		`"X-Subject-Token"]`:                  {providers.Login{TokenHeader: "X-Token"}, ok("", "X-Subject-Token", "planted-1")},
	} {
		_, l := signsIn(t, c.Login, c.answer, ok(oneRecord))
		equal(t, holdsPlanted(l.run(t).failed(t, want).err.Error()), false)
	}
}

func TestACookieOutlivesTheRunOnlyWithExpiresAfter(t *testing.T) {
	for _, c := range []struct {
		life   string
		after  time.Duration
		second string
	}{
		{"", 0, "sid=planted-3"},
		{"Max-Age=600", 0, "sid=planted-3"},
		{"", time.Hour, "sid=planted-1"},
		{"Expires=Fri, 01 Jan 2100 00:00:00 GMT", time.Hour, "sid=planted-1"},
	} {
		signIn := func(w http.ResponseWriter, r seen) {
			w.Header().Set("Set-Cookie", fmt.Sprintf("sid=planted-%d; %s", r.number, c.life))
		}
		server, l := signsIn(t, providers.Login{TokenCookie: "sid", ExpiresAfter: c.after}, signIn, ok(oneRecord))
		l.run(t).loaded(t, 1)
		l.run(t).loaded(t, 1)
		equal(t, server.header("Cookie")[server.count()-1], c.second)
		_, err := os.Stat(l.Auth.TokenFile)
		equal(t, err == nil, c.after != 0)
	}
}

func TestCookiesStayWithTheirOrigin(t *testing.T) {
	other := serve(t, ok(oneRecord, "Set-Cookie", "foreign=1"))
	server, l := signsIn(t, providers.Login{TokenHeader: "X-Token"},
		ok("", "X-Token", "planted-1", "Set-Cookie", "node=2; Domain=127.0.0.1"), respond(302, "", "Location", other.URL+"/file"))
	l.TrustedHosts = []string{other.URL}
	l.Request = fixed(providers.Request{URL: l.url, Headers: params("Cookie", "node=1; lang=de")})
	l.run(t).loaded(t, 1)
	same(t, server.header("Cookie"), "", "lang=de; node=2")
	same(t, other.header("Cookie"), "node=1; lang=de")
	same(t, other.header("Authorization"), "Bearer planted-1")

	_, l = signsIn(t, providers.Login{TokenCookie: "foreign"}, respond(302, "", "Location", other.URL+"/set"), ok(oneRecord))
	l.run(t).failed(t, "set no cookie foreign")

	_, l = signsIn(t, providers.Login{TokenCookie: "sid"}, ok("", "Set-Cookie", "sid=planted-1"), ok(oneRecord))
	l.url = other.URL
	l.run(t).failed(t, "goes back only to", `prefix = "sid="`)
	equal(t, other.count(), 2)
}

func TestALoginsRedirectCarriesItsCookies(t *testing.T) {
	server, l := signsIn(t, providers.Login{}, respond(303, "", "Location", "/token", "Set-Cookie", "sid=1"), func(w http.ResponseWriter, r seen) {
		fmt.Fprint(w, map[string]string{"/token": "planted-1", "/data": oneRecord}[r.URL.Path])
	})
	l.run(t).loaded(t, 1)
	same(t, server.header("Cookie"), "", "sid=1", "sid=1")
}

func TestAnEchoedCookieIsMasked(t *testing.T) {
	echo := func(w http.ResponseWriter, r seen) { http.Error(w, r.Header.Get("Cookie"), http.StatusBadRequest) }
	_, l := signsIn(t, providers.Login{TokenCookie: "sid", ExpiresAfter: time.Hour},
		ok("", "Set-Cookie", "sid=planted-1; Max-Age=600", "Set-Cookie", ".ASPXAUTH=planted-0A1B2C3D4E5F6A7B", "Set-Cookie", "lang=en-GB"), echo)
	for range 2 { // the second run has them from the token file
		equal(t, holdsPlanted(l.run(t).failed(t, "lang=en-GB").err.Error()), false)
	}
}
