package auth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var oauth = &Kind{
	Block: language.Block{
		Name: "oauth2",
		Doc:  "Gets access tokens from an OAuth 2 server, and renews them.",
		Arguments: []language.Argument{
			{Name: "token_url", Type: language.URL, Required: true, Scope: "each", Doc: "Where tokens are issued."},
			{Name: "client_id", Sensitive: true, Scope: "each", Doc: "The application's id."},
			{Name: "client_secret", Type: language.Secret, MayBeEmpty: true, Scope: "each", Doc: "The application's secret. A public client has none."},
			{Name: "scopes", Type: language.Texts, Scope: "each", Doc: "The permissions to ask for."},
			{Name: "params", Type: language.Pairs, Sensitive: true, Scope: "each", Doc: "More fields for the token request and the browser step, such as `audience`."},
			{Name: "client_auth", Choices: []string{"basic", "body"}, Scope: "each", Doc: "How the id and secret are sent. Without it, decant tries both."},
			{Name: "grant", Default: "client_credentials", Choices: []string{"client_credentials", "refresh_token", "authorization_code", "device_code", "jwt_bearer"},
				Doc: "How the first token is obtained."},
			{Name: "refresh_token", Type: language.Secret, Scope: "each", Doc: "A refresh token that was obtained elsewhere."},
			{Name: "auth_url", Type: language.URL, Scope: "each", Doc: "Where `decant login` sends a person to consent."},
			{Name: "redirect_url", Type: language.URL, Doc: "Where the browser returns afterwards, as registered for the application."},
			{Name: "device_url", Type: language.URL, Scope: "each", Doc: "For `device_code`, where `decant login` gets the code that a person enters."},
			{Name: "private_key", Sensitive: true, Scope: "each", Doc: "For `jwt_bearer`, the signing key, as PEM text."},
			tokenFile,
		},
	},
	Decode: decodeOAuth2,
	New:    newOAuth2,
	Traits: oauthTraits,
}

// grantNeeds gives the arguments that a grant cannot do without.
var grantNeeds = map[string][]string{
	"client_credentials": {"client_id"},
	"refresh_token":      {"refresh_token"},
	"authorization_code": {"client_id", "auth_url"},
	"device_code":        {"client_id", "device_url"},
	"jwt_bearer":         {"client_id", "private_key"},
}

func decodeOAuth2(d language.Decoder, spec *providers.Auth) {
	o := &providers.OAuth2{
		Grant:        d.Text("grant"),
		TokenURL:     d.Text("token_url"),
		AuthURL:      d.Text("auth_url"),
		RedirectURL:  d.Text("redirect_url"),
		DeviceURL:    d.Text("device_url"),
		ClientID:     d.Text("client_id"),
		ClientSecret: d.Text("client_secret"),
		ClientAuth:   d.Text("client_auth"),
		Scopes:       d.Texts("scopes"),
		Params:       d.Pairs("params"),
		RefreshToken: d.Text("refresh_token"),
		PrivateKey:   d.Text("private_key"),
	}
	spec.OAuth2, spec.TokenFile = o, d.Text("token_file")
	d.Secrets().Add(strings.TrimSpace(o.PrivateKey))
	if !d.Sure("grant") {
		return
	}
	d.Require(grantNeeds[o.Grant]...)
	traits := oauthTraits(spec)
	d.OnlyWith(traits.Rotates && !traits.UsesCode, `with grant = "refresh_token" or "authorization_code"`, "refresh_token", "auth_url", "redirect_url")
	d.OnlyWith(traits.UsesCode, `with grant = "device_code"`, "device_url")
	d.OnlyWith(o.Grant == "jwt_bearer", `with grant = "jwt_bearer"`, "private_key")
	if o.PrivateKey != "" && d.Sure("private_key") && !strings.Contains(o.PrivateKey, "-----BEGIN") {
		d.Invalid("private_key", `This must be the key itself, in PEM form. To read it from a file, write file("PATH").`)
	}
}

func oauthTraits(spec *providers.Auth) Traits {
	grant := spec.OAuth2.Grant
	usesBrowser := grant == "authorization_code" || grant == "device_code"
	return Traits{Rotates: grant == "refresh_token" || usesBrowser, UsesBrowser: usesBrowser, UsesCode: grant == "device_code"}
}

// oauthClient issues the tokens of an auth "oauth2".
type oauthClient struct {
	providers.OAuth2
	Traits
	address  string
	tenant   string
	hosts    []string // trusted_hosts
	endpoint web.Request
	signer   *signer // of jwt_bearer
	secrets  *secret.Set
}

