package auth

import (
	"cmp"
	"maps"
	"net/http"

	"github.com/google/uuid"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var signed = &Kind{
	Block: language.Block{
		Name: "signed",
		Doc:  "Sends headers that are computed anew for every attempt, such as an HMAC of the request.",
		Arguments: []language.Argument{
			{Name: "headers", Type: language.Object, Required: true, Sensitive: true, Scope: "request each", Doc: "An object of headers. A null is left out."},
		},
	},
	Suspects: "the key, the signed text and the permissions",
	Decode:   func(d language.Decoder, spec *providers.Auth) { spec.Own = d.Own("headers") },
	New: func(spec *providers.Auth, _ *secret.Set) (Method, error) {
		if spec.Own == nil || spec.Own.Headers == nil {
			return Method{}, errNotConfigured
		}
		send := func(req *http.Request, _ Token, w Wire) (*http.Response, error) {
			body, err := bodyOf(req)
			if err != nil {
				return nil, err
			}
			headers, err := spec.Own.Headers(own.Attempt{
				Method: req.Method,
				Host:   cmp.Or(req.Host, req.URL.Host),
				Path:   cmp.Or(req.URL.EscapedPath(), "/"),
				Query:  req.URL.RawQuery,
				Body:   string(body),
				Nonce:  uuid.NewString(),
				Time:   w.Now(),
			})
			if err != nil {
				return nil, err
			}
			maps.Copy(req.Header, headers)
			return w.RoundTrip(req)
		}
		return Method{Send: send}, nil
	},
}
