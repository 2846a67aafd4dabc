package auth

import (
	"crypto/md5"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	httpdigest "github.com/icholy/digest"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var digestAccess = &Kind{
	Block: language.Block{
		Name: "digest",
		Doc:  "Answers HTTP Digest challenges with a user name and password.",
		Arguments: []language.Argument{
			{Name: "username", Required: true, Sensitive: true, Scope: "each", Doc: "The user, or the public half of an API key."},
			{Name: "password", Type: language.Password, Required: true, Scope: "each", Doc: "The user's password."},
		},
	},
	Schemes: []string{"Digest"},
	Decode: func(d language.Decoder, spec *providers.Auth) {
		spec.Username, spec.Password = d.Text("username"), d.Text("password")
	},
	New: func(spec *providers.Auth, secrets *secret.Set) (Method, error) {
		secrets.AddCredential(spec.Password)
		c := &digestClient{username: spec.Username, password: spec.Password, guard: newPasswordGuard(), idle: map[web.Origin][]*nonce{}}
		return Method{Send: c.send, Header: "Authorization"}, nil
	},
}

// digestClient is not the library's Transport, whose parallel requests share one
// nonce, so that their counts arrive out of order, and which repeats a wrong password.
type digestClient struct {
	username, password string
	guard              *passwordGuard

	mu   sync.Mutex
	idle map[web.Origin][]*nonce // those that have served, and that no request is using
}

// nonce is a challenge, and how it has been answered.
type nonce struct {
	*httpdigest.Challenge
	own   string // the client's nonce
	count int
}

// mostNonces lets one request meet a nonce that is already stale.
const mostNonces = 2

func (c *digestClient) send(req *http.Request, _ Token, w Wire) (response *http.Response, err error) {
	if n := c.take(req); n != nil {
		response, err = c.answer(req, n, w)
	} else {
		response, err = w.RoundTrip(req)
	}
	for i := 0; i < mostNonces && err == nil && response.StatusCode == http.StatusUnauthorized; i++ {
		if _, found := offered(response.Header, "Digest"); !found || i > 0 && !isStale(response) {
			break
		}
		discard(response)
		n := nonceIn(response.Header)
		if n == nil {
			return nil, errors.New("the server's Digest challenge is malformed, or names an algorithm other than MD5, MD5-sess, SHA-256 and SHA-512-256")
		}
		if err := w.AwaitTurn(req.Context()); err != nil {
			return nil, err
		}
		response, err = c.answer(req, n, w)
	}
	return response, err
}

func (c *digestClient) take(req *http.Request) (n *nonce) {
	c.mu.Lock()
	defer c.mu.Unlock()
	origin := web.OriginOf(req.URL)
	if idle := c.idle[origin]; len(idle) > 0 {
		n, c.idle[origin] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	return n
}

// answer keeps n for a later request, if it serves this one.
func (c *digestClient) answer(req *http.Request, n *nonce, w Wire) (*http.Response, error) {
	proof, err := c.authorization(req, n)
	if err != nil {
		return nil, err
	}
	again, err := withAuthorization(req, proof)
	if err != nil {
		return nil, err
	}
	response, err := c.guard.try(again, w)
	if err == nil && accepts(response) {
		c.mu.Lock()
		defer c.mu.Unlock()
		origin := web.OriginOf(req.URL)
		c.idle[origin] = append(c.idle[origin], n)
	}
	return response, err
}

func (c *digestClient) authorization(req *http.Request, n *nonce) (string, error) {
	n.count++
	plain := *n.Challenge
	options := httpdigest.Options{
		Method: req.Method, URI: req.URL.RequestURI(), GetBody: req.GetBody,
		Username: c.username, Password: c.password, Cnonce: n.own, Count: n.count,
	}
	if isSession(n.Challenge) {
		user := md5.Sum(fmt.Appendf(nil, "%s:%s:%s", c.username, n.Realm, c.password))
		plain.Algorithm, options.A1 = "MD5", fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%x:%s:%s", user, n.Nonce, n.own)))
	}
	credentials, err := httpdigest.Digest(&plain, options)
	if err != nil {
		return "", err
	}
	credentials.Algorithm = n.Algorithm
	return credentials.String(), nil
}

// isSession is for the algorithm of IIS, which the library lacks.
func isSession(c *httpdigest.Challenge) bool { return strings.EqualFold(c.Algorithm, "MD5-sess") }

// nonceIn returns the first Digest challenge that can be answered, which is the one the server prefers.
func nonceIn(header http.Header) *nonce {
	for _, c := range challenges(header) {
		parsed, err := httpdigest.ParseChallenge(httpdigest.Prefix + c.params)
		if err != nil || !strings.EqualFold(c.scheme, "Digest") {
			continue
		}
		parsed.QOP = each.Map(parsed.QOP, strings.TrimSpace)
		if httpdigest.CanDigest(parsed) || isSession(parsed) {
			return &nonce{Challenge: parsed, own: rand.Text()}
		}
	}
	return nil
}

// isStale reports whether a 401 blames the nonce, and not the password.
func isStale(response *http.Response) bool {
	n := nonceIn(response.Header)
	return n != nil && n.Stale
}
