package rest

import (
	"context"
	"sync"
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
