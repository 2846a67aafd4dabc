package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// session issues the tokens of an auth "login".
type session struct {
	spec    *providers.Login
	request request
}

func newSession(spec *providers.Login, trustedHosts []origin, secrets *secret.Set) (*session, error) {
	configured := spec.Request
	configured.Method = cmp.Or(configured.Method, http.MethodPost)
	req, err := newTokenRequest(configured, trustedHosts, secrets)
	return &session{spec, req}, err
}

func (l *session) identity() (grant, settings string) {
	r := l.request
	settings = digest("login", r.method, r.url.String(), fmt.Sprint(r.configured), string(r.body), l.spec.TokenPath.String(), l.spec.ExpiresAfter.String())
	return settings, settings
}

func (l *session) rotates() bool { return false }

func (l *session) issue(ctx context.Context, s *sender, _ string) (token, error) {
	var t token
	err := s.tokenCall(l.request, func(r *reply) error {
		var found schema.Raw
		// The parser's messages could quote the token.
		if document, err := s.parseOne(r, format.Options{Format: format.JSON, MaxSize: mostTokenSize}); err == nil {
			found, _ = answer{document: document}.value(l.spec.TokenPath, "")
		}
		if found.IsEmpty() || found.Kind != schema.Text && found.Kind != schema.Number {
			return &failure{
				cause: fmt.Errorf("there is no token at %s: %s", l.spec.TokenPath, outline(r)),
				hint:  "Check token_path and the credentials",
			}
		}
		s.secrets.AddCredential(found.Text)
		t = token{Access: found.Text, RenewAt: renewalTime(r.sentAt, l.spec.ExpiresAfter)}
		return checkSendable(t)
	}).do(ctx)
	return t, err
}

func checkSendable(t token) error {
	if !httpguts.ValidHeaderFieldValue(t.Access) {
		return errors.New("the token holds a control character, so no header can carry it")
	}
	return nil
}

// outline describes a response that may hold secrets, by its field names alone.
func outline(r *reply) string {
	const mostNames = 20
	if strings.HasPrefix(http.DetectContentType(r.start), "text/html") {
		return "the response is a web page"
	}
	body := gjson.ParseBytes(r.start)
	if !body.IsObject() {
		return "the response is not a JSON object"
	}
	var names []string
	for name := range body.ForEach {
		if names = append(names, name.Str); len(names) == mostNames {
			break
		}
	}
	return fmt.Sprintf("the response has the fields %q", names)
}
