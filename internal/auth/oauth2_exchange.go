package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/web"
)

// The exchange is not x/oauth2's, which trusts an answer's Content-Type, refuses a
// fractional expires_in, drops a refresh token that comes beside an error, and after any
// failure, even invalid_grant or a 500, sends the grant again with the client named the other way.

// exchange tries both ways to name the client, unless it knows which one works.
func (o *oauthClient) exchange(ctx context.Context, s Sender, form url.Values) (Token, error) {
	if o.ClientAuth != "" || o.ClientSecret == "" {
		t, _, err := o.post(ctx, s, form, o.ClientAuth)
		return t, err
	}
	way := "basic"
	t, first, err := o.post(ctx, s, form, way)
	if err != nil && (first.isRefusal() || errorCode(first.Body) != "") && !first.blamesGrant() && t.Refresh == "" {
		way = "body"
		retried, second, secondErr := o.post(ctx, s, form, way)
		t = retried
		// When both ways are refused, the first refusal is the more telling.
		if !second.isRefusal() || second.blamesGrant() {
			err = secondErr
		}
	}
	if err == nil {
		o.ClientAuth = way
	}
	return t, err
}

func (a Answer) isRefusal() bool {
	return a.Status == http.StatusBadRequest || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden
}

// blamesGrant reports whether the service has accepted the client, and refused what it asked for.
func (a Answer) blamesGrant() bool {
	code := errorCode(a.Body)
	return code == "invalid_grant" || code == "invalid_scope"
}

func (o *oauthClient) post(ctx context.Context, s Sender, form url.Values, clientAuth string) (t Token, answer Answer, err error) {
	req, body := o.endpoint, form.Encode()
	switch {
	case clientAuth == "basic":
		req.Configured = http.Header{"Authorization": {web.BasicAuth(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret), o.secrets)}}
	case o.ClientSecret != "":
		body = web.SetParam(web.SetParam(body, "client_id", o.ClientID), "client_secret", o.ClientSecret)
	case o.signer == nil || clientAuth == "body":
		body = web.SetParam(body, "client_id", o.ClientID)
	}
	req.Body = []byte(body)

	answer, err = s.Exchange(ctx, Exchange{
		Request:     req,
		Irrevocable: o.Rotates,
		Read: func(answer Answer) (err error) {
			t, err = o.readToken(answer, s)
			return err
		},
		Hint: func(body []byte) string {
			if !form.Has("refresh_token") || errorCode(body) != "invalid_grant" {
				return ""
			}
			return "The refresh token has expired or was used elsewhere; restore the newest token file, or " + o.reauthorize()
		},
	})
	return t, answer, err
}

func (o *oauthClient) readToken(answer Answer, s Sender) (t Token, err error) {
	field := tokenFields(answer.Body)
	t = Token{Access: field("access_token"), Refresh: field("refresh_token")}
	for _, received := range []string{t.Access, t.Refresh, field("id_token")} {
		o.secrets.AddCredential(received)
	}
	// 32 bits of seconds fit a Duration; more is as good as for ever.
	whole, _, _ := strings.Cut(field("expires_in"), ".")
	if seconds, err := strconv.ParseInt(whole, 10, 32); err == nil {
		t.RenewAt = renewalTime(answer.SentAt, time.Duration(seconds)*time.Second)
	}
	switch {
	case t.Access != "":
		err = checkSendable(t.Access)
	case field("error") != "":
		err = fmt.Errorf("the service refused: %s", s.Excerpt([]byte(field("error")+" "+field("error_description"))))
	default:
		err = fmt.Errorf("there is no access_token: %s. Check token_url", outline(answer.Body))
	}
	if err != nil {
		t.Access = ""
	}
	return t, err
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
