package sqlrun

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

const lockPoll = 100 * time.Millisecond

// AwaitLock calls try until it gets the lock, or wait has passed.
func AwaitLock(ctx context.Context, wait time.Duration, try func() (bool, error)) error {
	deadline := time.Now().Add(wait)
	for {
		locked, err := try()
		switch {
		case err != nil:
			return fmt.Errorf("cannot lock the database: %w", err)
		case locked:
			return nil
		case !time.Now().Before(deadline):
			return fmt.Errorf("another apply holds the lock on this database (waited %s); let it finish, or wait longer with -lock-timeout", wait)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// LockSession holds a server's lock on a connection of its own, so that the
// lock ends with the process. The query take yields whether it was granted.
func (r *Runner) LockSession(ctx context.Context, wait time.Duration, take, release string) (func() error, error) {
	conn, err := r.Readers.Conn(ctx)
	if err != nil {
		return nil, r.Backend.Explain(err)
	}
	r.Trace(take)
	err = AwaitLock(ctx, wait, func() (bool, error) {
		var granted sql.NullBool
		err := conn.QueryRowContext(ctx, take).Scan(&granted)
		return granted.Bool, err
	})
	if err != nil {
		Discard(conn)
		return nil, r.Backend.Explain(err)
	}
	return func() error {
		defer Discard(conn)
		// A server notices a closed connection a little later than the next apply may come.
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer stop()
		r.Trace(release)
		if _, err := conn.ExecContext(ctx, release); err != nil {
			return fmt.Errorf("the lock on the database may have ended early: %w", r.Backend.Explain(err))
		}
		return nil
	}, nil
}
