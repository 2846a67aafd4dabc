package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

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
