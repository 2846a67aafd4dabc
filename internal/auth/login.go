package auth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

var login = &Kind{
	Block: *language.FixedRequest("POST").With(language.Block{
		Name: "login",
		Doc:  "Sends a request that logs in, and then the token and cookies from its response.",
		Arguments: []language.Argument{
			{Name: "token_path", Type: language.Path, Doc: "Where the token is in a JSON response. Without this, `token_header` or `token_cookie`, the body is the token."},
			{Name: "token_header", Type: language.HeaderName, Doc: "The header of the response that holds the token."},
			{Name: "token_cookie", Doc: "The name of the cookie that is the token."},
			{Name: "header", Type: language.HeaderName, Default: "Authorization", Scope: "each", Doc: "The header that carries the token. With `token_cookie` there is none unless you name one."},
			{Name: "prefix", Default: "Bearer ", MayBeEmpty: true, Scope: "each", Doc: "What comes before the token in that header."},
			{Name: "expires_after", Type: language.Duration, Scope: "each", Doc: "When to log in again; without it, after a 401."},
			tokenFile,
		},
	}),
	Decode: decodeLogin,
	New:    newLogin,
}

func decodeLogin(d language.Decoder, spec *providers.Auth) {
	spec.Header, spec.TokenFile = d.Text("header"), d.Text("token_file")
	spec.Login = &providers.Login{
		Request:      d.Request(),
		TokenPath:    d.Path("token_path"),
		TokenHeader:  d.Text("token_header"),
		TokenCookie:  d.Text("token_cookie"),
		Prefix:       d.Text("prefix"),
		ExpiresAfter: d.Duration("expires_after"),
	}
	if d.AtMostOne("token_path", "token_header", "token_cookie") == "token_cookie" && !d.Has("header") {
		spec.Header = ""
		d.OnlyWith(false, "with header, as a token_cookie otherwise goes back only as a cookie", "prefix")
	}
}

// session is an auth "login" in use.
type session struct {
	*providers.Login
	url    *url.URL
	header string // empty if only a cookie carries the token
}

func newLogin(spec *providers.Auth, secrets *secret.Set) (Method, error) {
	l, configured := spec.Login, spec.Login.Request
	configured.Method = cmp.Or(configured.Method, http.MethodPost)
	r, err := web.NewRequest(configured, secrets)
	if err != nil {
		return Method{}, err
	}
	s := &session{Login: l, url: r.URL, header: spec.Header}
	if l.TokenCookie == "" {
		s.header = cmp.Or(s.header, "Authorization")
	}
	issue := func(ctx context.Context, sender Sender, _ string) (Token, error) {
		answer, err := sender.Exchange(ctx, Exchange{Request: r, Read: s.read, EndsAt: s.isInHeaders})
		return answer.Token, err
	}
	place := fmt.Sprintf("%q %q", l.TokenHeader, l.TokenCookie)
	if l.TokenPath != nil {
		place = l.TokenPath.String()
	}
	settings := digest("login", r.Method, r.URL.String(), fmt.Sprint(r.Configured), string(r.Body), place, l.ExpiresAfter.String())
	_, err = web.HeaderValue(cmp.Or(s.header, "Cookie"), l.Prefix)
	return Method{Send: s.send, Header: s.header, Issuer: &Issuer{Grant: settings, Settings: settings, Issue: issue}}, err
}

func (s *session) send(req *http.Request, t Token, next Wire) (*http.Response, error) {
	isHome := web.SameOrigin(s.url, req.URL)
	if !isHome && s.header == "" {
		// Without credentials, an API may answer with only its public records.
		return nil, fmt.Errorf(`the login's cookie goes back only to %s://%s. If %s should have it, give the auth block header = "Cookie" and prefix = %q`,
			s.url.Scheme, s.url.Host, req.URL.Host, s.TokenCookie+"=")
	}
	if s.header != "" {
		req.Header.Set(s.header, s.Prefix+t.Access)
	}
	if isHome {
		web.SetCookies(req.Header, t.Cookies)
	}
	return next.RoundTrip(req)
}

