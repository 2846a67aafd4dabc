package auth

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
)

// challenge is one way to sign in that a 401 offers.
type challenge struct{ scheme, params string }

var (
	listItem     = lazy.Regexp(`(?:[^,"]|"(?:[^"\\]|\\.)*")+`)
	beginsScheme = lazy.Regexp(`^([\w-]+)(?:\s+([^=\s].*))?$`)
)

// challenges reads WWW-Authenticate, where commas part both the challenges and their parameters.
func challenges(header http.Header) (all []challenge) {
	for _, item := range listItem.FindAllString(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		item = strings.TrimSpace(item)
		if match := beginsScheme.FindStringSubmatch(item); match != nil {
			all = append(all, challenge{match[1], match[2]})
		} else if len(all) > 0 && item != "" {
			all[len(all)-1].params += ", " + item
		}
	}
	return all
}

// offered returns the first of schemes for which header has a challenge.
func offered(header http.Header, schemes ...string) (_ challenge, found bool) {
	all := challenges(header)
	for _, scheme := range schemes {
		if i := slices.IndexFunc(all, func(c challenge) bool { return strings.EqualFold(c.scheme, scheme) }); i >= 0 {
			return challenge{scheme, all[i].params}, true
		}
	}
	return challenge{}, false
}

// IsChallenge reports whether a response begins a handshake that some kind can go on with.
func IsChallenge(status int, header http.Header) bool {
	return status == http.StatusUnauthorized && Advice(header, nil) != ""
}

// Advice names the kind that a 401 asks for. It is empty if the request, with the headers sent, has used a scheme on offer.
func Advice(received, sent http.Header) string {
	used, _, _ := strings.Cut(sent.Get("Authorization"), " ")
	if _, ok := offered(received, used); ok {
		return ""
	}
	for _, kind := range Kinds {
		if c, ok := offered(received, kind.Schemes...); ok {
			return fmt.Sprintf("The server asks for %s authentication, which takes an auth %q", c.scheme, kind.Name)
		}
	}
	return ""
}

// Mismatch says what a 401 offers instead, if that is none of the schemes that k answers.
func (k *Kind) Mismatch(received http.Header) string {
	all := challenges(received)
	if _, ok := offered(received, k.Schemes...); ok || k.Schemes == nil || all == nil {
		return ""
	}
	schemes := slices.Compact(each.Map(all, func(c challenge) string { return c.scheme }))
	return fmt.Sprintf("The server does not offer %s authentication, only %s", k.Schemes[0], suggest.List(schemes, "and"))
}

// withAuthorization is req once more, with its body from the start.
func withAuthorization(req *http.Request, value string) (_ *http.Request, err error) {
	again := req.Clone(req.Context())
	again.Header.Set("Authorization", value)
	if req.Body != nil {
		again.Body, err = req.GetBody()
	}
	return again, err
}

// discard reads a challenge to its end, which keeps the connection.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, MostAnswerSize) // after a failure the next request gets another connection
	response.Body.Close()
}
