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
	if err := sqlrun.AwaitLock(ctx, wait, lock.try, lock.holder); err != nil {
		return nil, err
	}
	holder := fmt.Sprintf("process %d, since %s", os.Getpid(), time.Now().UTC().Format(time.DateTime+" UTC"))
	_ = os.WriteFile(lock.holderPath(), []byte(holder), 0o600) // only improves a message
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
func (l *fileLock) try(time.Duration) (locked bool, err error) {
	l.inode, locked, err = lockInode(l.path)
	for _, name := range l.names {
		if !locked {
			break
		}
		file := flock.New(name)
		l.beside = append(l.beside, file)
		locked, err = file.TryLock()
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

func (l *fileLock) holderPath() string { return l.path + "-lock.info" }

func (l *fileLock) holder() string {
	description, _ := os.ReadFile(l.holderPath()) // an earlier release writes none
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
		if !stillLocks(file) {
			return fmt.Errorf("%s was replaced", file.Path())
		}
	}
	return nil
}

// stillLocks makes a deleted file anew. Any apply since would have done that itself.
func stillLocks(file *flock.Flock) bool {
	now, err := os.Stat(file.Path())
	if errors.Is(err, fs.ErrNotExist) {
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
	_ = os.Remove(l.holderPath()) // the next holder overwrites it anyway
	return l.unlock()
}