func (s *session) isInHeaders(answer Answer) bool {
	return answer.Header.Get(s.TokenHeader) != "" || s.cookieIn(answer) != nil
}

func (s *session) cookieIn(answer Answer) *http.Cookie {
	for _, cookie := range answer.Cookies {
		if cookie.Name == s.TokenCookie {
			return cookie
		}
	}
	return nil
}

func (s *session) read(answer Answer) (t Token, err error) {
	lifetime := s.ExpiresAfter
	switch cookie := s.cookieIn(answer); {
	case s.TokenPath != nil:
		t.Access, err = tokenAt(s.TokenPath, answer)
	case s.TokenHeader != "":
		t.Access = strings.TrimPrefix(answer.Header.Get(s.TokenHeader), s.Prefix)
		if t.Access == "" {
			err = fmt.Errorf("there is no header %s among %q. Check token_header and the credentials", s.TokenHeader, slices.Sorted(maps.Keys(answer.Header)))
		}
	case s.TokenCookie == "":
		t.Access, err = tokenInText(answer, s.Prefix)
	case cookie == nil:
		err = fmt.Errorf("%s set no cookie %s%s. Check token_cookie and the credentials", s.url.Host, s.TokenCookie, otherCookies(", only %q", answer))
	default:
		t.Access = cookie.Value
		if own := time.Duration(cookie.MaxAge) * time.Second; own > 0 {
			lifetime = min(own, cmp.Or(lifetime, own))
		}
		// A server may forget a session before its cookie ends. Many then send a login page, and no 401.
		t.Fleeting = s.ExpiresAfter == 0
	}
	t.RenewAt, t.Cookies = renewalTime(answer.SentAt, lifetime), each.Map(answer.Cookies, web.Pair)
	if strings.EqualFold(s.header, "Cookie") { // prefix names the cookie that carries the token
		t.Cookies = slices.DeleteFunc(t.Cookies, func(pair string) bool { return s.Prefix != "" && strings.HasPrefix(pair, s.Prefix) })
	}
	return t, err
}

func tokenAt(path *format.Path, answer Answer) (string, error) {
	var found schema.Raw
	in := format.Input{Body: bytes.NewBuffer(answer.Body), ContentType: answer.Header.Get("Content-Type")}
	for document, err := range format.Open(in, format.Options{Format: format.JSON, MaxSize: MostAnswerSize}) {
		if err == nil { // the parser's errors could quote the token
			found, _ = document.Lookup(path)
		}
	}
	if found.IsEmpty() || found.Kind != schema.Text && found.Kind != schema.Number {
		return "", fmt.Errorf("there is no token at %s: %s%s. Check token_path and the credentials", path, outline(answer.Body), otherCookies(cookieHint, answer))
	}
	return found.Text, nil
}

// bareToken is one word, and no JSON or XML document.
var bareToken = lazy.Regexp(`^[^\s{\[<]\S*$`)

func tokenInText(answer Answer, prefix string) (string, error) {
	text := strings.TrimSpace(strings.TrimPrefix(string(answer.Body), "\ufeff"))
	if strings.HasPrefix(text, `"`) && gjson.Valid(text) {
		text = gjson.Parse(text).Str
	}
	text = strings.TrimPrefix(text, prefix)
	if bareToken.MatchString(text) && text != "null" && text != "false" {
		return text, nil
	}
	found := "it is empty, or more than one word"
	if strings.IndexAny(text, "{[<") == 0 {
		found = outline([]byte(text))
	}
	return "", errors.New("the body is no token: " + found + otherCookies(cookieHint, answer) +
		". Say where the token is with token_path, token_header or token_cookie, or check the credentials")
}

const cookieHint = ", and it sets the cookies %q, which token_cookie can name"

// otherCookies fills in layout with the names of the answer's cookies, if it has any.
func otherCookies(layout string, answer Answer) string {
	if len(answer.Cookies) == 0 {
		return ""
	}
	return fmt.Sprintf(layout, each.Map(answer.Cookies, func(c *http.Cookie) string { return c.Name }))
}
