package rest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

const planted = "s3+cret/planted"

// The planted secret's end reads the same in every encoding but base64.
func holdsPlanted(text string) bool {
	return strings.Contains(text, "planted") || strings.Contains(text, "s3+c") || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("user:" + planted))[:20])
}

func TestSecretsAppearNowhere(t *testing.T) {
	echo := func(r seen) string { return fmt.Sprint(r.RequestURI, " ", r.Header) }
	stranger := serve(t, inTurn(ok(oneRecord), respond(401, ""), ok(oneRecord)))
	behaviours := map[string]handler{
		"400":           func(w http.ResponseWriter, r seen) { respond(400, echo(r))(w, r) },
		"500":           func(w http.ResponseWriter, r seen) { respond(500, echo(r))(w, r) },
		"cut excerpt":   respond(400, strings.Repeat("x", excerptLength-6)+planted),
		"cut body":      cutOff(`{"key":"` + planted[:6]),
		"not JSON":      func(w http.ResponseWriter, r seen) { ok(echo(r))(w, r) },
		"fail_when":     ok(`{"error":"` + planted + `"}`),
		"timeout":       stall,
		"hang-up":       hangUp,
		"success":       func(w http.ResponseWriter, r seen) { ok(oneRecord, "X-Echo", echo(r))(w, r) },
		"redirect loop": func(w http.ResponseWriter, r seen) { respond(302, "", "Location", r.RequestURI)(w, r) },
		"redirect": func(w http.ResponseWriter, r seen) {
			respond(302, "", "Location", stranger.URL+r.RequestURI+"&back="+url.QueryEscape(r.RequestURI))(w, r)
		},
		"next link": func(w http.ResponseWriter, r seen) {
			fmt.Fprintf(w, `{"data":[0],"next":%q}`, stranger.URL+r.RequestURI)
		},
	}
	for kind, c := range map[string]struct {
		auth    *providers.Auth
		request providers.Request
	}{
		"basic":             {auth: &providers.Auth{Kind: "basic", Username: "user", Password: planted}},
		"bearer":            {auth: &providers.Auth{Kind: "bearer", Token: planted}},
		"key in a header":   {auth: &providers.Auth{Kind: "api_key", Header: "X-Key", Token: planted}},
		"key in the query":  {auth: &providers.Auth{Kind: "api_key", Query: "k", Token: planted}},
		"configured header": {request: providers.Request{Headers: params("X-Key", planted)}},
		"configured query":  {request: providers.Request{Query: params("k", planted)}},
	} {
		for name, behave := range behaviours {
			t.Run(kind+"/"+name, func(t *testing.T) {
				var shown []string
				secrets := &secret.Set{}
				if c.auth == nil {
					secrets.Add(planted)
				}
				server := serve(t, behave)
				c.request.URL = server.URL + "/?a=1"
				l := paged("", byLink())
				l.client = newTestClient(Options{Secrets: secrets, Trace: func(line string) { shown = append(shown, line) }})
				l.Auth, l.Request, l.Retries, l.FailWhen = c.auth, fixed(c.request), 1, []format.Condition{when("$.error")}
				if name == "timeout" {
					l.Timeout = 10 * time.Millisecond
				}
				o := l.run(t)
				equal(t, len(shown) > 0, true)
				equal(t, name == "timeout" || holdsPlanted(server.everything()), true)
				for _, d := range o.documents {
					shown = append(shown, fmt.Sprint(d.Origin, d.Response))
				}
				if all := fmt.Sprint(o.err, o.warnings, shown); holdsPlanted(all) {
					t.Errorf("the secret shows in: %s", all)
				}
			})
		}
	}
	equal(t, stranger.count(), 12)
	if all := stranger.everything(); holdsPlanted(all) || strings.Contains(all, "Referer") {
		t.Errorf("another host received: %s", all)
	}
}

func TestCredentialsFollowOnlyToTrustedHosts(t *testing.T) {
	for _, trusted := range []bool{true, false} {
		other := serve(t, func(w http.ResponseWriter, r seen) {
			fmt.Fprintf(w, `{"data":[%d],"next":%q}`, r.number+10, r.URL.Query().Get("next"))
		})
		home := serve(t, inTurn(
			respond(307, "", "Location", "/moved"),
			func(w http.ResponseWriter, r seen) {
				respond(302, "", "Location", other.URL+"/?next=http://"+r.Host+"/back")(w, r)
			},
			ok(`{"data":[1],"next":"`+other.URL+`"}`),
		))
		l := paged("", byLink())
		l.Request = fixed(providers.Request{URL: home.URL, Headers: params("X-Tenant", "acme")})
		l.Auth = &providers.Auth{Kind: "bearer", Token: "token\n"}
		want := " "
		if trusted {
			l.Auth.TrustedHosts, want = []string{other.Listener.Addr().String()}, "Bearer token acme"
		}
		l.run(t).loaded(t, 1, 1, 1)
		l.fetch.ResumeURL = other.URL
		l.run(t).loaded(t, 1)
		sent := func(r seen) string { return r.Header.Get("Authorization") + " " + r.Header.Get("X-Tenant") }
		same(t, home.each(sent), "Bearer token acme", "Bearer token acme", "Bearer token acme")
		same(t, other.each(sent), want, want, want)
	}
}

