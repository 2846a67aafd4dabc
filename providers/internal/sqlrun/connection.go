package sqlrun

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/decant/decant/providers"
)

// ErrReadOnly refuses a write through a read-only connection.
var ErrReadOnly = errors.New("the database was opened read-only")

// Conceal tells the connection's secrets of credentials found in its URL.
func Conceal(c providers.Connection, credentials ...string) {
	if c.Secrets == nil {
		return
	}
	for _, credential := range credentials {
		c.Secrets.Add(credential)
	}
}

// Milliseconds is a wait as every database takes it. It is never 0, which
// PostgreSQL reads as for ever.
func Milliseconds(wait time.Duration) int64 { return min(max(wait.Milliseconds(), 1), math.MaxInt32) }

var errLockTimeout = errors.New("another session held a lock for longer than lock_timeout")

// LockTimeout explains a database's error for a lock that was not granted.
func LockTimeout(err error, timeout time.Duration) error {
	return fmt.Errorf("%w (%s); let it finish, or raise lock_timeout in the database block: %w", errLockTimeout, timeout, err)
}

// IdleConnections is how many connections to a server are kept between uses.
const IdleConnections = 8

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

// cleanupTimeout bounds work that goes on after an interrupt.
const cleanupTimeout = 30 * time.Second

// Release returns conn to its pool after the statement tidy, if there is one,
// or discards it after any failure.
func Release(conn *sql.Conn, failed bool, tidy string) {
	if !failed && tidy != "" {
		ctx, stop := context.WithTimeout(context.Background(), cleanupTimeout)
		defer stop()
		_, err := conn.ExecContext(ctx, tidy)
		failed = err != nil
	}
	if failed {
		Discard(conn)
	}
	_ = conn.Close()
}
