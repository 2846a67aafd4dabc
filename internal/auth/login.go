package auth

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

var login = &Kind{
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
	Decode: func(d language.Decoder, spec *providers.Auth) {
		spec.Header, spec.TokenFile = d.Text("header"), d.Text("token_file")
		spec.Login = &providers.Login{
			Request:      d.Request(),
			TokenPath:    d.Path("token_path"),
			Prefix:       d.Text("prefix"),
			ExpiresAfter: d.Duration("expires_after"),
		}
	},
	New: newLogin,
}

// session issues the tokens of an auth "login".
type session struct {
	*providers.Login
	request web.Request
	secrets *secret.Set
}

func newLogin(spec *providers.Auth, secrets *secret.Set) (Method, error) {
	configured := spec.Login.Request
	configured.Method = cmp.Or(configured.Method, http.MethodPost)
	request, err := web.NewRequest(configured, secrets)
	if err != nil {
		return Method{}, err
	}
	return inHeader(cmp.Or(spec.Header, "Authorization"), spec.Login.Prefix, &session{spec.Login, request, secrets})
}

func (l *session) Identity() (grant, settings string) {
	r := l.request
	settings = digest("login", r.Method, r.URL.String(), fmt.Sprint(r.Configured), string(r.Body), l.TokenPath.String(), l.ExpiresAfter.String())
	return settings, settings
}

func (l *session) Issue(ctx context.Context, s Sender, _ string) (t Token, err error) {
	read := func(answer Answer) error {
		found := l.find(answer)
		if found.IsEmpty() || found.Kind != schema.Text && found.Kind != schema.Number {
			return fmt.Errorf("there is no token at %s: %s. Check token_path and the credentials", l.TokenPath, outline(answer.Body))
		}
		l.secrets.AddCredential(found.Text)
		t = Token{Access: found.Text, RenewAt: renewalTime(answer.SentAt, l.ExpiresAfter)}
		return checkSendable(t.Access)
	}
	_, err = s.Exchange(ctx, Exchange{Request: l.request, Read: read})
	return t, err
}

// find drops the parser's errors, which could quote the token.
func (l *session) find(answer Answer) (found schema.Raw) {
	in := format.Input{Body: bytes.NewBuffer(answer.Body), ContentType: answer.Header.Get("Content-Type")}
	for document, err := range format.Open(in, format.Options{Format: format.JSON, MaxSize: MostAnswerSize}) {
		if err == nil {
			found, _ = document.Lookup(l.TokenPath)
		}
	}
	return found
}
