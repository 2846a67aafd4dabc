package rest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// mostRejectedTokens bounds a call that keeps being handed other workers' tokens.
const mostRejectedTokens = 5

// sender is what the calls of one control row have in common.
type sender struct {
	*Client
	transport *http.Transport
	timeout   time.Duration
	limiters  []*limiter
	throttle  *throttle
	auth      *authenticator // nil without one
	observer  func(providers.Activity)
}

func (s *sender) Observe(activity providers.Activity) {
	if s.observer != nil {
		s.observer(activity)
	}
}

func (s *sender) Warn(layout string, args ...any) {
	s.Observe(providers.Activity{Warning: s.secrets.Scrub(fmt.Sprintf(layout, args...))})
}

// doubt reports a sign that the listing is not whole.
func (s *sender) doubt(kind providers.Doubt, layout string, args ...any) {
	s.Observe(providers.Activity{Doubt: kind, Warning: s.secrets.Scrub(fmt.Sprintf(layout, args...))})
}

// call is one request with its redirects and retries.
type call struct {
	*sender
	request web.Request
	step    string // such as "page 2"
	retries int
	ignore  []int // statuses that go to read like a success
	stream  bool
	// reconsider, when set, gives the verdict of the conditions on a 4xx, or nil.
	reconsider func(*reply) error
	// exchange is set in a request for a token, where both bodies are secret.
	exchange *auth.Exchange

	attempts int
	sentAt   time.Time
	sent     http.Header // with the latest request
	reply    *reply      // to the latest attempt; nil if none came
	budget   budget
	wait     time.Duration // before the next attempt
	token    *token        // sent with the latest hop
	rejected int
	renewed  bool
}

// do makes attempts until one succeeds or none is left. In each, RoundTrip sends
// the request and its redirects, receive checks the status, and read takes the
// body. If any of them fails, checkRetry decides whether to try again.
func (c *call) do(ctx context.Context, read func(*reply) error) error {
	// RoundTrip adds the headers, so that a redirect has none to copy.
	bare := &http.Request{Method: c.request.Method, URL: c.request.URL, Header: http.Header{}}
	req := &retryablehttp.Request{Request: bare.WithContext(ctx)}
	if len(c.request.Body) > 0 {
		_ = req.SetBody(c.request.Body) // it never refuses bytes
	}
	req.SetResponseHandler(func(response *http.Response) error {
		defer response.Body.Close()
		c.reply = &reply{Response: response, sentAt: c.sentAt}
		return c.receive(c.reply, read)
	})
	client := retryablehttp.Client{
		HTTPClient:     &http.Client{Transport: c, CheckRedirect: c.checkRedirect},
		RequestLogHook: func(_ retryablehttp.Logger, _ *http.Request, retry int) { c.attempts, c.reply = retry+1, nil },
		CheckRetry:     c.checkRetry,
		RetryMax:       math.MaxInt, // failures and rate limits have a budget each, which checkRetry keeps
		Backoff:        func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return c.realWait(c.wait) },
		ErrorHandler:   retryablehttp.PassthroughErrorHandler,
	}
	if _, err := client.Do(req); err != nil { //nolint:bodyclose // the handler closes it
		return err
	}
	c.throttle.served.Add(1)
	return nil
}

// receive hands read a reply whose status is successful or ignored.
func (c *call) receive(r *reply, read func(*reply) error) error {
	r.ignored = slices.Contains(c.ignore, r.StatusCode) && (r.StatusCode != http.StatusUnauthorized || !c.mayRenew())
	if !r.ignored && r.StatusCode >= http.StatusOK && r.StatusCode < http.StatusMultipleChoices || c.endsAt(r.Response) {
		return read(r)
	}
	// The status is the failure, so a body that breaks off is quoted as far as it came.
	_, _ = r.keep(headSize)
	if r.ignored {
		return read(r)
	}
	refusal := c.statusFailure(r)
	isRenewed := r.StatusCode == http.StatusUnauthorized && c.mayRenew()
	if c.reconsider == nil || r.StatusCode/100 != 4 || isRenewed {
		return refusal
	}
	switch verdict := c.reconsider(r); {
	case errors.Is(verdict, errIgnored) && refusal.remedy != hopeless: // an API that asks to wait has not looked for records
	case errors.Is(verdict, errIgnored):
		r.verdict = verdict
		return read(r)
	case verdict != nil && refusal.remedy != throttled: // which also holds back the source's other requests
		return verdict
	}
	return refusal
}

// checkRetry reports whether an attempt that ended in err is followed by
// another. If it is not, the error is the call's.
func (c *call) checkRetry(ctx context.Context, _ *http.Response, err error) (bool, error) {
	if err == nil {
		return false, nil
	}
	if noToken, ok := errors.AsType[*authError](err); ok {
		return false, noToken // its own request has had its retries
	}
	if ctx.Err() != nil {
		return false, fmt.Errorf("%s: %w", c.name(), ctx.Err())
	}
	if c.reply != nil && c.reply.StatusCode == http.StatusUnauthorized && c.mayRenew() {
		c.rejected++
		c.wait = 0
		_, c.renewed, err = c.auth.replaceToken(ctx, c.sender, c.token)
		return err == nil, err
	}
	if sending, ok := errors.AsType[*url.Error](err); ok && c.reply == nil {
		err = sending.Err // without the URL and its secrets
	}
	return c.retry(failureOf(err))
}

// mayRenew reports whether a rejected token is replaced. A call asks for a new one only once.
func (c *call) mayRenew() bool {
	return c.token != nil && !c.renewed && c.rejected < mostRejectedTokens
}
