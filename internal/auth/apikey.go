package auth

import (
	"net/http"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var apiKey = &Kind{
	Block: language.Block{
		Name: "api_key",
		Doc:  "Sends a fixed API key in a header or query parameter.",
		Arguments: []language.Argument{
			{Name: "value", Type: language.Secret, Required: true, Scope: "each", Doc: "The API key."},
			{Name: "header", Type: language.HeaderName, Scope: "each", Doc: "The header that carries it. Give this or `query`."},
			{Name: "query", Scope: "each", Doc: "The query parameter that carries it."},
		},
	},
	Decode: func(d language.Decoder, spec *providers.Auth) {
		spec.Token, spec.Header, spec.Query = d.Text("value"), d.Text("header"), d.Text("query")
		d.ExactlyOne("header", "query")
	},
	New: newAPIKey,
}

func newAPIKey(spec *providers.Auth, secrets *secret.Set) (Method, error) {
	key, err := fixedKey(spec.Token, secrets)
	if err != nil {
		return Method{}, err
	}
	if spec.Query == "" {
		return inHeader(spec.Header, key, nil)
	}
	send := func(req *http.Request, _ Token, next Wire) (*http.Response, error) {
		if req.URL.Query().Get(spec.Query) != key { // a link that already has it goes unchanged
			req.URL.RawQuery = web.SetParam(req.URL.RawQuery, spec.Query, key)
		}
		return next.RoundTrip(req)
	}
	return Method{Send: send, Query: spec.Query}, nil
}
