package auth

import (
	"context"
	"crypto"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// The exchange is not x/oauth2's, which trusts an answer's Content-Type, refuses a
// fractional expires_in, drops a refresh token that comes beside an error, and after any
// failure, even invalid_grant or a 500, sends the grant again with the client named the other way.

// redeem asks token_url for a token.
func (o *oauthClient) redeem(ctx context.Context, s Sender, form url.Values) (Token, error) {
	answer, err := o.exchange(ctx, s, o.forToken(form, s), form)
	return answer.Token, err
}

func (o *oauthClient) forToken(form url.Values, s Sender) Exchange {
	return Exchange{
		Request:     o.endpoint,
		Irrevocable: o.Rotates,
		Read:        func(answer Answer) (Token, error) { return o.readToken(answer, s) },
		Hint: func(body []byte) string {
			if !form.Has("refresh_token") || errorCode(body) != "invalid_grant" {
				return ""
			}
			return "The refresh token has expired or was used elsewhere; restore the newest token file, or " + o.reauthorize()
		},
	}
}

func formPost(address string, secrets *secret.Set) (web.Request, error) {
	return web.NewRequest(providers.Request{Method: http.MethodPost, URL: address, ContentType: "application/x-www-form-urlencoded"}, secrets)
}

// exchange tries both ways to name the client, unless it knows which one works.
func (o *oauthClient) exchange(ctx context.Context, s Sender, e Exchange, form url.Values) (Answer, error) {
	if o.ClientAuth != "" || o.ClientSecret == "" {
		return o.post(ctx, s, e, form, o.ClientAuth)
	}
	way := "basic"
	answer, err := o.post(ctx, s, e, form, way)
	if err != nil && (answer.isRefusal() || errorCode(answer.Body) != "") && !answer.blamesGrant() && answer.Token.Refresh == "" {
		firstErr := err
		way = "body"
		answer, err = o.post(ctx, s, e, form, way)
		if answer.isRefusal() && !answer.blamesGrant() {
			err = firstErr // the more telling of two refusals
		}
	}
	// device_url may not have looked at the secret.
	if e.Request.URL == o.endpoint.URL && (err == nil || answer.isPending()) {
		o.ClientAuth = way
	}
	return answer, err
}

func (a Answer) isRefusal() bool {
	return a.Status == http.StatusBadRequest || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden
}

// blamesGrant reports whether the service has accepted the client, and refused what it asked for.
func (a Answer) blamesGrant() bool {
	code := errorCode(a.Body)
	return code == "invalid_grant" || code == "invalid_scope" || a.isPending()
}

// isPending reports whether nobody has entered a device code yet.
func (a Answer) isPending() bool {
	code := errorCode(a.Body)
	return code == "authorization_pending" || code == "slow_down"
}

func (o *oauthClient) post(ctx context.Context, s Sender, e Exchange, form url.Values, clientAuth string) (Answer, error) {
	body := form.Encode()
	switch {
	case clientAuth == "basic":
		e.Request.Configured = http.Header{"Authorization": {web.BasicAuth(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret), o.secrets)}}
	case o.ClientSecret != "":
		body = web.SetParam(web.SetParam(body, "client_id", o.ClientID), "client_secret", o.ClientSecret)
	case o.signer == nil || clientAuth == "body":
		body = web.SetParam(body, "client_id", o.ClientID)
	}
	e.Request.Body = []byte(body)
	return s.Exchange(ctx, e)
}

func (o *oauthClient) readToken(answer Answer, s Sender) (Token, error) {
	field := tokenFields(answer.Body)
	t := Token{Access: field("access_token"), Refresh: field("refresh_token")}
	o.secrets.AddCredential(t.Refresh)
	o.secrets.AddCredential(field("id_token"))
	t.RenewAt = renewalTime(answer.SentAt, seconds(field("expires_in"), 0))
	switch {
	case t.Access != "":
		return t, nil
	case field("error") != "":
		return t, refusal(field, s)
	}
	return t, fmt.Errorf("there is no access_token: %s. Check token_url", outline(answer.Body))
}

func refusal(field func(name string) string, s Sender) error {
	return fmt.Errorf("the service refused: %s", s.Excerpt([]byte(field("error")+" "+field("error_description"))))
}

// tokenFields reads a token endpoint's answer, which is JSON or a form whatever its label.
func tokenFields(body []byte) func(name string) string {
	if object := gjson.ParseBytes(body); object.IsObject() {
		return func(name string) string { return object.Get(name).String() }
	}
	form, _ := url.ParseQuery(strings.TrimSpace(string(body))) // what is not a form has no fields
	return form.Get
}

// errorCode is the OAuth error in an answer, such as invalid_grant.
func errorCode(body []byte) string { return tokenFields(body)("error") }

// assertionLifetime is the longest that Salesforce accepts.
const assertionLifetime = 3 * time.Minute

// signer is the private key of a jwt_bearer grant. x/oauth2's jwt package takes only RSA keys.
type signer struct {
	method jwt.SigningMethod
	key    crypto.PrivateKey
}

func newSigner(privateKey string) (*signer, error) {
	// A key copied out of a service account's JSON file has its line ends written as \n.
	pem := []byte(strings.ReplaceAll(privateKey, `\n`, "\n"))
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return &signer{jwt.SigningMethodRS256, key}, nil
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		methods := map[int]jwt.SigningMethod{256: jwt.SigningMethodES256, 384: jwt.SigningMethodES384, 521: jwt.SigningMethodES512}
		if method, ok := methods[key.Params().BitSize]; ok {
			return &signer{method, key}, nil
		}
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return &signer{jwt.SigningMethodEdDSA, key}, nil
	}
	return nil, errors.New(`private_key must be the text of an RSA, ECDSA or Ed25519 key in PEM form without a password, such as file("key.pem")`)
}

// assert adds a signed assertion to form, and moves into it the params that belong there.
func (o *oauthClient) assert(form url.Values) error {
	now := time.Now()
	claims := jwt.MapClaims{
		"iss": o.ClientID,
		"aud": o.TokenURL,
		"iat": now.Unix(),
		"exp": now.Add(assertionLifetime).Unix(),
		"jti": rand.Text(),
	}
	for _, name := range []string{"iss", "sub", "aud", "scope"} {
		if form.Has(name) {
			claims[name] = form.Get(name)
		}
	}
	unsigned := jwt.NewWithClaims(o.signer.method, claims)
	if form.Has("kid") {
		unsigned.Header["kid"] = form.Get("kid")
	}
	for _, name := range []string{"iss", "sub", "aud", "kid"} {
		form.Del(name)
	}
	assertion, err := unsigned.SignedString(o.signer.key)
	if err != nil {
		return fmt.Errorf("signing with private_key: %w", err)
	}
	o.secrets.Add(assertion)
	form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
	form.Set("assertion", assertion)
	return nil
}
