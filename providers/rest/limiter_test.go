package rest

import (
	"testing"
	"time"

	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
)

func TestAShardTakesItsPartOfARateLimit(t *testing.T) {
	for part, want := range map[shard.Shard]time.Duration{{}: time.Hour, {Index: 1, Count: 4}: 4 * time.Hour} {
		ctx, l := shard.With(t.Context(), part), newLimiters(providers.Rate{Requests: 2, Per: 2 * time.Hour})[0]
		l.reserve(ctx)
		if got := l.reserve(ctx).Delay().Round(time.Hour); got != want {
			t.Errorf("shard %q waits %s, want %s", part, got, want)
		}
	}
}
