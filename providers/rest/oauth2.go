package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// oauth issues the tokens of an auth "oauth2". It sends its own token
// requests, so that they are retried, traced, masked and redirected like any other.
type oauth struct {
	*providers.OAuth2
	label    string
	endpoint web.Request
	signer   *signer // of jwt_bearer
	// clientAuth is the configured way, or the one found to work.
	clientAuth string
}

func newOAuth2(spec *providers.Auth, trustedHosts []web.Origin, secrets *secret.Set) (*oauth, error) {
	settings := *spec.OAuth2
	settings.Grant = cmp.Or(settings.Grant, "client_credentials")
	settings.RefreshToken = strings.TrimSpace(settings.RefreshToken)
	settings.ClientSecret = strings.TrimSpace(settings.ClientSecret)
	secrets.AddCredential(settings.ClientSecret)
	secrets.AddCredential(settings.RefreshToken)

	o := &oauth{OAuth2: &settings, label: spec.Label, clientAuth: settings.ClientAuth}
	var err error
	post := providers.Request{Method: http.MethodPost, URL: o.TokenURL, ContentType: "application/x-www-form-urlencoded"}
	o.endpoint, err = newTokenRequest(post, trustedHosts, secrets)
	if err == nil && o.Grant == "jwt_bearer" {
		o.signer, err = newSigner(o.PrivateKey)
	}
	return o, err
}

// identity leaves out of grant whatever can change while a refresh token stays
// good, such as the client's secret: its successor may be the only one that works.
func (o *oauth) identity() (grant, settings string) {
	scopes := strings.Join(slices.Sorted(slices.Values(o.Scopes)), " ")
	settings = digest(o.Grant, o.TokenURL, o.ClientID, o.ClientSecret, scopes, fmt.Sprint(o.Params), o.RefreshToken, o.PrivateKey)
	switch o.Grant {
	case "refresh_token":
		return digest(o.Grant, o.TokenURL, o.ClientID, o.RefreshToken), settings
	case "authorization_code":
		// Only the label tells two people's consent to one client apart.
		return digest(o.Grant, o.TokenURL, o.ClientID, o.RefreshToken, scopes, o.label), settings
	}
	return settings, settings
}

func (o *oauth) rotates() bool {
	return o.Grant == "refresh_token" || o.Grant == "authorization_code"
}

func (o *oauth) issue(ctx context.Context, s *sender, refresh string) (token, error) {
	form := o.params()
	if len(o.Scopes) > 0 && o.Grant != "authorization_code" {
		form.Set("scope", strings.Join(o.Scopes, " "))
	}
	if o.rotates() {
		return o.refresh(ctx, s, form, cmp.Or(refresh, o.RefreshToken))
	}
	if o.signer != nil {
		if err := o.assert(form, s.secrets); err != nil {
			return token{}, err
		}
	} else if !form.Has("grant_type") { // params may name a service's own grant
		form.Set("grant_type", o.Grant)
	}
	t, err := o.exchange(ctx, s, form)
	t.Refresh = ""
	return t, err
}

func (o *oauth) params() url.Values {
	form := url.Values{}
	for _, p := range o.Params {
		form.Add(p.Name, p.Value)
	}
	return form
}

func (o *oauth) refresh(ctx context.Context, s *sender, form url.Values, refresh string) (token, error) {
	if refresh == "" {
		return token{}, fmt.Errorf("there is no saved login for these settings; %s", o.reauthorize())
	}
	form.Set("grant_type", "refresh_token")
	form.Set("refresh_token", refresh)
	t, err := o.exchange(ctx, s, form)
	if err == nil {
		t.Refresh = cmp.Or(t.Refresh, refresh)
	}
	return t, err
}

func (o *oauth) reauthorize() string {
	if o.Grant == "authorization_code" {
		return "run `decant login auth." + o.label + "`"
	}
	return "set refresh_token to a new one"
}

// exchange tries both ways to name the client, unless it knows which one works.
func (o *oauth) exchange(ctx context.Context, s *sender, form url.Values) (token, error) {
	if o.clientAuth != "" || o.ClientSecret == "" {
		return o.post(ctx, s, form, o.clientAuth)
	}
	aboutGrant := func(err error) bool { return errorCode(err) == "invalid_grant" || errorCode(err) == "invalid_scope" }
	way := "basic"
	t, err := o.post(ctx, s, form, way)
	if (isRefusal(err) || errorCode(err) != "") && !aboutGrant(err) && t.Refresh == "" {
		way = "body"
		var second error
		if t, second = o.post(ctx, s, form, way); !isRefusal(second) || aboutGrant(second) {
			err = second
		}
	}
	if err == nil {
		o.clientAuth = way
	}
	return t, err
}

func (o *oauth) post(ctx context.Context, s *sender, form url.Values, clientAuth string) (token, error) {
	req, body := o.endpoint, form.Encode()
	switch {
	case clientAuth == "basic":
		req.Configured = http.Header{"Authorization": {web.BasicAuth(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret), s.secrets)}}
	case o.ClientSecret != "":
		body = web.SetParam(web.SetParam(body, "client_id", o.ClientID), "client_secret", o.ClientSecret)
	case o.signer == nil || clientAuth == "body":
		body = web.SetParam(body, "client_id", o.ClientID)
	}
	req.Body = []byte(body)

	var t token
	c := s.tokenCall(req)
	c.irrevocable = o.rotates()
	if form.Has("refresh_token") {
		c.grantHint = "The refresh token has expired or was used elsewhere; restore the newest token file, or " + o.reauthorize()
	}
	err := c.do(ctx, func(r *reply) (err error) {
		if _, err := r.buffer(mostTokenSize); err != nil {
			return err
		}
		t, err = readToken(r, s)
		return err
	})
	return t, err
}

func readToken(r *reply, s *sender) (token, error) {
	field := tokenFields(r.start)
	t := token{Access: field("access_token"), Refresh: field("refresh_token")}
	for _, received := range []string{t.Access, t.Refresh, field("id_token")} {
		s.secrets.AddCredential(received)
	}
	// 32 bits of seconds fit a Duration; more is as good as for ever.
	whole, _, _ := strings.Cut(field("expires_in"), ".")
	if seconds, err := strconv.ParseInt(whole, 10, 32); err == nil {
		t.RenewAt = renewalTime(r.sentAt, time.Duration(seconds)*time.Second)
	}
	var err error
	switch {
	case t.Access != "":
		err = checkSendable(t)
	case field("error") != "":
		err = fmt.Errorf("the service refused: %s", s.excerpt([]byte(field("error")+" "+field("error_description"))))
	default:
		err = &failure{cause: fmt.Errorf("there is no access_token: %s", outline(r)), hint: "Check token_url"}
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

// errorCode is the OAuth error, such as invalid_grant, behind err.
func errorCode(err error) string { return tokenFields(failureOf(err).body)("error") }
