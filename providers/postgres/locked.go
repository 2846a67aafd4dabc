package postgres

import (
	"context"

	"github.com/decant/decant/internal/locks"
)

// IsLocked reports whether any apply is at work in the database. Every login may read pg_locks.
func (db *database) IsLocked(ctx context.Context) (bool, error) {
	return db.FindsLock(ctx, holder(locks.Database))
}
