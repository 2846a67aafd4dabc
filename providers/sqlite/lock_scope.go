package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers/internal/sqlrun"
)

// scopeLock is a share of the database's lock, and of an empty file for each other key.
type scopeLock struct {
	*fileLock
	folder string
}

// LockScope lets runs fetch side by side. SQLite still takes one commit at a time.
func (db *database) LockScope(ctx context.Context, wait time.Duration, scope locks.Scope) (func() error, error) {
	if db.ReadOnly {
		return nil, sqlrun.ErrReadOnly
	}
	whole, err := newFileLock(db.file)
	if err != nil {
		return nil, fmt.Errorf("cannot lock the database: %w", err)
	}
	return db.HoldScope(ctx, wait, scope, scopeLock{whole, whole.path + "-locks"})
}

func (l scopeLock) pathOf(key locks.Key) string {
	if key == locks.Database {
		return l.names[0]
	}
	return filepath.Join(l.folder, fmt.Sprintf("%016x", int64(key)))
}

// atGate runs work while no other run takes or releases locks.
func (l scopeLock) atGate(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(l.folder, 0o750); err != nil {
		return err
	}
	gate := flock.New(l.pathOf(locks.Gate))
	if _, err := gate.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(work(), gate.Unlock())
}

func (l scopeLock) Take(ctx context.Context, wanted []locks.Lock) (busy *sqlrun.Busy, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err = l.atGate(ctx, func() error {
		for _, step := range []func(locks.Lock) (bool, error){l.admits, l.share} {
			for _, lock := range wanted {
				if ok, err := step(lock); !ok {
					busy = &sqlrun.Busy{Lock: lock, Holder: holderOf(l.pathOf(lock.Key))}
					return err
				}
			}
		}
		return nil
	})
	return busy, err
}

// admits reports whether lock is free, or held by runs of its group.
func (l scopeLock) admits(lock locks.Lock) (bool, error) {
	if lock.Group != 0 {
		if free, err := l.isFree(lock.Marker()); !free {
			return err == nil, err
		}
	}
	return l.isFree(lock.Key)
}

func (l scopeLock) isFree(key locks.Key) (bool, error) {
	if key == locks.Database {
		free, err := l.try(false)
		return free, errors.Join(err, l.unlock())
	}
	file := flock.New(l.pathOf(key))
	free, err := file.TryLock()
	return free, errors.Join(err, file.Unlock())
}

// share can be refused only the database, the first lock, which other runs take without the gate.
func (l scopeLock) share(lock locks.Lock) (ok bool, err error) {
	if lock.Key == locks.Database {
		ok, err = l.try(true)
	} else {
		ok, err = l.shareFile(lock.Key)
	}
	if ok && lock.Group != 0 {
		ok, err = l.shareFile(lock.Marker())
	}
	if ok {
		noteHolder(l.pathOf(lock.Key))
	}
	return ok, err
}

func (l scopeLock) shareFile(key locks.Key) (bool, error) {
	file := flock.New(l.pathOf(key))
	l.beside = append(l.beside, file)
	return file.TryRLock()
}

// Release passes the gate, or a run of the same group could find the marker gone and the key still held.
func (l scopeLock) Release() error { return l.atGate(context.Background(), l.fileLock.Release) }
