package sqlrun

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const (
	// heartbeat is shorter than any firewall's or gateway's patience with an idle connection.
	heartbeat = 3 * time.Second
	// silenceLimit is how long the lock's connection may take to answer before the lock counts as lost.
	silenceLimit = 30 * time.Second
)

// LockSQL is a server's lock. The run's session holds it in shared mode, so
// that the run's transactions can claim it too, but Take succeeds only when
// nobody has it in any mode.
type LockSQL struct {
	// Take, Held and the claims yield 1 or 0. Take may wait, or is tried again.
	Take func(wait time.Duration) string
	Held string
	Claims
	Release string
	// Holder yields a description of a session that has a lock. It may fail.
	Holder func(locks.Key) string
	Scope  ScopeSQL
}

// Claims are the statements by which a run's other connections share its locks.
type Claims struct {
	// Claim keeps other applies out until its transaction ends, and SessionClaim
	// until Unclaim. Both are refused when one of those has the lock.
	Claim, SessionClaim, Unclaim string
	// Proven, if set, follows a Claim once the lock is confirmed. It lets in the runs that may work beside this one.
	Proven string
}

// serverLock is held on a connection of its own, so that it ends with the process.
type serverLock struct {
	runner *Runner
	hangUp func()
	done   chan struct{} // closed on release

	mu   sync.Mutex // one statement at a time
	conn *sql.Conn
	// taken are the locks of a scope, and nil for the database as a whole.
	taken []locks.Lock
}

// Lock takes a server's lock and keeps it alive.
func (r *Runner) Lock(ctx context.Context, wait time.Duration) (func() error, error) {
	lock := &serverLock{runner: r, done: make(chan struct{})}
	err := r.retry(ctx, func() error { return lock.take(ctx, wait) })
	if err != nil {
		return nil, err
	}
	release := r.Hold(lock)
	go lock.keepAlive(r.held.Load())
	return release, nil
}

func (l *serverLock) take(ctx context.Context, wait time.Duration) (err error) {
	l.conn, err = l.runner.Pool.Conn(ctx)
	if err != nil {
		return err
	}
	l.hangUp = l.runner.hangUp(l.conn)
	defer afterGrace(ctx, l.hangUp)()
	try := func(left time.Duration) (bool, error) { return l.runner.ask(ctx, l.conn, l.runner.LockSQL.Take(left)) }
	err = AwaitLock(ctx, wait, try, func() string { return l.holder(ctx, locks.Database) })
	if err != nil {
		Discard(l.conn)
	}
	return err
}

func (l *serverLock) holder(ctx context.Context, key locks.Key) (description string) {
	query := l.runner.LockSQL.Holder(key)
	l.runner.Trace(query)
	_ = EachRow(ctx, l.conn.QueryContext, query, nil, []any{&description}, func() {}) // not every login may see it
	return description
}

func (r *Runner) ask(ctx context.Context, conn *sql.Conn, query string) (bool, error) {
	var yes bool
	r.Trace(query)
	err := EachRow(ctx, conn.QueryContext, query, r.QueryOptions, []any{&yes}, func() {})
	return yes, err
}

func (l *serverLock) keepAlive(held *holding) {
	for {
		select {
		case <-l.done:
			return
		case <-time.After(heartbeat):
		}
		if held.confirm() != nil {
			return
		}
	}
}

func (l *serverLock) Confirm() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	silence := time.AfterFunc(silenceLimit, l.hangUp)
	held, err := l.runner.ask(context.Background(), l.conn, l.runner.LockSQL.Held)
	switch {
	case !silence.Stop():
		return fmt.Errorf("its connection gave no answer for %s", silenceLimit)
	case err != nil:
		return fmt.Errorf("its connection ended: %w", err)
	case !held:
		return errors.New("its session no longer has it, as when a pooler is not in session mode")
	}
	return nil
}

// Release says so, since a server notices a closed connection a little later
// than the next apply may come.
func (l *serverLock) Release() error {
	close(l.done)
	silence := time.AfterFunc(grace, l.hangUp)
	defer silence.Stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer Discard(l.conn)
	release := l.runner.LockSQL.Release
	if l.taken != nil {
		release = l.runner.LockSQL.Scope.Release(l.taken)
	}
	if err := l.runner.Send(context.Background(), l.conn, release); err != nil {
		return fmt.Errorf("the lock on the database may have ended early: %w", l.runner.Explain(err))
	}
	return nil
}

// FindsLock reports whether a query for the holder of a lock has a row.
func (r *Runner) FindsLock(ctx context.Context, query string) (found bool, err error) {
	err = r.Query(ctx, providers.Statement{SQL: query}, func([]string) error { return nil }, func([]schema.Raw) error {
		found = true
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("cannot tell whether an apply is running: %w", err)
	}
	return found, nil
}
