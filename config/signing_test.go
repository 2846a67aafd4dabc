package config

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/internal/own"
)

func signedHeaders(t *testing.T, headers string, a own.Attempt) http.Header {
	t.Helper()
	config := mustLoad(t, `auth "signed" "a" { headers = `+headers+` }`, Options{})
	made, err := config.Auths[0].Own.Headers(a)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestHMACGivesThePublishedValues(t *testing.T) {
	const binanceKey = "NhqPtmdSJYdKjVHjA7PZj4Mge3R5YNiP1e3UZjInClVN65XAbvqqM6A7H5fATj0j"
	for _, c := range []struct {
		source, expression string
		own.Attempt
		want string
	}{
		{"RFC 4231, case 1", `hmac_sha256("` + strings.Repeat("0b", 20) + `", request.body, "hex")`, own.Attempt{Body: "Hi There"},
			"b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"},
		{"RFC 4231, case 2", `hmac_sha256_hex("Jefe", "what do ya want for nothing?")`, own.Attempt{},
			"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"},
		{"RFC 4231, case 2, in Base64", `hmac_sha256_base64("SmVmZQ==", "what do ya want for nothing?", "base64")`, own.Attempt{},
			"W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="},
		{"RFC 4231, case 3", `hmac_sha256("` + strings.Repeat("aa", 20) + `", "${request.path}${request.body}", "hex")`, own.Attempt{Body: strings.Repeat("\xdd", 50)},
			"773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe"},
		{"RFC 4231, case 6", `hmac_sha256("` + strings.Repeat("aa", 131) + `", "Test Using Larger Than Block-Size Key - Hash Key First", "hex")`, own.Attempt{},
			"60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54"},
		{"the example of a signed order in Binance's spot API", `hmac_sha256("` + binanceKey + `", "${request.query}&timestamp=${request.unix_ms}")`,
			own.Attempt{Query: "symbol=LTCBTC&side=BUY&type=LIMIT&timeInForce=GTC&quantity=1&price=0.1&recvWindow=5000", Time: time.UnixMilli(1499827319559)},
			"c8db56825ae71d6d79447849e617115f4a920fa2acdcab2b053c4b2838bd6b71"},
		{"FIPS 180's digest of abc, in Base64", `base64sha256(request.body)`, own.Attempt{Body: "abc"}, "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="},
	} {
		wantEqual(t, c.source, signedHeaders(t, "{ A = "+c.expression+" }", c.Attempt).Get("A"), c.want)
	}
}

func TestSignedHeadersReadTheAttempt(t *testing.T) {
	at := time.Date(2026, 1, 2, 4, 4, 5, 67e6, time.FixedZone("", 3600))
	got := signedHeaders(t, `{
  A = "${request.time} ${request.unix} ${request.unix_ms}"
  B = formatdate("EEE, DD MMM YYYY hh:mm:ss 'GMT'", request.time)
  C = request.body == "" ? null : "has one"
  D = "${formatdate("YYYY-MM-DD'T'hh:mm:ss", request.time)}.${format("%03d", request.unix_ms % 1000)}Z"
  E = join(",", [for key in ["a", "b"] : substr(hmac_sha256(key, request.method), 0, 0)])
}`, own.Attempt{Time: at})
	wantEqual(t, "headers", got, http.Header{
		"A": {"2026-01-02T03:04:05Z 1767323045 1767323045067"}, "B": {"Fri, 02 Jan 2026 03:04:05 GMT"}, "D": {"2026-01-02T03:04:05.067Z"}, "E": {","},
	})
}
