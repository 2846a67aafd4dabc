package rest

import (
	"context"
	"sync"
	"time"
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
