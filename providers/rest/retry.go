package rest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const (
	// A server may make one request wait this often, and this long in all.
	mostWaits   = 20
	mostWaiting = 15 * time.Minute
	// longestBackoff is a multiple of the first.
	longestBackoff = 60
)

// budget is what a call has used up.
type budget struct {
	retries, waits int
	waited         time.Duration
	served         int64 // by the source, at the last wait
}

// retry reports whether the budgets allow another attempt after f, and if not, the error.
func (c *call) retry(f *failure) (bool, error) {
	used, allowed, reason := &c.budget.retries, c.retries, "retry"
	// A retry_when may be about this request alone.
	tooMany := f.remedy == throttled && errors.Is(f.cause, errStatus)
	if f.remedy == throttled {
		// Losing a turn to other workers is no sign that the API will never answer.
		if served := c.throttle.served.Load(); served != c.budget.served && tooMany {
			c.budget.served, c.budget.waits = served, 0
		}
		used, allowed, reason = &c.budget.waits, mostWaits, "throttled"
		f.hint = "The API keeps asking to wait; set a lower rate_limit or parallelism"
	}
	if f.remedy == hopeless || *used >= allowed {
		return false, c.describe(f, true)
	}

	c.wait = retryablehttp.DefaultBackoff(c.backoff, longestBackoff*c.backoff, *used, nil)
	c.wait += rand.N(c.wait/4 + 1) // so that workers do not come back together
	if c.reply != nil {
		if asked, ok := retryAfter(c.reply.Header, f.remedy == throttled, clock.Now()); ok {
			c.wait = asked
		}
	}
	if c.wait > mostWaiting-c.budget.waited {
		f.hint = fmt.Sprintf("The API asks to wait %s, and one request waits at most %d minutes in all; run again later, or set a lower rate_limit",
			c.wait.Round(time.Second), mostWaiting/time.Minute)
		return false, c.describe(f, true)
	}
	if tooMany {
		c.throttle.hold(c.realWait(c.wait))
	}
	*used++
	c.budget.waited += c.wait
	c.Observe(providers.Activity{
		Retries:    1,
		Warning:    fmt.Sprintf("retry %d of %d in %s, after %v", *used, allowed, c.wait.Round(10*time.Millisecond), c.describe(f, false)),
		Wait:       c.wait,
		WaitReason: reason,
	})
	return true, nil
}

// asksToWait tells a 403 that is a rate limit, as GitHub's are, from a refusal.
func asksToWait(header http.Header) bool {
	return header.Get("Retry-After") != "" || header.Get("X-RateLimit-Remaining") == "0"
}

// retryAfter is how long a response asks to wait. The time at which a quota is
// reset comes with every response of some APIs, so it counts only when throttled.
func retryAfter(header http.Header, throttled bool, now time.Time) (time.Duration, bool) {
	if serverNow, err := http.ParseTime(header.Get("Date")); err == nil {
		now = serverNow
	}
	if ms, err := strconv.ParseUint(cmp.Or(header.Get("Retry-After-Ms"), header.Get("X-Ms-Retry-After-Ms")), 10, 32); err == nil {
		return time.Duration(ms) * time.Millisecond, true
	}
	if wait, ok := parseWait(header.Get("Retry-After"), now); ok || !throttled {
		return wait, ok
	}
	if remaining := cmp.Or(header.Get("RateLimit-Remaining"), header.Get("X-RateLimit-Remaining")); remaining != "" && remaining != "0" {
		return 0, false // another limit was hit than the one these headers describe
	}
	wait, ok := parseWait(cmp.Or(header.Get("RateLimit-Reset"), header.Get("X-RateLimit-Reset"), header.Get("X-Rate-Limit-Reset")), now)
	return wait, ok && wait > 0
}

// parseWait reads seconds, a date, or Unix time in seconds or milliseconds.
func parseWait(text string, now time.Time) (time.Duration, bool) {
	const unixSeconds, unixMilliseconds, beyondAnyDate = 1e9, 1e12, 1e15
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64)
	switch {
	case err != nil:
		until, ok := parseDate(text)
		return max(until.Sub(now), 0), ok
	case number < 0, math.IsNaN(number):
		return 0, false
	case number < unixSeconds:
		return time.Duration(number * float64(time.Second)), true
	case number < unixMilliseconds:
		number *= 1000
	}
	until := time.UnixMilli(int64(min(number, beyondAnyDate)))
	return max(until.Sub(now), 0), true
}

// dates cannot fail to be made: it has no Spelling to refuse.
var dates, _ = schema.NewConverter(schema.Type{Kind: schema.DateTimeOffset, Scale: 7}, schema.Spelling{})

// parseDate reads HTTP's own dates, and those that a column would.
func parseDate(text string) (time.Time, bool) {
	if date, err := http.ParseTime(text); err == nil {
		return date, true
	}
	date, err := dates.Convert(schema.Raw{Kind: schema.Text, Text: text})
	return date.Time(), err == nil && date.Valid
}
