// Package sqlrun runs queries, hooks and loads. It holds all that the SQL
// databases have in common; each provider supplies a Backend.
package sqlrun

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
)

// Turn queues decant's own writers, so that none of them waits for another
// inside the database, where the wait would count against lock_timeout.
type Turn chan struct{}

// NewTurn returns a Turn that nobody has taken.
func NewTurn() Turn { return make(Turn, 1) }

// Take waits for as long as ctx allows.
func (t Turn) Take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release ends a turn.
func (t Turn) Release() { <-t }

// With runs work in its turn, on a connection that is closed afterwards, so
// that nothing work leaves in its session reaches a load.
func (t Turn) With(ctx context.Context, pool *sql.DB, work func(*sql.Conn) error) error {
	if err := t.Take(ctx); err != nil {
		return err
	}
	defer t.Release()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer Discard(conn)
	return work(conn)
}

// Discard closes conn instead of returning it to its pool, which also ends
// its locks and temporary tables. Any sql.Tx on it must have ended.
func Discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

// Digest identifies parts without revealing them, in 32 characters.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}
