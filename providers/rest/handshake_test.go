package rest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// These servers check how requests travel. That the proofs are right is for cmd/decant/apache_test.go and the published vectors.

func account(kind string) *providers.Auth {
	return &providers.Auth{Label: "erp", Kind: kind, Username: `CORP\loader`, Password: "planted-password"}
}

// ntlmChallenge is the shortest CHALLENGE_MESSAGE: no target, the flags for Unicode and NTLM, and a nonce.
var ntlmChallenge = base64.StdEncoding.EncodeToString([]byte("NTLMSSP\x00\x02\x00\x00\x00" + strings.Repeat("\x00", 8) + "\x01\x02\x00\x00" + "12345678" + strings.Repeat("\x00", 16)))

// isNTLMProof tells message 3 from message 1.
func isNTLMProof(authorization string) bool { return strings.Contains(authorization, " TlRMTVNTUAAD") }

// shakesHands hands accept the requests of a connection that has been challenged, and has sent its proof next.
func shakesHands(scheme string, accept handler) handler {
	var stages sync.Map
	return func(w http.ResponseWriter, r seen) {
		sent := r.Header.Get("Authorization")
		connection := r.Context().Value(http.LocalAddrContextKey) // a pointer of its own, whereas a client's port may come again
		switch stage, _ := stages.Swap(connection, "broken"); {
		case stage == "challenged" && isNTLMProof(sent), stage == "signed in" && sent == "":
			stages.Store(connection, "signed in")
			accept(w, r)
		case stage == nil && strings.HasPrefix(sent, scheme+" ") && !isNTLMProof(sent):
			stages.Store(connection, "challenged")
			respond(401, "denied", "WWW-Authenticate", scheme+" "+ntlmChallenge)(w, r)
		default:
			respond(401, "denied", "WWW-Authenticate", scheme)(w, r)
		}
	}
}

func asksForDigest(accept handler) handler {
	return func(w http.ResponseWriter, r seen) {
		if r.Header.Get("Authorization") == "" {
			respond(401, "denied", "WWW-Authenticate", fmt.Sprintf(`Digest realm="r", qop="auth", nonce="n%d"`, r.number))(w, r)
		} else {
			accept(w, r)
		}
	}
}

var handshakes = map[string]func(accept handler) handler{
	"ntlm":   func(accept handler) handler { return shakesHands("NTLM", accept) },
	"digest": asksForDigest,
}

func TestNTLMKeepsEachHandshakeOnAConnectionOfItsOwn(t *testing.T) {
	server, caFile := serveTLS(t, nil, shakesHands("NTLM", ok(oneRecord)))
	l := load{url: server.URL, client: newTestClient(Options{}), HTTP: providers.HTTP{TLS: providers.TLS{CAFile: caFile}}}
	l.run(t).failed(t, `asks for NTLM authentication, which takes an auth "ntlm"`)
	equal(t, server.requests[0].Proto, "HTTP/2.0")

	l.Auth = account("ntlm")
	for range 3 {
		same(t, slices.Compact(together(t, l)), nil)
	}
	same(t, slices.Compact(server.each(func(r seen) string { return r.Proto })), "HTTP/2.0", "HTTP/1.1")
	connections := slices.Compact(slices.Sorted(slices.Values(server.each(func(r seen) string { return r.RemoteAddr }))))
	equal(t, len(connections) <= 1+8, true)
	equal(t, server.count(), len(connections)+3*8)
}

func TestNTLMBeginsAgainAfterAChangeOfSchemeOrConnection(t *testing.T) {
	negotiates := shakesHands("Negotiate", ok(oneRecord))
	closing := func(w http.ResponseWriter, r seen) {
		w.Header().Set("Connection", "close")
		negotiates(w, r)
	}
	l := load{client: newTestClient(Options{}), HTTP: providers.HTTP{Auth: account("ntlm")}}
	l.url = serve(t, inTurn(negotiates, closing, negotiates, hangUp, negotiates)).URL
	equal(t, l.run(t).loaded(t, 1).total.Retries, 0)
	equal(t, l.run(t).loaded(t, 1).total.Requests, 1)

	// After a connection has ended, nothing goes without credentials.
	server := serve(t, negotiates)
	l.url = server.URL
	l.run(t).loaded(t, 1)
	server.CloseClientConnections()
	l.run(t).loaded(t, 1)
	equal(t, slices.Contains(server.header("Authorization"), ""), false)

	l.url = serve(t, inTurn(negotiates, negotiates, respond(401, "", "WWW-Authenticate", "Negotiate"), negotiates)).URL
	l.run(t).loaded(t, 1)
	equal(t, l.run(t).loaded(t, 1).total.Requests, 3)
	l.url = serve(t, closing).URL
	l.run(t).failed(t, "keep-alive")
	l.url = serve(t, respond(401, "", "WWW-Authenticate", "Negotiate YWJj")).URL
	l.run(t).failed(t, "cannot be answered by NTLM")
}

