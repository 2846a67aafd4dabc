package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockRetryInterval = 100 * time.Millisecond

// Lock is Read under the state's lock, for which it waits at most wait. The
// lock is the operating system's, so it ends with the process.
func Lock(ctx context.Context, path, operation string, wait time.Duration) (*File, error) {
	lock := flock.New(lockPath(path))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotLock(err)
	}
	if err := acquire(ctx, lock, path, wait); err != nil {
		return nil, err
	}
	f, err := Read(path)
	if err != nil {
		_ = lock.Unlock() // the refusal matters more
		return nil, err
	}
	f.lock = lock
	holder := fmt.Sprintf("decant %s (process %d, since %s)", operation, os.Getpid(), time.Now().UTC().Format(time.RFC3339))
	_ = os.WriteFile(holderPath(lock), []byte(holder), 0o600) // only improves a message
	return f, nil
}

// lockPath is a file of its own, since saving replaces the state file.
func lockPath(path string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(dir, "."+name+".lock")
}

// LockedElsewhere reports whether a command other than f's own is changing the state.
func (f *File) LockedElsewhere() bool {
	if f.lock != nil {
		return false
	}
	probe := flock.New(lockPath(f.path), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Unlock() // it ends with the process in any case
	return !free && err == nil
}

func acquire(ctx context.Context, lock *flock.Flock, path string, wait time.Duration) error {
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	locked, err := lock.TryLock() // TryLockContext does not try once the time is up
	if !locked && err == nil {
		locked, err = lock.TryLockContext(waiting, lockRetryInterval)
	}
	switch {
	case locked:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !errors.Is(err, context.DeadlineExceeded):
		return cannotLock(err)
	}
	holder, _ := os.ReadFile(holderPath(lock)) // it only improves the message
	return fmt.Errorf("the state file %s is locked by %s. Let that run end, or wait for it with -lock-timeout=5m", path, cmp.Or(string(holder), "another decant"))
}

func cannotLock(err error) error {
	return fmt.Errorf("cannot lock the state: %w. Use -state=FILE to keep it in a folder that decant can write to", err)
}

func holderPath(lock *flock.Flock) string { return lock.Path() + ".info" }

// Close releases the lock.
func (f *File) Close() error {
	if f.lock == nil {
		return nil
	}
	lock := f.lock
	f.lock = nil
	_ = os.Remove(holderPath(lock)) // the next holder overwrites it anyway
	return lock.Unlock()
}
