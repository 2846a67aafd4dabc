package sqlrun

import (
	"context"
	"database/sql"
	"time"
)

// grace is how long a server has to answer once the run is ending.
const grace = 2 * time.Second

// hangUp returns a function that ends any wait on conn by closing its socket.
// Nothing else ends them all: the drivers heed no context while they commit,
// roll back or send rows in bulk.
func (r *Runner) hangUp(conn *sql.Conn) func() {
	hangUp := func() {}
	if r.Socket == nil {
		return hangUp
	}
	// Raw fails only for a connection that is closed already.
	_ = conn.Raw(func(driverConn any) error {
		if socket := r.Socket(driverConn); socket != nil {
			hangUp = func() { _ = socket.Close() }
		}
		return nil
	})
	return hangUp
}

// afterGrace calls giveUp if ctx ends, and stop is not called within the grace that follows.
func afterGrace(ctx context.Context, giveUp func()) (stop func()) {
	stopped := make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		select {
		case <-stopped:
		case <-time.After(grace):
			giveUp()
		}
	})
	return func() {
		detach()
		close(stopped)
	}
}
