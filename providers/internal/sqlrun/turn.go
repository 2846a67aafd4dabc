package sqlrun

import (
	"context"
	"database/sql"
)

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

// Alter runs work in its turn, on a connection that is closed afterwards, so
// that nothing work leaves in its session reaches a load.
func (r *Runner) Alter(ctx context.Context, pool *sql.DB, work func(*sql.Conn) error) error {
	if r.ReadOnly {
		return ErrReadOnly
	}
	return r.Backend.Explain(r.turn.with(ctx, func() error {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		defer Discard(conn)
		defer r.live.Clear()
		return work(conn)
	}))
}