func TestAHandshakeRepeatsTheBodyAndKeepsTheRateLimit(t *testing.T) {
	for kind, shake := range handshakes {
		server := serve(t, shake(func(w http.ResponseWriter, r seen) {
			switch {
			case r.number == 2:
				respond(503, "")(w, r)
			case r.URL.Path == "/old":
				respond(307, "", "Location", "/new")(w, r)
			default:
				ok(oneRecord)(w, r)
			}
		}))
		l := load{HTTP: providers.HTTP{Auth: account(kind), Retries: 1, RateLimit: providers.Rate{Requests: 1, Per: time.Hour}}}
		l.client = newTestClient(Options{Stage: impatient{}})
		l.Request = fixed(providers.Request{Method: http.MethodPost, URL: server.URL + "/old", Body: []byte("query")})
		o := l.run(t).loaded(t, 1)
		same(t, slices.Compact(server.bodies()), "query")
		n := server.count()
		equal(t, o.total.Requests, n)
		equal(t, o.total.Wait.Round(time.Hour), time.Duration(n*(n-1)/2)*time.Hour) // a turn for each, in a time that stands still
	}
}

func TestAWrongPasswordIsProvedOnlyOnce(t *testing.T) {
	for kind, shake := range handshakes {
		var proofs sync.Map
		server := serve(t, shake(func(w http.ResponseWriter, r seen) {
			proofs.Store(r.number, true)
			sent := r.Header.Get("Authorization")
			respond(401, "refused "+sent, "WWW-Authenticate", `NTLM, Digest realm="r", nonce="n"`)(w, r)
		}))
		l := load{url: server.URL, client: newTestClient(Options{}), HTTP: providers.HTTP{Auth: account(kind), Retries: 3}}
		errs := fmt.Sprint(together(t, l))
		contains(t, errs, "Check the credentials of auth.erp", "could lock the account")
		count := 0
		for number := range proofs.Range {
			count++
			proof := server.header("Authorization")[number.(int)-1]
			equal(t, strings.Contains(errs, proof[len(proof)-25:len(proof)-3]), false)
		}
		equal(t, count, 1)
	}
}

func TestAnotherHostsChallengeIsNotAnswered(t *testing.T) {
	for kind, shake := range handshakes {
		other := serve(t, shake(ok(oneRecord)))
		server := serve(t, shake(respond(302, "", "Location", other.URL)))
		l := load{url: server.URL, HTTP: providers.HTTP{Auth: account(kind)}}
		l.run(t).failed(t, "trusted_hosts")
		same(t, other.header("Authorization"), "")
		l.TrustedHosts = []string{other.URL}
		l.run(t).loaded(t, 1)
	}
}

func TestDigestCountsOnWithANonceUntilItIsStale(t *testing.T) {
	stale := respond(401, "", "WWW-Authenticate", `Digest realm="r", qop="auth", nonce="fresh", stale=true`)
	accept := asksForDigest(ok(oneRecord))
	server := serve(t, inTurn(accept, stale, accept, accept, stale, accept))
	l := load{url: server.URL, client: newTestClient(Options{}), HTTP: providers.HTTP{Auth: account("digest")}}
	for range 3 {
		l.run(t).loaded(t, 1)
	}
	for i, count := range []int{1, 1, 2, 3, 1} {
		contains(t, server.header("Authorization")[i+1], fmt.Sprintf("nc=%08d", count))
	}
}

func TestA401NamesTheKindThatItAsksFor(t *testing.T) {
	for _, c := range []struct {
		auth        *providers.Auth
		offer, want string
	}{
		{nil, `Basic realm="NTLM", digest realm="r"`, `asks for Digest authentication, which takes an auth "digest"; declare one`},
		{nil, "Negotiate", `takes an auth "ntlm"`},
		{nil, `Bearer realm="a, NTLM"`, "The source has no auth"},
		{account("basic"), "Negotiate,NTLM", `takes an auth "ntlm", and auth.erp is an auth "basic"`},
		{account("basic"), `NTLM, Basic realm="r"`, "Check the credentials of auth.erp"},
		{account("ntlm"), `Digest realm="r"`, `takes an auth "digest", and auth.erp is an auth "ntlm"`},
		{account("digest"), "NTLM", `takes an auth "ntlm", and auth.erp is an auth "digest"`},
		{account("digest"), `Basic realm="r"`, `does not offer Digest authentication, only Basic`},
	} {
		server := serve(t, respond(401, "", "WWW-Authenticate", c.offer))
		load{url: server.URL, HTTP: providers.HTTP{Auth: c.auth}}.run(t).failed(t, c.want)
	}
}

func TestAQuotedSignatureIsMasked(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r seen) {
		_, signature, _ := strings.Cut(r.Header.Get("Authorization"), "Signature=")
		respond(403, "<SignatureProvided>"+signature+"</SignatureProvided><Token>"+r.Header.Get("X-Amz-Security-Token")+"</Token>")(w, r)
	})
	keys := map[string]string{"access_key": "id", "secret_key": "planted-key", "session_token": "planted-token", "region": "r", "service": "s3"}
	l := load{url: server.URL, HTTP: providers.HTTP{Auth: &providers.Auth{Kind: "aws_sigv4", Own: &own.Arguments{Text: keys}}}}
	l.run(t).failed(t, "Check the keys, region", "<SignatureProvided>(sensitive)</SignatureProvided><Token>(sensitive)</Token>")
}

// impatient is a stage that sends every request, and waits for nothing.
type impatient struct{ web.Stage }

func (impatient) IsOffline() bool { return true }

func (impatient) RoundTrip(req *http.Request, _ bool, next http.RoundTripper) (*http.Response, error) {
	return next.RoundTrip(req)
}
