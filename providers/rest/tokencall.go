package rest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

const (
	tokenRetries  = 2
	mostTokenSize = 1 << 20
)

// tokenCall is a request for a token. It uses the connections and timeout of
// the source that needs one, but not its credentials or rate limit.
func (s *sender) tokenCall(req web.Request) *call {
	plain := *s
	plain.auth, plain.limiters, plain.throttle = nil, nil, &throttle{}
	return &call{sender: &plain, request: req.WithPublicHeader("Accept", "application/json"), retries: tokenRetries, private: true}
}

func newTokenRequest(spec providers.Request, trustedHosts []web.Origin, secrets *secret.Set) (web.Request, error) {
	req, err := web.NewRequest(spec, secrets)
	if err == nil {
		req.Trust = web.Trust{Hosts: trustedHosts, Plain: req.URL.Scheme == "http"}.WithOrigin(req.URL)
	}
	return req, err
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
