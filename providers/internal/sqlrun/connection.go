package sqlrun

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/decant/decant/providers"
)

// ErrReadOnly refuses a write through a read-only connection.
var ErrReadOnly = errors.New("the database was opened read-only")

// Tracer returns c.Trace, or a function that does nothing.
func Tracer(c providers.Connection) func(string) {
	if c.Trace == nil {
		return func(string) {}
	}
	return c.Trace
}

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

// LockTimeout explains a database's error for a lock that was not granted.
func LockTimeout(err error, timeout time.Duration) error {
	return fmt.Errorf("another session held a lock for longer than lock_timeout (%s); let it finish, or raise lock_timeout in the database block: %w", timeout, err)
}

// IdleConnections is how many connections to a server are kept between uses.
const IdleConnections = 8
