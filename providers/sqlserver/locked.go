package sqlserver

import "context"

// IsLocked reports whether any apply is at work in the database. The test takes no lock, and needs no permission.
func (db *database) IsLocked(ctx context.Context) (bool, error) {
	return db.FindsLock(ctx, "SELECT 1 WHERE APPLOCK_TEST('public', N'decant:' + DB_NAME(), 'Exclusive', 'Session') = 0")
}
