package sqlrun

import (
	"context"
	"database/sql"
	"fmt"
)

// Alter runs statements in one transaction, and setup before it. Its
// connection is closed afterwards, so that nothing they leave in the session
// reaches a load.
func (r *Runner) Alter(ctx context.Context, pool *sql.DB, statements []string, setup ...string) error {
	if r.ReadOnly {
		return ErrReadOnly
	}
	attempt := func() error {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		defer afterGrace(ctx, r.hangUp(conn))()
		defer Discard(conn)
		defer r.live.Clear()
		if err := r.alter(ctx, conn, setup); err != nil {
			return err
		}
		return r.transactOn(ctx, conn, func() error {
			if err := r.prove(ctx, conn, r.LockSQL.Claim, nothing); err != nil {
				return err
			}
			return r.alter(ctx, conn, statements)
		})
	}
	return r.retry(ctx, func() error { return r.turn.with(ctx, attempt) })
}

func (r *Runner) alter(ctx context.Context, conn *sql.Conn, statements []string) error {
	for _, statement := range statements {
		if err := r.Send(ctx, conn, statement); err != nil {
			return fmt.Errorf("the schema is unchanged, because this failed:\n%s\n%w", statement, err)
		}
	}
	return nil
}
