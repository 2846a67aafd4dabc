package auth

import (
	"crypto"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// assertionLifetime is the longest that Salesforce accepts.
const assertionLifetime = 3 * time.Minute

// signer is the private key of a jwt_bearer grant. x/oauth2's jwt package takes only RSA keys.
type signer struct {
	method jwt.SigningMethod
	key    crypto.PrivateKey
}

func newSigner(privateKey string) (*signer, error) {
	// A key copied out of a service account's JSON file has its line ends written as \n.
	pem := []byte(strings.ReplaceAll(privateKey, `\n`, "\n"))
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return &signer{jwt.SigningMethodRS256, key}, nil
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		methods := map[int]jwt.SigningMethod{256: jwt.SigningMethodES256, 384: jwt.SigningMethodES384, 521: jwt.SigningMethodES512}
		if method, ok := methods[key.Params().BitSize]; ok {
			return &signer{method, key}, nil
		}
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return &signer{jwt.SigningMethodEdDSA, key}, nil
	}
	return nil, errors.New(`private_key must be the text of an RSA, ECDSA or Ed25519 key in PEM form without a password, such as file("key.pem")`)
}

// assert adds a signed assertion to form, and moves into it the params that belong there.
func (o *oauthClient) assert(form url.Values) error {
	now := time.Now()
	claims := jwt.MapClaims{
		"iss": o.ClientID,
		"aud": o.TokenURL,
		"iat": now.Unix(),
		"exp": now.Add(assertionLifetime).Unix(),
		"jti": rand.Text(),
	}
	for _, name := range []string{"iss", "sub", "aud", "scope"} {
		if form.Has(name) {
			claims[name] = form.Get(name)
		}
	}
	unsigned := jwt.NewWithClaims(o.signer.method, claims)
	if form.Has("kid") {
		unsigned.Header["kid"] = form.Get("kid")
	}
	for _, name := range []string{"iss", "sub", "aud", "kid"} {
		form.Del(name)
	}
	assertion, err := unsigned.SignedString(o.signer.key)
	if err != nil {
		return fmt.Errorf("signing with private_key: %w", err)
	}
	o.secrets.Add(assertion)
	form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
	form.Set("assertion", assertion)
	return nil
}
