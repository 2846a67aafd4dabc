package load

import (
	"context"
	"errors"
	"time"
)

// LostLock is why a run was stopped that nobody interrupted.
type LostLock struct{ error }

// NewLostLock makes loss the cause that a run's context is cancelled with.
func NewLostLock(loss error) LostLock { return LostLock{loss} }

// WhyStopped puts the end of a run's context in words.
func WhyStopped(ctx context.Context) string {
	if _, lost := errors.AsType[LostLock](context.Cause(ctx)); lost {
		return "stopped by the loss of a lock"
	}
	return "interrupted"
}

// WithGrace returns a context that ends so long after ctx.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}
