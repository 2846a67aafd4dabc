package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// wire sends a finished request: counted, traced, and under the timeout. It is an auth.Wire.
type wire struct {
	*call
	over http.RoundTripper
}

func (c wire) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	c.sent = req.Header
	if c.exchange == nil {
		c.Observe(providers.Activity{Requests: 1})
	} else if c.exchange.Irrevocable {
		ctx = context.WithoutCancel(ctx)
	}
	sentAt := time.Now()
	if req.Response == nil { // it is no redirect
		c.sentAt = clock.Now()
	}
	ctx, watch := newWatchdog(ctx, c.timeout, c.stream)
	response, err := c.transmit(req.WithContext(ctx), c.over)
	switch {
	case err == nil:
		watch.guard(response)
	case isFromStage(err):
		watch.stop()
	default:
		err = watch.explain(networkFailure(err))
		watch.stop()
	}
	if c.trace != nil {
		c.traceHop(req, response, err, time.Since(sentAt))
	}
	return response, err
}

func (c wire) AwaitTurn(ctx context.Context) error { return c.awaitTurn(ctx) }

// Now is the real time for a real server, even while a recording has fixed the clock.
func (c wire) Now() time.Time {
	if c.stage != nil && c.stage.IsOffline() {
		return clock.Now()
	}
	return time.Now()
}

var mayBeProof = lazy.Regexp(`[\w+/-]{24,}=*`)

// withoutProofs masks the signature or digest that auth made for the latest request, which a refusal
// often quotes. The run's secrets cannot keep these: they would grow with every request.
func (c *call) withoutProofs(text string) string {
	var proofs secret.Set
	for name, values := range c.sent {
		if c.auth == nil || name == "Host" || name == "User-Agent" || name == "Content-Type" || c.request.Public[name] != nil || c.request.Configured[name] != nil {
			continue
		}
		for _, word := range mayBeProof.FindAllString(values[0], -1) {
			if word[0] != '/' || len(secret.MachineMade(word)) > 0 { // Digest repeats the path
				proofs.Add(word)
			}
		}
	}
	return proofs.Scrub(c.secrets.Scrub(text))
}
