package kinds

import (
	"encoding/base64"
	"strings"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

// Auth is a kind of auth.
type Auth struct {
	language.Block
	Decode func(d language.Decoder, auth *providers.Auth)
}

// Auths are the kinds of auth.
var Auths = []*Auth{
	basicAuth,
	bearerAuth,
	apiKeyAuth,
	oauth2Auth,
	loginAuth,
}

var tokenFile = language.Argument{Name: "token_file", Type: language.File, Default: ".decant/tokens.json", Doc: "Where tokens are kept between runs."}

var basicAuth = &Auth{
	Block: language.Block{
		Name: "basic",
		Doc:  "Sends a user name and password with every request.",
		Arguments: []language.Argument{
			{Name: "username", MayBeEmpty: true, Sensitive: true, Doc: "The user, or the key of an API that takes it there."},
			{Name: "password", Type: language.Password, Doc: "The user's password."},
		},
	},
	Decode: func(d language.Decoder, auth *providers.Auth) {
		auth.Username, auth.Password = d.Text("username"), d.Text("password")
		if !d.Has("password") { // a token may go as the password of nobody
			d.Require("username")
		}
		if strings.Contains(auth.Username, ":") {
			d.Invalid("username", "Basic authentication cannot carry a colon in the user name. Give the part after it as password.")
		}
		// Some APIs take their key as the user, with no password or a token one such as "x".
		if d.Sure("password") && len(auth.Password) <= 1 {
			d.Secrets().AddCredential(auth.Username)
		}
		d.Secrets().AddCredential(base64.RawStdEncoding.EncodeToString([]byte(auth.Username + ":" + auth.Password)))
	},
}

var bearerAuth = &Auth{
	Block: language.Block{
		Name: "bearer",
		Doc:  "Sends a fixed token in the Authorization header.",
		Arguments: []language.Argument{
			{Name: "token", Type: language.Secret, Required: true, Doc: "The token, without the word Bearer."},
		},
	},
	Decode: func(d language.Decoder, auth *providers.Auth) { auth.Token = d.Text("token") },
}

var apiKeyAuth = &Auth{
	Block: language.Block{
		Name: "api_key",
		Doc:  "Sends a fixed key in a header or query parameter.",
		Arguments: []language.Argument{
			{Name: "value", Type: language.Secret, Required: true, Doc: "The key."},
			{Name: "header", Type: language.HeaderName, Doc: "The header that carries it. Give this or `query`."},
			{Name: "query", Doc: "The query parameter that carries it."},
		},
	},
	Decode: func(d language.Decoder, auth *providers.Auth) {
		auth.Token, auth.Header, auth.Query = d.Text("value"), d.Text("header"), d.Text("query")
		d.ExactlyOne("header", "query")
	},
}

var oauth2Auth = &Auth{
	Block: language.Block{
		Name: "oauth2",
		Doc:  "Gets access tokens from an OAuth 2 server, and renews them.",
		Arguments: []language.Argument{
			{Name: "token_url", Type: language.URL, Required: true, Doc: "Where tokens are issued."},
			{Name: "client_id", Sensitive: true, Doc: "The application's id."},
			{Name: "client_secret", Type: language.Secret, MayBeEmpty: true, Doc: "The application's secret. A public client has none."},
			{Name: "scopes", Type: language.Texts, Doc: "The permissions to ask for."},
			{Name: "params", Type: language.Pairs, Sensitive: true, Doc: "More fields for the token request and the browser step, such as `audience`."},
			{Name: "client_auth", Choices: []string{"basic", "body"}, Doc: "How the id and secret are sent. Without it, decant tries both."},
			{Name: "grant", Default: "client_credentials", Choices: []string{"client_credentials", "refresh_token", "authorization_code", "jwt_bearer"},
				Doc: "How the first token is obtained."},
			{Name: "refresh_token", Type: language.Secret, Doc: "A refresh token that was obtained elsewhere."},
			{Name: "auth_url", Type: language.URL, Doc: "Where `decant login` sends a person to consent."},
			{Name: "redirect_url", Type: language.URL, Doc: "Where the browser returns afterwards, as registered for the application."},
			{Name: "private_key", Sensitive: true, Doc: "For `jwt_bearer`, the key that signs the request, as PEM text."},
			tokenFile,
		},
	},
	Decode: decodeOAuth2,
}

// grantNeeds gives the arguments that a grant cannot do without.
var grantNeeds = map[string][]string{
	"client_credentials": {"client_id"},
	"refresh_token":      {"refresh_token"},
	"authorization_code": {"client_id", "auth_url"},
	"jwt_bearer":         {"client_id", "private_key"},
}

func decodeOAuth2(d language.Decoder, auth *providers.Auth) {
	o := &providers.OAuth2{
		Grant:        d.Text("grant"),
		TokenURL:     d.Text("token_url"),
		AuthURL:      d.Text("auth_url"),
		RedirectURL:  d.Text("redirect_url"),
		ClientID:     d.Text("client_id"),
		ClientSecret: d.Text("client_secret"),
		ClientAuth:   d.Text("client_auth"),
		Scopes:       d.Texts("scopes"),
		Params:       d.Pairs("params"),
		RefreshToken: d.Text("refresh_token"),
		PrivateKey:   d.Text("private_key"),
	}
	auth.OAuth2, auth.TokenFile = o, d.Text("token_file")
	d.Secrets().Add(strings.TrimSpace(o.PrivateKey))
	if !d.Sure("grant") {
		return
	}
	d.Require(grantNeeds[o.Grant]...)
	d.OnlyWith(o.Grant == "refresh_token" || o.Grant == "authorization_code", `with grant = "refresh_token" or "authorization_code"`, "refresh_token", "auth_url", "redirect_url")
	d.OnlyWith(o.Grant == "jwt_bearer", `with grant = "jwt_bearer"`, "private_key")
	if o.PrivateKey != "" && d.Sure("private_key") && !strings.Contains(o.PrivateKey, "-----BEGIN") {
		d.Invalid("private_key", `This must be the key itself, in PEM form. To read it from a file, write file("PATH").`)
	}
}

var loginAuth = &Auth{
	Block: *language.FixedRequest("POST").With(language.Block{
		Name: "login",
		Doc:  "Sends a request that logs in, and then the token from its JSON response.",
		Arguments: []language.Argument{
			{Name: "token_path", Type: language.Path, Required: true, Doc: "Where the token is in the response."},
			{Name: "header", Type: language.HeaderName, Default: "Authorization", Doc: "The header that carries the token."},
			{Name: "prefix", Default: "Bearer ", MayBeEmpty: true, Doc: "What comes before the token in that header."},
			{Name: "expires_after", Type: language.Duration, Doc: "When to log in again; without it, after a 401."},
			tokenFile,
		},
	}),
	Decode: func(d language.Decoder, auth *providers.Auth) {
		auth.Header, auth.TokenFile = d.Text("header"), d.Text("token_file")
		auth.Login = &providers.Login{
			Request:      d.Request(),
			TokenPath:    d.Path("token_path"),
			Prefix:       d.Text("prefix"),
			ExpiresAfter: d.Duration("expires_after"),
		}
	},
}
