package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// IsLocked reports whether any apply is at work in the database. A file's lock can only be tested by taking it for an instant.
func (db *database) IsLocked(context.Context) (bool, error) {
	lock, err := newFileLock(db.file)
	free := false
	if err == nil {
		probe := flock.New(lock.names[0], flock.SetFlag(os.O_RDONLY))
		free, err = probe.TryLock()
		err = errors.Join(err, probe.Unlock())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("cannot tell whether an apply is running: %w", err)
	}
	return !free && err == nil, nil
}
