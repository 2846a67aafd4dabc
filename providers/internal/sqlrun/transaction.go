package sqlrun

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/providers"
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
	conn    *sql.Conn // the session's
	queue   *queue
	hasTurn bool
	spent   bool // the session must not be used again
}

// write runs work on a session, and again on a new one after a passing fault.
func (r *Runner) write(ctx context.Context, beforeRetry func() error, work func(*job) error) error {
	return r.writeAfter(ctx, r.OneWriter, beforeRetry, work)
}

// writeAfter is write. With turnFirst it takes the turn before the session, so that brief jobs all use the same one.
func (r *Runner) writeAfter(ctx context.Context, turnFirst bool, beforeRetry func() error, work func(*job) error) error {
	if r.ReadOnly {
		return ErrReadOnly
	}
	prepare := nothing
	attempt := func() error {
		if err := prepare(); err != nil {
			return err
		}
		prepare = beforeRetry
		if loss := r.held.Load().lost(); loss != nil {
			return loss
		}
		conn, session, err := r.Backend.Connect(ctx)
		if err != nil {
			return err
		}
		defer afterGrace(ctx, r.hangUp(conn))()
		j := &job{Runner: r, session: session, conn: conn, queue: &queue{}, hasTurn: turnFirst}
		err = asQueued(work(j))
		failed := err != nil || j.spent || j.tidy() != nil
		session.Close(failed)
		return err
	}
	if turnFirst {
		return r.retry(ctx, func() error { return r.turn.with(ctx, attempt) })
	}
	return r.retry(ctx, attempt)
}

// retry repeats work after a passing fault. It explains the last error, and
// makes an interruption recognisable whatever the driver made of it.
func (r *Runner) retry(ctx context.Context, work func() error) error {
	err := Retry(ctx, func(err error) bool { return !isFinal(err) && r.Backend.Classify(err) == Passing }, work)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, providers.ErrUnconfirmed): // no mere interruption, which would have rolled back
	case ctx.Err() != nil && !errors.Is(err, ctx.Err()):
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return r.Explain(err)
}

// inTurn runs work while none of decant's other writers holds a lock.
func (j job) inTurn(ctx context.Context, work func() error) error {
	if j.hasTurn {
		return work()
	}
	return j.turn.with(ctx, work)
}

// transact commits all that work does, or none of it. It leaves it to work to prove the lock.
func (j job) transact(ctx context.Context, work func() error) error {
	if err := j.flush(ctx); err != nil {
		return err
	}
	// ctx may end the wait to begin, and no more: database/sql would roll back
	// from another goroutine, in the middle of whatever is being sent.
	txCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	j.Trace("BEGIN TRANSACTION")
	tx, err := j.conn.BeginTx(txCtx, nil)
	detached := detach()
	if err != nil {
		return err
	}
	if detached {
		err = work()
	}
	if err == nil {
		err = j.flush(ctx)
	}
	j.queue.waiting = nil
	err = cmp.Or(err, j.held.Load().lost(), ctx.Err())
	if err != nil {
		j.Trace("ROLLBACK")
		_ = tx.Rollback() // the server may have rolled back already
		return err
	}
	j.Trace("COMMIT")
	return j.commitError(ctx, tx.Commit())
}

// transactQueued is transact for decant's own statements on a server, whose BEGIN
// goes with the first of them. A user's SQL needs the driver to watch the transaction.
func (j job) transactQueued(ctx context.Context, work func() error) error {
	j.prepare(ctx, "BEGIN TRANSACTION")
	err := work()
	if err == nil {
		err = j.flush(ctx)
	}
	j.queue.waiting = nil
	err = cmp.Or(err, j.held.Load().lost(), ctx.Err())
	uninterrupted := context.WithoutCancel(ctx)
	if err != nil {
		_ = j.Send(uninterrupted, j.conn, "ROLLBACK") // the server may have rolled back already
		return err
	}
	return j.commitError(ctx, j.Send(uninterrupted, j.conn, "COMMIT"))
}

// commitError keeps a commit that may have succeeded from being repeated,
// which would double the rows of an append or undo a swap of names.
func (r *Runner) commitError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && r.Socket != nil:
		return final{fmt.Errorf("%w: the run was stopped while it waited for the answer", providers.ErrUnconfirmed)}
	case r.Backend.Classify(err) == Passing:
		return final{fmt.Errorf("%w: %w", providers.ErrUnconfirmed, err)}
	}
	return err
}

// Number runs a query for one number, which is 0 when there is no row. Unlike
// QueryRow it reads the answer to its end, or SQL Server's driver may send a cancel.
func (r *Runner) Number(ctx context.Context, conn *sql.Conn, query string, args ...any) (int64, error) {
	r.Trace(query)
	var n sql.NullInt64
	err := EachRow(ctx, conn.QueryContext, query, slices.Concat(r.QueryOptions, args), []any{&n}, func() {})
	return n.Int64, err
}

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

// transactProven proves the lock, and then does work in the same transaction.
func (j job) transactProven(ctx context.Context, work func() error) error {
	return j.transact(ctx, func() error {
		if err := j.proveInTransaction(ctx, j.claims(nil), nothing); err != nil {
			return err
		}
		return work()
	})
}

// Alter runs statements in one transaction, and setup before it.
func (r *Runner) Alter(ctx context.Context, statements []string, setup ...string) error {
	return r.write(ctx, nothing, func(j *job) error {
		j.spent = true // nothing that they leave in the session may reach a load
		return j.inTurn(ctx, func() error {
			defer r.live.Clear()
			r.mayHaveAltered.Store(true)
			if err := j.alter(ctx, setup); err != nil {
				return err
			}
			return j.transactProven(ctx, func() error { return j.alter(ctx, statements) })
		})
	})
}

func (j job) alter(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if err := j.Send(ctx, j.conn, statement); err != nil {
			return fmt.Errorf("the schema is unchanged, because this failed:\n%s\n%w", statement, err)
		}
	}
	return nil
}
