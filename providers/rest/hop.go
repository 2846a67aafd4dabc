package rest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/web"
)

const mostRedirects = 10

// RoundTrip sends one hop of a call: its request, or a redirect of it.
func (c *call) RoundTrip(bare *http.Request) (*http.Response, error) {
	c.token = nil
	response, err := c.send(c.withPublicHeaders(bare))
	if err == nil {
		response.Request = bare // whose URL is without what auth added
	}
	return response, err
}

// withPublicHeaders returns a copy of bare with the headers that any host may see.
func (c *call) withPublicHeaders(bare *http.Request) *http.Request {
	req, u := *bare, *bare.URL
	u.RawQuery = web.EscapeUnsendable(u.RawQuery)
	req.URL = &u
	req.Header = http.Header{"User-Agent": {c.userAgent}} // and no Referer
	maps.Copy(req.Header, c.request.Public)
	if req.Body != nil && c.request.ContentType != "" {
		req.Header.Set("Content-Type", c.request.ContentType)
	}
	return &req
}

// send waits for its turn. Only a trusted host gets the configured headers and the credentials.
func (c *call) send(req *http.Request) (_ *http.Response, err error) {
	ctx, trusted := req.Context(), c.request.Trust.Allows(req.URL)
	switch {
	case trusted:
		maps.Copy(req.Header, c.request.Configured)
		if web.OriginOf(req.URL) == web.OriginOf(c.request.URL) {
			req.Host = req.Header.Get("Host")
		}
		if c.exchange != nil && web.SameOrigin(c.request.URL, req.URL) {
			web.SetCookies(req.Header, each.Map(web.CookiesFrom(c.request.URL, req.Response), web.Pair))
		}
	case !web.MayLeave(req):
		return nil, &failure{
			cause: &web.ElsewhereError{Host: web.AsTrustedHost(req.URL)},
			hint:  "If the API has moved, give its new address. To follow the link as a load does, declare the source, and run decant discover source.NAME",
		}
	case req.Body != nil && (c.exchange != nil || c.holdsSecret(string(c.request.Body))):
		return nil, &failure{
			cause: fmt.Errorf("the body holds a secret, so it was not sent to %s", req.URL.Host),
			hint:  fmt.Sprintf("If that host should have it, add %q to trusted_hosts", web.AsTrustedHost(req.URL)),
		}
	default:
		req.URL.RawQuery = c.withoutEchoedSecrets(req.URL.RawQuery)
	}
	usesAuth := trusted && c.auth != nil
	if usesAuth && len(c.limiters) > 0 {
		// Workers that took their turns and then waited for a token would all go at once.
		if _, err := c.auth.currentToken(ctx, c.sender); err != nil {
			return nil, err
		}
	}
	if err := c.awaitTurn(ctx); err != nil {
		return nil, err
	}
	if !usesAuth {
		return wire{c, c.transport}.RoundTrip(req)
	}
	c.token, err = c.auth.currentToken(ctx, c.sender)
	if err != nil {
		return nil, err
	}
	return c.auth.Send(req, cmp.Or(c.token, &token{}).Token, wire{c, c.transport})
}

func (c *call) checkRedirect(next *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	status := next.Response.StatusCode
	moved := status == http.StatusMovedPermanently ||
		status == http.StatusFound && next.URL.Host+next.URL.Scheme != last.URL.Host+last.URL.Scheme && next.URL.Path == last.URL.Path
	switch {
	case c.endsAt(next.Response):
		return http.ErrUseLastResponse
	case len(via) > mostRedirects:
		return fmt.Errorf("it was redirected more than %d times", mostRedirects)
	case next.URL.Scheme != "https" && next.URL.Scheme != "http":
		return errors.New("it was redirected to an address that is not https:// or http://")
	case moved && next.Method != last.Method:
		return &failure{
			cause: fmt.Errorf("status %d redirects it to %s://%s%s, where it would arrive as a GET without its body",
				status, next.URL.Scheme, next.URL.Host, next.URL.EscapedPath()),
			hint: "Put the new address in url",
		}
	}
	return nil
}

// traceHop names the headers sent, but shows neither their values nor a body.
func (c *call) traceHop(req *http.Request, response *http.Response, err error, took time.Duration) {
	outcome := fmt.Sprint(err)
	if err == nil {
		outcome = fmt.Sprintf("%d %s", response.StatusCode, response.Header.Get("Content-Type"))
	}
	c.trace(c.secrets.Scrub(fmt.Sprintf("%s %s (headers %s; body %d bytes) -> %s in %s",
		req.Method, c.showURL(req.URL), strings.Join(slices.Sorted(maps.Keys(req.Header)), ", "), req.ContentLength,
		c.Excerpt([]byte(outcome)), took.Round(time.Millisecond))))
}
