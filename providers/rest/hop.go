package rest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

const mostRedirects = 10

// RoundTrip sends one hop of a call: its request, or a redirect of it.
func (c *call) RoundTrip(bare *http.Request) (*http.Response, error) {
	req, err := c.dress(bare)
	if err != nil {
		if bare.Body != nil {
			bare.Body.Close()
		}
		return nil, err
	}
	ctx := req.Context()
	if c.irrevocable {
		ctx = context.WithoutCancel(ctx)
	}
	if !c.private {
		c.observe(providers.Activity{Requests: 1})
	}
	sentAt := time.Now()
	if bare.Response == nil {
		c.sentAt = sentAt
	}
	ctx, watch := newWatchdog(ctx, c.timeout, c.stream)
	response, err := c.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		err = watch.explain(networkFailure(err))
		watch.stop()
	} else {
		if response.StatusCode >= http.StatusMultipleChoices {
			watch.hurry()
		}
		response.Body = watch.guard(response.Body)
		response.Request = bare
	}
	if c.trace != nil {
		c.traceHop(req, response, err, time.Since(sentAt))
	}
	return response, err
}

// dress returns bare with the headers and credentials that its host may see,
// once the rate limits let it go.
func (c *call) dress(bare *http.Request) (*http.Request, error) {
	req, u := *bare, *bare.URL
	u.RawQuery = web.EscapeUnsendable(u.RawQuery)
	req.URL = &u
	req.Header = http.Header{"User-Agent": {c.userAgent}} // and no Referer
	maps.Copy(req.Header, c.request.Public)
	if req.Body != nil && c.request.ContentType != "" {
		req.Header.Set("Content-Type", c.request.ContentType)
	}
	c.token = nil

	if !c.request.Trust.Allows(&u) {
		if req.Body != nil && (c.private || c.holdsSecret(string(c.request.Body))) {
			return nil, &failure{
				cause: fmt.Errorf("the body holds a secret, so it was not sent to %s", u.Host),
				hint:  fmt.Sprintf("If that host should have it, add %q to trusted_hosts", web.AsTrustedHost(&u)),
			}
		}
		u.RawQuery = c.withoutEchoedSecrets(u.RawQuery)
		return &req, c.awaitTurn(req.Context())
	}

	maps.Copy(req.Header, c.request.Configured)
	if web.OriginOf(&u) == web.OriginOf(c.request.URL) {
		req.Host = req.Header.Get("Host")
	}
	if c.auth != nil && len(c.limiters) > 0 {
		// Workers that took their turns and then waited for a token would all go at once.
		if _, err := c.auth.currentToken(req.Context(), c.sender); err != nil {
			return nil, err
		}
	}
	if err := c.awaitTurn(req.Context()); err != nil || c.auth == nil {
		return &req, err
	}
	var err error
	if c.token, err = c.auth.currentToken(req.Context(), c.sender); err != nil {
		return nil, err
	}
	c.auth.sign(&req, c.token)
	return &req, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	status := next.Response.StatusCode
	moved := status == http.StatusMovedPermanently ||
		status == http.StatusFound && next.URL.Host+next.URL.Scheme != last.URL.Host+last.URL.Scheme && next.URL.Path == last.URL.Path
	switch {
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

// newLimiters spaces requests evenly, which no way of counting them finds too many.
func newLimiters(limit providers.Rate) []*rate.Limiter {
	if limit.Requests <= 0 {
		return nil
	}
	return []*rate.Limiter{rate.NewLimiter(rate.Every(limit.Per/time.Duration(limit.Requests)), 1)}
}

func (s *sender) awaitTurn(ctx context.Context) error {
	if err := s.awaitThrottle(ctx); err != nil {
		return err
	}
	for _, limiter := range s.limiters {
		turn := limiter.Reserve()
		if err := s.pause(ctx, turn.Delay(), "rate_limit"); err != nil {
			turn.Cancel()
			return err
		}
	}
	return nil
}

func (s *sender) pause(ctx context.Context, wait time.Duration, reason string) error {
	if wait <= 0 {
		return ctx.Err()
	}
	s.observe(providers.Activity{Wait: wait, WaitReason: reason})
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// traceHop names the headers sent, but shows neither their values nor a body.
func (c *call) traceHop(req *http.Request, response *http.Response, err error, took time.Duration) {
	var outcome string
	if err != nil {
		outcome = err.Error()
	} else {
		outcome = fmt.Sprintf("%d %s", response.StatusCode, response.Header.Get("Content-Type"))
	}
	c.trace(c.secrets.Scrub(fmt.Sprintf("%s %s (headers %s; body %d bytes) -> %s in %s",
		req.Method, c.showURL(req.URL), strings.Join(slices.Sorted(maps.Keys(req.Header)), ", "), req.ContentLength,
		c.excerpt([]byte(outcome)), took.Round(time.Millisecond))))
}
