package sqlite

import (
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// lockedByte lies just past the bytes that SQLite locks.
const lockedByte = 1<<30 + 1024

// spare keeps database files open between locks. Closing one would end every
// lock that SQLite has on it in this process, which can corrupt it.
var spare struct {
	sync.Mutex
	files []*os.File
}

// lockInode locks the database file itself, under all of its names. The file
// is nil when the lock is refused, or the file system has no such locks.
func lockInode(path string, shared bool) (file *os.File, locked bool, err error) {
	file, err = reopen(path)
	if err != nil {
		return nil, false, err
	}
	kind := int16(unix.F_WRLCK)
	if shared {
		kind = unix.F_RDLCK
	}
	err = setLock(file, kind)
	if err == nil {
		return file, true, nil
	}
	putAside(file)
	refused := errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES)
	return nil, !refused, nil
}

func unlockInode(file *os.File) error {
	defer putAside(file)
	return setLock(file, unix.F_UNLCK)
}

// setLock sets a lock that belongs to the open file, and so is apart from SQLite's.
func setLock(file *os.File, kind int16) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: lockedByte, Len: 1})
}

func reopen(path string) (*os.File, error) {
	wanted, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	spare.Lock()
	defer spare.Unlock()
	for i, file := range spare.files {
		info, err := file.Stat()
		if err == nil && os.SameFile(info, wanted) {
			spare.files = slices.Delete(spare.files, i, i+1)
			return file, nil
		}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// putAside also closes the files that have been deleted, to free their space.
func putAside(file *os.File) {
	spare.Lock()
	defer spare.Unlock()
	spare.files = slices.DeleteFunc(append(spare.files, file), func(file *os.File) bool {
		info, err := file.Stat()
		deleted := err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
		if deleted {
			_ = file.Close()
		}
		return deleted
	})
}