func newOAuth2(spec *providers.Auth, secrets *secret.Set) (_ Method, err error) {
	o := &oauthClient{OAuth2: *spec.OAuth2, Traits: oauthTraits(spec), address: spec.Address(), tenant: spec.Tenant, hosts: spec.TrustedHosts, secrets: secrets}
	o.Grant = cmp.Or(o.Grant, "client_credentials")
	o.RefreshToken = strings.TrimSpace(o.RefreshToken)
	o.ClientSecret = strings.TrimSpace(o.ClientSecret)
	secrets.AddCredential(o.ClientSecret)
	secrets.AddCredential(o.RefreshToken)

	o.endpoint, err = formPost(o.TokenURL, secrets)
	if err == nil && o.Grant == "jwt_bearer" {
		o.signer, err = newSigner(o.PrivateKey)
	}
	if err != nil {
		return Method{}, err
	}
	grant, settings := o.identity(o.address)
	issuer := &Issuer{Grant: grant, Settings: settings, Issue: o.issue, Authorize: o.authorize}
	if o.UsesCode {
		issuer.Authorize = o.authorizeDevice
	}
	if o.UsesBrowser && spec.MovedFrom != nil {
		for _, former := range *spec.MovedFrom {
			formerGrant, _ := o.identity(former)
			issuer.FormerGrants = append(issuer.FormerGrants, formerGrant)
		}
	}
	return inHeader("Authorization", "Bearer ", issuer)
}

// identity leaves out of grant whatever can change while a refresh token stays
// good, such as the client's secret: its successor may be the only one that works.
func (o *oauthClient) identity(at string) (grant, settings string) {
	scopes := strings.Join(slices.Sorted(slices.Values(o.Scopes)), " ")
	settings = digest(o.Grant, o.TokenURL, o.ClientID, o.ClientSecret, scopes, fmt.Sprint(o.Params), o.RefreshToken, o.PrivateKey)
	if o.tenant != "" { // data could spell two sets of params alike
		settings = digest(settings, fmt.Sprintf("%q", o.Params))
	}
	switch o.Grant {
	case "refresh_token":
		return digest(o.Grant, o.TokenURL, o.ClientID, o.RefreshToken), settings
	case "authorization_code", "device_code":
		if o.tenant != "" { // tenants of one client may differ only in what the browser is told, or in their hosts
			return digest(o.Grant, o.TokenURL, o.ClientID, o.RefreshToken, scopes, address.KeyOf(at), cmp.Or(o.DeviceURL, o.AuthURL), fmt.Sprintf("%q %q", o.Params, slices.Sorted(slices.Values(o.hosts)))), settings
		}
		// Only the address tells two people's consent to one client apart.
		return digest(o.Grant, o.TokenURL, o.ClientID, o.RefreshToken, scopes, address.KeyOf(at)), settings
	}
	return settings, settings
}

func (o *oauthClient) issue(ctx context.Context, s Sender, refresh string) (Token, error) {
	form := o.params()
	if len(o.Scopes) > 0 && !o.UsesBrowser {
		form.Set("scope", strings.Join(o.Scopes, " "))
	}
	refresh = cmp.Or(refresh, o.RefreshToken)
	switch {
	case o.Rotates && refresh == "":
		return Token{}, fmt.Errorf("there is no saved login for these settings; %s", o.reauthorize())
	case o.Rotates:
		form.Set("grant_type", "refresh_token")
		form.Set("refresh_token", refresh)
	case o.signer != nil:
		if err := o.assert(form); err != nil {
			return Token{}, err
		}
	case !form.Has("grant_type"): // params may name a service's own grant
		form.Set("grant_type", o.Grant)
	}
	t, err := o.redeem(ctx, s, form)
	if !o.Rotates {
		t.Refresh = ""
	} else if err == nil {
		t.Refresh = cmp.Or(t.Refresh, refresh)
	}
	return t, err
}

func (o *oauthClient) params() url.Values {
	form := url.Values{}
	for _, p := range o.Params {
		form.Add(p.Name, p.Value)
	}
	return form
}

func (o *oauthClient) reauthorize() string {
	if o.UsesBrowser && o.tenant != "" {
		return fmt.Sprintf("run `decant login -each %q %s`", o.tenant, address.Argument(o.address))
	}
	if o.UsesBrowser {
		return fmt.Sprintf("run `decant login %s`", address.Argument(o.address))
	}
	return "set refresh_token to a new one"
}
