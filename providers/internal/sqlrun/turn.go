package sqlrun

import "context"

// turn queues decant's own writers, so that none of them waits for another
// inside the database, where the wait would count against lock_timeout.
type turn chan struct{}

// with runs work alone, waiting for as long as ctx allows.
func (t turn) with(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
