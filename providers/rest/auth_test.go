package rest

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// service is an API that takes only its newest access token, and a token
// endpoint that takes each refresh token once.
type service struct {
	api, tokens *api
	auth        *providers.Auth

	mu       sync.Mutex
	issued   int
	expired  bool
	lifetime int
	onIssue  func()
}

func newService(t *testing.T, grant string) *service {
	s := &service{lifetime: 3600}
	s.tokens = serve(t, func(w http.ResponseWriter, r seen) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if form := formOf(r); form.Has("refresh_token") && form.Get("refresh_token") != fmt.Sprint("refresh-", s.issued) {
			respond(400, `{"error":"invalid_grant"}`)(w, r)
			return
		}
		s.issued++
		if s.expired = false; s.onIssue != nil {
			s.onIssue()
		}
		fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":"%d"}`, s.issued, s.lifetime)
	})
	s.api = serve(t, func(w http.ResponseWriter, r seen) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch sent := r.Header.Get("Authorization"); {
		case s.expired || sent != fmt.Sprint("Bearer access-", s.issued) || r.URL.Path == "/denied":
			respond(401, "rejected "+sent)(w, r)
		case r.URL.Path == "/broken":
			respond(500, "")(w, r)
		default:
			ok(oneRecord)(w, r)
		}
	})
	s.auth = &providers.Auth{Label: "shop", Kind: "oauth2", TokenFile: filepath.Join(t.TempDir(), "dir", "tokens.json"), OAuth2: &providers.OAuth2{
		Grant: grant, TokenURL: s.tokens.URL, ClientID: "client", ClientSecret: "client-secret",
	}}
	if grant == "refresh_token" {
		s.auth.OAuth2.RefreshToken = "refresh-0"
	}
	return s
}

func formOf(r seen) url.Values {
	form, _ := url.ParseQuery(r.body)
	return form
}

func (s *service) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expired = true
}

// load is a run of its own, unless it is given a client.
func (s *service) load(path string) load {
	return load{url: s.api.URL + path, HTTP: providers.HTTP{Auth: s.auth}}
}

func together(t *testing.T, l load) []error {
	errs := make([]error, 8)
	var workers sync.WaitGroup
	for i := range errs {
		workers.Go(func() { errs[i] = l.run(t).err })
	}
	workers.Wait()
	return errs
}

func TestFixedCredentials(t *testing.T) {
	server := serve(t, ok(oneRecord))
	for _, auth := range []*providers.Auth{
		{Kind: "basic", Username: "sk_test"},
		{Kind: "bearer", Token: "abc"},
		{Kind: "api_key", Header: "Authorization", Token: "Key abc"},
		{Kind: "api_key", Query: "api_key", Token: "s3+cret"},
	} {
		load{url: server.URL + "/?a=1", HTTP: providers.HTTP{Auth: auth}}.run(t).loaded(t, 1)
	}
	o := load{url: strings.Replace(server.URL, "//", "//me:pass@", 1)}.run(t).loaded(t, 1)
	equal(t, o.documents[0].Response.URL, server.URL)
	same(t, server.header("Authorization"), "Basic c2tfdGVzdDo=", "Bearer abc", "Key abc", "", "Basic bWU6cGFzcw==")
	equal(t, server.uris()[3], "/?a=1&api_key=s3%2Bcret")

	_, err := NewClient(Options{}).newSender(&providers.HTTP{Auth: &providers.Auth{Label: "shop", Kind: "bearer", Token: "\n"}})
	failsWith(t, err, "auth.shop: the credential is empty")
}

func TestEightWorkersMeetAnExpiredToken(t *testing.T) {
	for _, grant := range []string{"client_credentials", "refresh_token"} {
		for name, client := range map[string]*Client{"in one run": newTestClient(Options{}), "in eight runs": nil} {
			t.Run(grant+" "+name, func(t *testing.T) {
				s := newService(t, grant)
				l := s.load("")
				l.client = client
				equal(t, errors.Join(together(t, l)...), nil)
				equal(t, s.tokens.count(), 1)
				s.expire()
				equal(t, errors.Join(together(t, l)...), nil)
				equal(t, s.tokens.count(), 2)
			})
		}
	}
}

func TestTokenIsRenewedOnlyOnceFor401(t *testing.T) {
	s := newService(t, "client_credentials")
	secrets := &secret.Set{}
	l := s.load("/denied")
	l.client = newTestClient(Options{Secrets: secrets})
	l.run(t).failed(t, "status 401", "rejected Bearer (sensitive)", "Check the credentials of auth.shop")
	same(t, s.api.header("Authorization"), "Bearer access-1", "Bearer access-2")
	equal(t, secrets.DataScrubber()("access-1 refresh-2 client-secret"), "*** *** ***")
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	t.Parallel()
	s := newService(t, "refresh_token")
	s.lifetime = 1
	l := s.load("")
	l.client = newTestClient(Options{})
	l.run(t).loaded(t, 1)
	time.Sleep(900 * time.Millisecond)
	l.run(t).loaded(t, 1)
	same(t, s.api.header("Authorization"), "Bearer access-1", "Bearer access-2")
}

