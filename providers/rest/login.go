package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// session issues the tokens of an auth "login".
type session struct {
	spec    *providers.Login
	request web.Request
}

func newSession(spec *providers.Login, trustedHosts []web.Origin, secrets *secret.Set) (*session, error) {
	configured := spec.Request
	configured.Method = cmp.Or(configured.Method, http.MethodPost)
	req, err := newTokenRequest(configured, trustedHosts, secrets)
	return &session{spec, req}, err
}

func (l *session) identity() (grant, settings string) {
	r := l.request
	settings = digest("login", r.Method, r.URL.String(), fmt.Sprint(r.Configured), string(r.Body), l.spec.TokenPath.String(), l.spec.ExpiresAfter.String())
	return settings, settings
}

func (l *session) rotates() bool { return false }

func (l *session) issue(ctx context.Context, s *sender, _ string) (token, error) {
	var t token
	err := s.tokenCall(l.request).do(ctx, func(r *reply) error {
		if _, err := r.buffer(mostTokenSize); err != nil {
			return err
		}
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
	})
	return t, err
}
