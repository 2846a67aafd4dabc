package sqlrun

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// final marks an error after which the work must not be repeated.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func isFinal(err error) bool {
	_, ok := errors.AsType[final](err)
	return ok
}

// job is one attempt at some writing.
type job struct {
	*Runner
	session Session
}

// write runs work on a session, and again on a new one after a passing fault.
func (r *Runner) write(ctx context.Context, work func(job) error) error {
	if r.ReadOnly {
		return ErrReadOnly
	}
	attempt := func() error {
		session, err := r.Backend.Connect(ctx)
		if err != nil {
			return err
		}
		err = work(job{r, session})
		session.Close(err != nil)
		return err
	}
	if r.OneWriter {
		return r.retry(ctx, func() error { return r.turn.with(ctx, attempt) })
	}
	return r.retry(ctx, attempt)
}

// retry repeats work after a passing fault. It explains the last error, and
// makes an interruption recognisable whatever the driver made of it.
func (r *Runner) retry(ctx context.Context, work func() error) error {
	err := Retry(ctx, func(err error) bool { return !isFinal(err) && r.Backend.Passing(err) }, work)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(err, ctx.Err()):
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return r.Backend.Explain(err)
}

// inTurn runs work while none of decant's other writers holds a lock.
func (j job) inTurn(ctx context.Context, work func() error) error {
	if j.OneWriter {
		return work()
	}
	return j.turn.with(ctx, work)
}

// transact commits all that work does on the session, or none of it.
func (j job) transact(ctx context.Context, work func() error) error {
	return j.inTurn(ctx, func() error {
		// ctx may end the wait to begin, and no more: database/sql would roll back
		// from another goroutine, in the middle of whatever is being sent.
		txCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		detach := context.AfterFunc(ctx, cancel)
		j.Trace("BEGIN TRANSACTION")
		tx, err := j.session.Conn().BeginTx(txCtx, nil)
		detached := detach()
		if err != nil {
			return err
		}
		if detached {
			err = work()
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			j.Trace("ROLLBACK")
			_ = tx.Rollback() // the server may have rolled back already
			return err
		}
		j.Trace("COMMIT")
		if err = tx.Commit(); err != nil && j.Backend.Passing(err) {
			// It may have succeeded, and repeating an append would then double its rows.
			return final{fmt.Errorf("the database did not confirm the commit, so it holds either all of it or none: %w", err)}
		}
		return err
	})
}

func (j job) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	j.Trace(statement)
	return j.session.Exec(ctx, statement, args...)
}

// number runs a query for one number, which is 0 when there is no row.
func (r *Runner) number(ctx context.Context, conn *sql.Conn, query string, args ...any) (int64, error) {
	r.Trace(query)
	var n sql.NullInt64
	err := conn.QueryRowContext(ctx, query, args...).Scan(&n)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return n.Int64, err
}

// finds reports whether there is any row in what follows FROM.
func (j job) finds(ctx context.Context, from string) (bool, error) {
	n, err := j.number(ctx, j.session.Conn(), j.first(1, "1 FROM "+from))
	return n > 0, err
}
