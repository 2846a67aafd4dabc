package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/time/rate"

	"github.com/decant/decant/providers"
)

// mostRejectedTokens bounds a call that keeps being handed other workers' tokens.
const mostRejectedTokens = 5

// sender is what the calls of one control row have in common.
type sender struct {
	*Client
	transport http.RoundTripper
	timeout   time.Duration
	limiters  []*rate.Limiter
	throttle  *throttle
	auth      *authenticator // nil without one
	observer  func(providers.Activity)
}

func (s *sender) observe(activity providers.Activity) {
	if s.observer != nil {
		s.observer(activity)
	}
}

func (s *sender) warn(layout string, args ...any) {
	s.observe(providers.Activity{Warning: s.secrets.Scrub(fmt.Sprintf(layout, args...))})
}

// doubt reports a sign that the listing is not whole.
func (s *sender) doubt(kind providers.Doubt, layout string, args ...any) {
	s.observe(providers.Activity{Doubt: kind, Warning: s.secrets.Scrub(fmt.Sprintf(layout, args...))})
}

// call is one request with its redirects and retries.
type call struct {
	*sender
	request request
	step    string // such as "page 2"
	retries int
	ignore  []int // statuses that go to handle like a success
	stream  bool
	// private is a request for a token: both bodies are secret.
	private bool
	// grantHint is the way out of a token endpoint's invalid_grant.
	grantHint string
	// irrevocable lets an attempt finish after the run is cancelled.
	irrevocable bool
	// handle reads a successful reply. A *failure may have it called again.
	handle func(*reply) error

	attempts int
	sentAt   time.Time
	budget   budget
	wait     time.Duration
	token    *token // sent with the latest hop
	rejected int
	renewed  bool
}

func (c *call) do(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// RoundTrip adds the headers, so that a redirect has none to copy.
	bare := &http.Request{Method: c.request.method, URL: c.request.url, Header: http.Header{}}
	req := &retryablehttp.Request{Request: bare.WithContext(ctx)}
	if len(c.request.body) > 0 {
		if err := req.SetBody(c.request.body); err != nil {
			return err
		}
	}
	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: c, CheckRedirect: checkRedirect},
		RetryMax:     math.MaxInt, // settle keeps the budgets
		CheckRetry:   c.settle,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return c.wait },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	_, err := client.Do(req) //nolint:bodyclose // settle closes it
	return err
}

// settle finishes an attempt, its body included, and reports whether to make another.
func (c *call) settle(ctx context.Context, response *http.Response, err error) (bool, error) {
	c.attempts++
	var r *reply
	if err == nil {
		r = newReply(response, c.sentAt)
		defer response.Body.Close()
		if err = c.receive(r); err == nil {
			c.throttle.noteServed()
			return false, nil
		}
	} else if sending, ok := errors.AsType[*url.Error](err); ok {
		err = sending.Err // without the URL and its secrets
	}

	if other, ok := errors.AsType[foreign](err); ok {
		return false, other.error
	}
	if ctx.Err() != nil {
		return false, fmt.Errorf("%s: %w", c.name(), ctx.Err())
	}
	f := failureOf(err)
	if r != nil && r.status == http.StatusUnauthorized {
		if again, err := c.renewToken(ctx); again || err != nil {
			c.wait = 0
			return again, err
		}
	}
	return c.retry(f, r)
}

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &failure{cause: err, remedy: transient} // the document is cut short, though HTTP saw nothing amiss
	}
	return &failure{cause: err}
}

func (c *call) receive(r *reply) error {
	r.ignored = slices.Contains(c.ignore, r.status) && (r.status != http.StatusUnauthorized || !c.mayRenew())
	if !r.ignored && r.status >= http.StatusOK && r.status < http.StatusMultipleChoices {
		return c.handle(r)
	}
	// The status is the failure, so a body that breaks off is quoted as far as it came.
	_, _ = r.buffer(headSize)
	if r.ignored {
		return c.handle(r)
	}
	return c.statusFailure(r)
}

func (c *call) mayRenew() bool {
	return c.token != nil && !c.renewed && c.rejected < mostRejectedTokens
}

// renewToken replaces a rejected token. A call asks for a new one only once.
func (c *call) renewToken(ctx context.Context) (again bool, err error) {
	if !c.mayRenew() {
		return false, nil
	}
	c.rejected++
	_, c.renewed, err = c.auth.tokens.replace(ctx, c.sender, c.token)
	return err == nil, err
}