func TestRotatedRefreshTokenSurvives(t *testing.T) {
	t.Run("a failed load", func(t *testing.T) {
		s := newService(t, "refresh_token")
		s.load("/broken").run(t).failed(t, "status 500")
		s.expire()
		s.load("").run(t).loaded(t, 1)
		same(t, s.tokens.each(func(r seen) string { return formOf(r).Get("refresh_token") }), "refresh-0", "refresh-1")
	})
	t.Run("an interrupt during the exchange", func(t *testing.T) {
		s := newService(t, "refresh_token")
		ctx, cancel := context.WithCancel(t.Context())
		s.onIssue = func() {
			cancel()
			time.Sleep(20 * time.Millisecond)
		}
		l := s.load("")
		l.ctx = ctx
		equal(t, errors.Is(l.run(t).err, context.Canceled), true)
		s.expire()
		s.load("").run(t).loaded(t, 1)
	})
	t.Run("a new secret, scope and label", func(t *testing.T) {
		s := newService(t, "refresh_token")
		s.load("").run(t).loaded(t, 1)
		s.auth.Label, s.auth.OAuth2.ClientSecret, s.auth.OAuth2.Scopes = "store", "another", []string{"read"}
		s.load("").run(t).loaded(t, 1)
		same(t, s.api.header("Authorization"), "Bearer access-1", "Bearer access-2")
	})
	t.Run("a run against another environment", func(t *testing.T) {
		s, other := newService(t, "refresh_token"), newService(t, "refresh_token")
		other.auth.TokenFile = s.auth.TokenFile
		s.load("").run(t).loaded(t, 1)
		other.load("").run(t).loaded(t, 1)
		s.expire()
		s.load("").run(t).loaded(t, 1)
	})
	t.Run("but not a new configured one", func(t *testing.T) {
		s := newService(t, "refresh_token")
		s.load("").run(t).loaded(t, 1)
		s.auth.OAuth2.RefreshToken = "revoked-token"
		s.load("").run(t).failed(t, "auth.shop: POST", "invalid_grant", "set refresh_token to a new one")
		equal(t, s.tokens.count(), 2)
	})
}

func TestClientAuthentication(t *testing.T) {
	const basic = "Basic Y2xpZW50OmElMkJi" // client:a%2Bb
	const form = "audience=orders&grant_type=client_credentials&scope=read+write"
	for clientAuth, want := range map[string][]string{
		"basic": {basic + " " + form},
		"body":  {" " + form + "&client_id=client&client_secret=a%2Bb"},
		"":      {basic + " " + form, " " + form + "&client_id=client&client_secret=a%2Bb"},
	} {
		s := newService(t, "client_credentials")
		endpoint := serve(t, func(w http.ResponseWriter, r seen) {
			if r.number < len(want) {
				respond(401, `{"error":"invalid_client"}`)(w, r)
			} else {
				ok("access_token=access-0&token_type=bearer")(w, r)
			}
		})
		o := s.auth.OAuth2
		o.TokenURL, o.ClientAuth, o.ClientSecret, o.Scopes, o.Params = endpoint.URL, clientAuth, "a+b", []string{"read", "write"}, params("audience", "orders")
		s.load("").run(t).loaded(t, 1)
		same(t, endpoint.each(func(r seen) string { return r.Header.Get("Authorization") + " " + r.body }), want...)
		equal(t, endpoint.header("Content-Type")[0], "application/x-www-form-urlencoded")
	}
}

// These are the reasons why the exchange is not x/oauth2's.
func TestTokenEndpointsAsTheyAre(t *testing.T) {
	answering := func(t *testing.T, handlers ...handler) (*service, *api) {
		s, endpoint := newService(t, "refresh_token"), serve(t, inTurn(handlers...))
		s.auth.OAuth2.TokenURL = endpoint.URL
		return s, endpoint
	}
	for name, answer := range map[string]handler{
		"JSON labelled as text":   ok(`{"access_token":"access-0","expires_in":3600}`, "Content-Type", "text/plain"),
		"a fractional expires_in": ok(`{"access_token":"access-0","expires_in":3599.5}`, "Content-Type", "application/json"),
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := answering(t, answer)
			s.load("").run(t).loaded(t, 1)
			contains(t, readTokenFile(t, s), "renew_at")
		})
	}
	t.Run("a refresh token beside an error is kept", func(t *testing.T) {
		s, _ := answering(t, ok(`{"refresh_token":"refresh-1"}`))
		s.load("").run(t).failed(t, "no access_token")
		contains(t, readTokenFile(t, s), "refresh-1")
	})
	t.Run("a refused grant is not sent again", func(t *testing.T) {
		s, endpoint := answering(t, respond(400, `{"error":"invalid_grant"}`))
		s.load("").run(t).failed(t, "invalid_grant")
		equal(t, endpoint.count(), 1)
	})
	t.Run("a 500 does not change how the client is named", func(t *testing.T) {
		s, endpoint := answering(t, respond(500, ""), ok(`{"access_token":"access-0"}`))
		s.load("").run(t).loaded(t, 1)
		equal(t, strings.Contains(endpoint.bodies()[1], "client_secret"), false)
	})
}

