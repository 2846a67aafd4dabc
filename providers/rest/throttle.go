package rest

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/decant/decant/providers"
)

// throttle is what one worker's 429 tells the others of its source.
type throttle struct {
	mu     sync.Mutex
	until  time.Time
	served int // requests that have succeeded
}

func (t *throttle) state() (until time.Time, served int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.until, t.served
}

func (t *throttle) hold(wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(wait); until.After(t.until) {
		t.until = until
	}
}

func (t *throttle) noteServed() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.served++
}

// awaitThrottle waits until no worker of the source has been told to.
func (s *sender) awaitThrottle(ctx context.Context) error {
	for {
		until, _ := s.throttle.state()
		wait := time.Until(until)
		if err := s.pause(ctx, wait, "throttled"); err != nil || wait <= 0 {
			return err
		}
	}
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
	s.Observe(providers.Activity{Wait: wait, WaitReason: reason})
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
