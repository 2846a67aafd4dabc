package rest

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/decant/decant/providers"
)

// What services do beside RFC 8628. cmd/decant/device_test.go meets a real one.

func deviceLogin(ctx context.Context, t *testing.T, codes handler, polls ...handler) (tokens *api, shown string, err error) {
	s := newService(t, "device_code")
	tokens = serve(t, inTurn(polls...))
	s.auth.OAuth2.DeviceURL, s.auth.OAuth2.TokenURL = serve(t, codes).URL, tokens.URL
	err = newTestClient(Options{}).LoginWithCode(ctx, s.auth, nil, providers.TLS{}, func(url, code string) { shown = url + " " + code })
	return tokens, shown, err
}

var someCodes = ok(`{"device_code":"planted-code","user_code":"AB\u001bCD","verification_url":"https://id.example/device","interval":1,"expires_in":3}`)

func TestADeviceLoginAsksUntilThePersonHasSignedIn(t *testing.T) {
	t.Parallel()
	codes := ok("device_code=planted-code&user_code=AB%1BCD&verification_uri=https://id.example/device&interval=1")
	tokens, shown, err := deviceLogin(t.Context(), t, codes,
		respond(401, `{"error":"invalid_client"}`), respond(428, `{"error":"authorization_pending"}`), ok("error=authorization_pending"),
		ok(`{"access_token":"access-1","refresh_token":"refresh-1"}`))
	equal(t, err, nil)
	equal(t, shown, "https://id.example/device AB CD")
	same(t, tokens.each(func(r seen) string { return formOf(r).Get("client_secret") }), "", "client-secret", "client-secret", "client-secret")
}

func TestADeviceLoginSlowsDownUntilItsCodeExpires(t *testing.T) {
	t.Parallel()
	tokens, _, err := deviceLogin(t.Context(), t, someCodes, respond(403, `{"error":"slow_down"}`))
	failsWith(t, err, "the code expired", "decant login auth.shop")
	equal(t, tokens.count(), 1)
}

func TestADeviceLoginFails(t *testing.T) {
	t.Parallel()
	_, _, err := deviceLogin(t.Context(), t, someCodes, respond(400, `{"error":"invalid_grant","error_description":"planted-code"}`))
	failsWith(t, err, "invalid_grant")
	equal(t, holdsPlanted(err.Error()), false)
	_, _, err = deviceLogin(t.Context(), t, ok("<html>"))
	failsWith(t, err, "a web page. Check device_url")
	_, _, err = deviceLogin(t.Context(), t, ok(`{"device_code":"d","user_code":"u","verification_uri":"javascript:x"}`))
	failsWith(t, err, "verification_uri must begin with https://")

	ctx, cancel := context.WithCancel(t.Context())
	_, _, err = deviceLogin(ctx, t, someCodes, func(w http.ResponseWriter, r seen) {
		cancel()
		ok("error=authorization_pending")(w, r)
	})
	equal(t, errors.Is(err, context.Canceled), true)
	failsWith(t, NewClient(Options{}).Login(ctx, newService(t, "device_code").auth, providers.TLS{}, nil), "LoginWithCode")
}
