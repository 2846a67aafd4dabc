package rest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
)

// limiter spaces requests evenly, which no way of counting them finds too many.
type limiter struct {
	interval time.Duration
	once     sync.Once
	turns    *rate.Limiter
}

func newLimiters(limit providers.Rate) []*limiter {
	if limit.Requests <= 0 {
		return nil
	}
	return []*limiter{{interval: limit.Per / time.Duration(limit.Requests)}}
}

// reserve gives each of N shards 1/N of the rate.
func (l *limiter) reserve(ctx context.Context) *rate.Reservation {
	l.once.Do(func() {
		shards := rate.Limit(max(1, shard.Of(ctx).Count))
		l.turns = rate.NewLimiter(rate.Every(l.interval)/shards, 1)
	})
	return l.turns.Reserve()
}

// throttle is what one worker's 429 tells the others of its source.
type throttle struct {
	served atomic.Int64 // requests that have succeeded
	mu     sync.Mutex
	until  time.Time
}

func (t *throttle) remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.until)
}

func (t *throttle) hold(wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(wait); until.After(t.until) {
		t.until = until
	}
}

// awaitTurn waits until no worker of the source has been told to, and then for the rate limits.
func (s *sender) awaitTurn(ctx context.Context) error {
	for s.throttle.remaining() > 0 {
		if err := s.pause(ctx, s.throttle.remaining(), "throttled"); err != nil {
			return err
		}
	}
	for _, limiter := range s.limiters {
		turn := limiter.reserve(ctx)
		if err := s.pause(ctx, turn.Delay(), "rate_limit"); err != nil {
			turn.Cancel()
			return err
		}
	}
	return ctx.Err()
}

func (s *sender) pause(ctx context.Context, wait time.Duration, reason string) error {
	if wait <= 0 {
		return ctx.Err()
	}
	s.Observe(providers.Activity{Wait: wait, WaitReason: reason})
	select {
	case <-time.After(s.realWait(wait)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
