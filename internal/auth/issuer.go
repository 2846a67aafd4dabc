package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
)

// DefaultTokenFile is relative to the configuration.
const DefaultTokenFile = ".decant/tokens.json"

var tokenFile = language.Argument{Name: "token_file", Type: language.File, Default: DefaultTokenFile, Doc: "Where tokens are kept between runs."}

// Issuer obtains tokens, one at a time.
type Issuer interface {
	// Identity digests the settings that a refresh token, and an access token,
	// belong to. The token file stores both, so they must never change.
	Identity() (grant, settings string)
	// Issue is given the last refresh token received, if any. Beside an error it
	// may return a Token whose Refresh must be kept.
	Issue(ctx context.Context, s Sender, refresh string) (Token, error)
}

// Authorizer is an Issuer whose first token needs the user's consent.
type Authorizer interface {
	// Authorize hands visit the address to open. Redeem turns the consent into a token.
	Authorize(ctx context.Context, s Sender, visit func(url string)) (redeem func() (Token, error), err error)
}

// Token is what an Issuer hands out.
type Token struct {
	Access, Refresh string
	RenewAt         time.Time // zero: at a 401
}

// Sender sends requests for tokens, retried, traced and masked like any other.
type Sender interface {
	web.Reporter
	// Exchange returns the last Answer, if there was one, beside an error too.
	Exchange(context.Context, Exchange) (Answer, error)
}

// Exchange is a request for a token.
type Exchange struct {
	Request web.Request
	// Read takes a successful answer. Its error is reported with the request's name.
	Read func(Answer) error
	// Hint, when set, may name the way out of a refusal with this body.
	Hint func(body []byte) string
	// Irrevocable lets an attempt finish after the run is cancelled.
	Irrevocable bool
}

// MostAnswerSize is how much of an Answer is read.
const MostAnswerSize = 1 << 20

// Answer is the response to an Exchange.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	SentAt time.Time
}

// longestMargin is how long before it expires a token is renewed at most. Some
// services refuse to renew one early.
const longestMargin = 20 * time.Second

func renewalTime(issued time.Time, lifetime time.Duration) time.Time {
	if lifetime <= 0 {
		return time.Time{}
	}
	return issued.Add(lifetime - min(lifetime/10, longestMargin)).UTC()
}

func digest(settings ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

func checkSendable(token string) error {
	if !httpguts.ValidHeaderFieldValue(token) {
		return errors.New("the token holds a control character, so no header can carry it")
	}
	return nil
}

// outline describes a response that may hold secrets, by its field names alone.
func outline(answer []byte) string {
	const mostNames = 20
	if strings.HasPrefix(http.DetectContentType(answer), "text/html") {
		return "the response is a web page"
	}
	body := gjson.ParseBytes(answer)
	if !body.IsObject() {
		return "the response is not a JSON object"
	}
	var names []string
	for name := range body.ForEach {
		names = append(names, name.Str)
		if len(names) == mostNames {
			break
		}
	}
	return fmt.Sprintf("the response has the fields %q", names)
}
