package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/decant/decant/providers/internal/sqlrun"
)

// fileLock is the system's locks, which end with the process, on the database
// itself and on an empty file beside it. That file is all that earlier releases
// and some systems lock. It stays: removing it would let two applies in.
type fileLock struct {
	path     string // of the database, without symbolic links
	database fs.FileInfo
	names    []string // of the empty files

	mu     sync.Mutex
	shared bool     // with other runs that lock only a part of the database
	inode  *os.File // nil where the database itself cannot be locked
	beside []*flock.Flock
}

// Lock excludes other applies, by whatever path they reach the file.
func (db *database) Lock(ctx context.Context, wait time.Duration) (func() error, error) {
	if db.ReadOnly {
		return nil, sqlrun.ErrReadOnly
	}
	lock, err := newFileLock(db.file)
	if err != nil {
		return nil, fmt.Errorf("cannot lock the database: %w", err)
	}
	try := func(time.Duration) (bool, error) { return lock.try(false) }
	if err := sqlrun.AwaitLock(ctx, wait, try, func() string { return holderOf(lock.names[0]) }); err != nil {
		return nil, err
	}
	noteHolder(lock.names[0])
	return db.Hold(lock), nil
}

func newFileLock(configured string) (*fileLock, error) {
	path, err := filepath.EvalSymlinks(configured)
	if err != nil {
		return nil, err
	}
	entry, err := os.Lstat(configured)
	if err != nil {
		return nil, err
	}
	lock := &fileLock{path: path, names: []string{path + "-lock"}}
	if entry.Mode()&fs.ModeSymlink != 0 {
		lock.names = append(lock.names, configured+"-lock") // where earlier releases look
	}
	lock.database, err = os.Stat(path)
	return lock, err
}

// try takes all of the locks, or none.
func (l *fileLock) try(shared bool) (locked bool, err error) {
	l.shared = shared
	l.inode, locked, err = lockInode(l.path, shared)
	for _, name := range l.names {
		if !locked {
			break
		}
		file := flock.New(name)
		l.beside = append(l.beside, file)
		locked, err = tryFile(file, shared)
	}
	if !locked {
		err = errors.Join(err, l.unlock())
	}
	return locked, err
}

func (l *fileLock) unlock() error {
	var errs []error
	for _, file := range slices.Backward(l.beside) {
		errs = append(errs, file.Unlock())
	}
	if l.inode != nil {
		errs = append(errs, unlockInode(l.inode))
	}
	l.inode, l.beside = nil, nil
	return errors.Join(errs...)
}

func tryFile(file *flock.Flock, shared bool) (bool, error) {
	if shared {
		return file.TryRLock()
	}
	return file.TryLock()
}

func holderPath(lockFile string) string { return lockFile + ".info" }

func noteHolder(lockFile string) {
	holder := fmt.Sprintf("process %d, since %s", os.Getpid(), time.Now().UTC().Format(time.DateTime+" UTC"))
	_ = os.WriteFile(holderPath(lockFile), []byte(holder), 0o600) // only improves a message
}

func holderOf(lockFile string) string {
	description, _ := os.ReadFile(holderPath(lockFile)) // an earlier release writes none
	return string(description)
}

// Confirm checks that the locked files are still the ones that another apply would find.
func (l *fileLock) Confirm() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, err := os.Stat(l.path)
	if err != nil || !os.SameFile(now, l.database) {
		return fmt.Errorf("%s was moved, deleted or replaced", l.path)
	}
	for _, file := range l.beside {
		if !stillLocks(file, l.shared) {
			return fmt.Errorf("%s was replaced", file.Path())
		}
	}
	return nil
}

// stillLocks makes a deleted file anew. Any apply since would have done that itself.
func stillLocks(file *flock.Flock, shared bool) bool {
	now, err := os.Stat(file.Path())
	if errors.Is(err, fs.ErrNotExist) && !shared {
		_ = file.Unlock() // nobody can find that file any more
		locked, _ := file.TryLock()
		return locked
	}
	held, heldErr := file.Stat()
	return err == nil && heldErr == nil && os.SameFile(now, held)
}

func (l *fileLock) Release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = os.Remove(holderPath(l.names[0])) // the next holder overwrites it anyway
	return l.unlock()
}
