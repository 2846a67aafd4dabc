package config

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

var authKinds = map[string]contents{
	"basic":   {arguments: "username password"},
	"bearer":  {arguments: "token"},
	"api_key": {arguments: "value header query"},
	"oauth2":  {arguments: "token_url client_id client_secret scopes params client_auth grant refresh_token auth_url redirect_url private_key token_file"},
	"login":   requestContents.and(contents{arguments: "token_path header prefix expires_after token_file"}),
}

// authBlock is an auth block and what it declares.
type authBlock struct {
	*providers.Auth
	mayTrustHosts bool // trusted_hosts is given, or may be
}

func (l *loader) readAuth(syntax *hclsyntax.Block) *providers.Auth {
	auth := &providers.Auth{Label: labelOf(syntax), Kind: syntax.Labels[0]}
	b := l.openKind(syntax, contents{arguments: "rate_limit trusted_hosts"}, authKinds)
	if b != nil {
		b.readAuth(auth)
	}
	l.auths[auth.Label] = &authBlock{auth, b == nil || len(auth.TrustedHosts) > 0 || !b.sure("trusted_hosts")}
	return auth
}

func (b *block) readAuth(auth *providers.Auth) {
	const tokenFile = ".decant/tokens.json"
	auth.RateLimit, auth.TrustedHosts = b.rate("rate_limit"), b.trustedHosts()
	switch auth.Kind {
	case "basic":
		auth.Username, auth.Password = b.textOrEmpty("username", ""), b.textOrEmpty("password", "")
		if !b.has("password") { // a token may go as the password of nobody
			b.require("username")
		}
		if strings.Contains(auth.Username, ":") {
			b.invalid("username", "Basic authentication cannot carry a colon in the user name. Give the part after it as password.")
		}
		// Some APIs take their key as the user, with no password or a token one such as "x".
		if b.sure("password") && len(auth.Password) <= 1 {
			b.secrets.AddCredential(auth.Username)
		}
		b.secrets.AddCredential(auth.Password)
		b.hideSent(b.evaluated["password"].preview)
		eachSecret(b.evaluated["username"].preview, b.secrets.Add)
		b.secrets.AddCredential(base64.RawStdEncoding.EncodeToString([]byte(auth.Username + ":" + auth.Password)))
	case "bearer":
		auth.Token = b.credential("token")
		b.require("token")
	case "api_key":
		auth.Token, auth.Header, auth.Query = b.credential("value"), b.headerName("header", ""), b.text("query", "")
		b.require("value")
		b.exactlyOne("header", "query")
	case "oauth2":
		auth.OAuth2, auth.TokenFile = b.readOAuth2(), b.filePath("token_file", tokenFile)
	case "login":
		auth.Header = b.headerName("header", "Authorization")
		auth.Login, auth.TokenFile = b.readLogin(), b.filePath("token_file", tokenFile)
	}
}

var hostPattern = regexp.MustCompile(`^(https?://)?((\*\.)?[\pL\pN_-]+(\.[\pL\pN_-]+)*|\[[0-9a-fA-F:.]+\])(:[0-9]+)?$`)

func (b *block) trustedHosts() []string {
	hosts := b.texts("trusted_hosts")
	for i, host := range hosts {
		if hosts[i] = strings.TrimSuffix(host, "/"); !hostPattern.MatchString(hosts[i]) {
			b.fail(b.itemAt("trusted_hosts", i), "Invalid trusted_hosts", `Give a host without a path, such as "files.example.com", "example.com:8443" or "*.example.com".`)
		}
	}
	return hosts
}

func (b *block) headerName(name, fallback string) string {
	header := b.text(name, fallback)
	if header != "" {
		b.check(name, render.CheckHeaderName(header))
	}
	return header
}

// fixedURL returns a URL that is known before a load.
func (b *block) fixedURL(name string) string {
	url := strings.TrimSpace(b.text(name, ""))
	if url != "" {
		b.hideURL(b.evaluated[name].preview)
		b.check(name, render.CheckURL(url))
	}
	return url
}

// grantNeeds gives the arguments that a grant cannot do without.
var grantNeeds = map[string][]string{
	"client_credentials": {"client_id"},
	"refresh_token":      {"refresh_token"},
	"authorization_code": {"client_id", "auth_url"},
	"jwt_bearer":         {"client_id", "private_key"},
}

func (b *block) readOAuth2() *providers.OAuth2 {
	o := &providers.OAuth2{
		Grant:        b.choice("grant", "client_credentials", "client_credentials", "refresh_token", "authorization_code", "jwt_bearer"),
		TokenURL:     b.fixedURL("token_url"),
		AuthURL:      b.fixedURL("auth_url"),
		RedirectURL:  b.fixedURL("redirect_url"),
		ClientID:     b.text("client_id", ""),
		ClientAuth:   b.choice("client_auth", "", "basic", "body"),
		Scopes:       b.texts("scopes"),
		Params:       b.pairs("params"),
		RefreshToken: b.credential("refresh_token"),
		PrivateKey:   b.text("private_key", ""),
	}
	// A public client has an empty one. From env(), that is more likely a withheld secret.
	if v, known := b.value("client_secret"); !known || !v.IsPlain() || v.Text != "" || v.Sensitive() {
		o.ClientSecret = b.credential("client_secret")
	}
	b.secrets.Add(strings.TrimSpace(o.PrivateKey))
	b.hideNamed(b.evaluated["params"].preview)
	b.hideLogin(b.evaluated["params"].preview)
	eachSecret(b.evaluated["client_id"].preview, b.secrets.Add)
	b.require("token_url")
	if !b.sure("grant") {
		return o
	}
	b.require(grantNeeds[o.Grant]...)
	b.onlyWith(o.Grant == "refresh_token" || o.Grant == "authorization_code", `with grant = "refresh_token" or "authorization_code"`, "refresh_token", "auth_url", "redirect_url")
	b.onlyWith(o.Grant == "jwt_bearer", `with grant = "jwt_bearer"`, "private_key")
	if o.PrivateKey != "" && b.sure("private_key") && !strings.Contains(o.PrivateKey, "-----BEGIN") {
		b.invalid("private_key", `This must be the key itself, in PEM form. To read it from a file, write file("PATH").`)
	}
	return o
}

func (b *block) readLogin() *providers.Login {
	login := &providers.Login{
		TokenPath:    b.path("token_path", &format.Options{Format: format.JSON}),
		Prefix:       b.textOrEmpty("prefix", "Bearer "),
		ExpiresAfter: b.positiveDuration("expires_after", 0),
	}
	request := b.readRequest(scope{}, http.MethodPost)
	for _, p := range request.parts() {
		b.hideLogin(p.preview)
	}
	b.require("token_path")
	if request.complete() {
		var err error
		login.Request, err = request.render(providers.Scope{})
		b.check("url", err)
	}
	return login
}
