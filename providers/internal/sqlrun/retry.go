package sqlrun

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"
)

// The pauses double, so a deadlock is retried at once and all of them
// together outlast the minute that an Azure database takes to wake.
const (
	attempts   = 10
	firstPause = 200 * time.Millisecond
)

// Retry repeats work while it fails with an error that passes by itself.
func Retry(ctx context.Context, passing func(error) bool, work func() error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := work()
		switch {
		case err == nil || ctx.Err() != nil || !passing(err):
			return err
		case attempt == attempts:
			return fmt.Errorf("after %d attempts: %w", attempts, err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting to retry: %w", ctx.Err(), err)
		case <-time.After(pause + rand.N(pause/4)):
			pause *= 2
		}
	}
}

// ConnectionLost reports whether a connection broke after it was made.
func ConnectionLost(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "dial"
	}
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