func TestTokenEndpointFails(t *testing.T) {
	stranger := serve(t, ok(`{"access_token":"access-0"}`))
	for want, handle := range map[string]handler{
		`in the auth block. The response begins: {"error":"invalid_client","secret":"(sensitive)"}`: respond(401, `{"error":"invalid_client","secret":"client-secret"}`),
		`no access_token: the response has the fields ["token"]`:                                    ok(`{"token":"planted"}`),
		"the service refused: bad_code try again":                                                   ok(`{"error":"bad_code","error_description":"try again"}`),
		"the response is a web page":                                                                ok("<html>Sign in</html>"),
		"the response broke off":                                                                    cutOff(`{"access_token":"planted","x":`),
		"the body holds a secret":                                                                   respond(307, "", "Location", stranger.URL),
	} {
		s := newService(t, "client_credentials")
		s.auth.OAuth2.TokenURL = serve(t, handle).URL
		o := s.load("").run(t).failed(t, "auth.shop: POST", want)
		equal(t, holdsPlanted(fmt.Sprint(o.err, o.warnings)), false)
		equal(t, s.api.count(), 0)
	}
	equal(t, stranger.count(), 0)
}

func TestJWTBearer(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 1024)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(nil)
	for algorithm, key := range map[string]crypto.Signer{"RS256": rsaKey, "ES384": ecKey, "EdDSA": edKey} {
		s := newService(t, "jwt_bearer")
		der, _ := x509.MarshalPKCS8PrivateKey(key)
		o := s.auth.OAuth2
		o.PrivateKey = strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "\n", `\n`)
		o.ClientSecret, o.Scopes, o.Params = "", []string{"read"}, params("sub", "loader", "kid", "k1")
		s.load("").run(t).loaded(t, 1)

		form := formOf(s.tokens.requests[0])
		assertion, err := jwt.Parse(form.Get("assertion"), func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithValidMethods([]string{algorithm}), jwt.WithIssuer("client"), jwt.WithSubject("loader"), jwt.WithAudience(s.tokens.URL), jwt.WithExpirationRequired())
		if err != nil {
			t.Fatal(err)
		}
		equal(t, fmt.Sprint(assertion.Header["kid"], " ", assertion.Claims.(jwt.MapClaims)["scope"]), "k1 read")
		form.Del("assertion")
		equal(t, form.Encode(), "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&scope=read")
	}
	s := newService(t, "jwt_bearer")
	s.auth.OAuth2.PrivateKey = "key.pem"
	_, err := NewClient(Options{}).newSender(&providers.HTTP{Auth: s.auth})
	failsWith(t, err, `file("key.pem")`)
}

func sessionAuth(t *testing.T, endpoint *api, path string) *providers.Auth {
	return &providers.Auth{Label: "erp", Kind: "login", Header: "Cookie", TokenFile: filepath.Join(t.TempDir(), "tokens.json"), Login: &providers.Login{
		Request:   providers.Request{URL: endpoint.URL, Body: []byte(`{"password":"x"}`), BodyKind: "json"},
		TokenPath: jsonPath(path), Prefix: "sid=",
	}}
}

func TestLoginSession(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r seen) { fmt.Fprintf(w, `{"session":{"id":"planted-%d"}}`, r.number) })
	server := serve(t, inTurn(ok(oneRecord), respond(401, ""), ok(oneRecord)))
	l := load{url: server.URL, HTTP: providers.HTTP{Auth: sessionAuth(t, endpoint, "$.session.id"), IgnoreStatus: []int{401}}}
	l.run(t).loaded(t, 1)
	l.run(t).loaded(t, 1)
	l.Auth.Login.Request.Body = []byte(`{"password":"y"}`)
	l.run(t).loaded(t, 1)
	same(t, server.header("Cookie"), "sid=planted-1", "sid=planted-1", "sid=planted-2", "sid=planted-3")
	equal(t, endpoint.requests[0].Method+" "+endpoint.requests[0].body, `POST {"password":"x"}`)

	for _, path := range []string{"$.token", "$.session"} {
		l.Auth = sessionAuth(t, endpoint, path)
		equal(t, holdsPlanted(l.run(t).failed(t, "no token at "+path, `["session"]`).err.Error()), false)
	}
}

func TestWrongPasswordIsTriedOnce(t *testing.T) {
	for _, refuse := range []handler{respond(401, "wrong password"), ok(`{"error":"wrong password"}`)} {
		endpoint := serve(t, refuse)
		l := load{url: endpoint.URL + "/data", client: newTestClient(Options{}), HTTP: providers.HTTP{Auth: sessionAuth(t, endpoint, "$.id")}}
		for _, err := range append(together(t, l), l.run(t).err) {
			failsWith(t, err, "auth.erp")
		}
		equal(t, endpoint.count(), 1)
	}
}