func TestHostFromData(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r seen) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Tenant") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, oneRecord)
	})
	from := func(auth *providers.Auth, headers ...string) *outcome {
		r := providers.Request{URL: server.URL, HostFromData: true, Headers: params(headers...)}
		return load{HTTP: providers.HTTP{Auth: auth, Request: fixed(r)}}.run(t)
	}
	from(&providers.Auth{Kind: "bearer", Token: "t", TrustedHosts: []string{"127.0.0.1"}}).loaded(t, 1)
	from(&providers.Auth{Kind: "bearer", Token: "t", TrustedHosts: []string{"shop.example"}}, "X-Tenant", "acme").
		failed(t, "were not sent to this host", `add "`+server.URL+`" to trusted_hosts`)
	from(nil, "X-Tenant", "acme").loaded(t, 1)
	from(nil, "Authorization", "Token abc").failed(t, "data supplies the URL's host")
	equal(t, server.count(), 3)

	own := load{HTTP: providers.HTTP{
		TrustedHosts: []string{"127.0.0.1"},
		Request:      fixed(providers.Request{URL: server.URL, HostFromData: true, Headers: params("Authorization", "Token abc")}),
	}}
	same(t, own.run(t).loaded(t, 1).warnings)
	own.TrustedHosts = []string{"shop.example"}
	contains(t, fmt.Sprint(own.run(t).failed(t, "status 401").warnings), "go without credentials or headers")
	own.Action = true
	own.run(t).failed(t, "was not sent")
	equal(t, server.count(), 5)
}

func TestRedirectedBodies(t *testing.T) {
	post := func(status int, location, body string) *outcome {
		secrets := &secret.Set{}
		secrets.Add(planted)
		r := providers.Request{Method: http.MethodPost, URL: serve(t, respond(status, "", "Location", location)).URL + "/a", Body: []byte(body), BodyKind: "text"}
		return load{client: newTestClient(Options{Secrets: secrets}), HTTP: providers.HTTP{Request: fixed(r)}}.run(t)
	}
	stranger := serve(t, ok(oneRecord))
	post(307, stranger.URL, "password="+url.QueryEscape(planted)).failed(t, "the body holds a secret", "trusted_hosts")
	post(301, stranger.URL, "x").failed(t, "would arrive as a GET")
	post(302, stranger.URL+"/a", "x").failed(t, "would arrive as a GET")
	post(308, stranger.URL, "harmless").loaded(t, 1)
	post(303, stranger.URL, planted).loaded(t, 1)
	same(t, stranger.bodies(), "harmless", "")
}

func writePEM(t *testing.T, kind string, der []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	equal(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600), nil)
	return path
}

func serveTLS(t *testing.T, config *tls.Config, handle handler) (server *api, caFile string) {
	server = unstarted(t, handle)
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = config, true, log.New(io.Discard, "", 0)
	server.StartTLS()
	return server, writePEM(t, "CERTIFICATE", server.Certificate().Raw)
}

func TestNoCredentialsAfterADowngrade(t *testing.T) {
	plain := serve(t, ok(oneRecord))
	server, caFile := serveTLS(t, nil, respond(302, "", "Location", plain.URL))
	auth := &providers.Auth{Kind: "bearer", Token: "token", TrustedHosts: []string{"127.0.0.1"}}
	load{url: server.URL, HTTP: providers.HTTP{Auth: auth, TLS: providers.TLS{CAFile: caFile}}}.run(t).loaded(t, 1)
	same(t, server.header("Authorization"), "Bearer token")
	same(t, plain.header("Authorization"), "")
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	equal(t, err, nil)
	certificate, _ := x509.ParseCertificate(der)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	clients := x509.NewCertPool()
	clients.AddCert(certificate)

	// In TLS 1.2 the server's refusal is sure to arrive within the handshake.
	server, caFile := serveTLS(t, &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients, MaxVersion: tls.VersionTLS12}, ok(oneRecord))
	l := load{url: server.URL, HTTP: providers.HTTP{Retries: 1}}
	equal(t, l.run(t).failed(t, "ca_file").total.Retries, 0)
	l.TLS.CAFile = caFile
	l.run(t).failed(t, "cert_file")
	l.TLS.CertFile, l.TLS.KeyFile = writePEM(t, "CERTIFICATE", der), writePEM(t, "PRIVATE KEY", key)
	l.run(t).loaded(t, 1)
	equal(t, server.requests[0].Proto, "HTTP/2.0")

	_, err = NewClient(Options{}).Source(&providers.HTTP{TLS: providers.TLS{CAFile: l.TLS.KeyFile}}, format.Options{})
	failsWith(t, err, "holds no PEM certificate")
	load{url: strings.Replace(serve(t, ok("")).URL, "http:", "https:", 1)}.run(t).failed(t, "does not speak TLS")
}
