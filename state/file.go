package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
	"github.com/natefinch/atomic"
)

// DefaultPath is where state is kept without -state.
const DefaultPath = "decant.state.json"

const backupSuffix = ".backup"

// File is a state file in use.
type File struct {
	State

	path     string
	lock     *flock.Flock // nil after Read
	saved    []byte       // the encoding of State as last read or saved
	original []byte       // the file as found, until it is backed up
}

// Read returns the state at path, empty when there is none. It takes no lock
// and writes nothing; the File cannot be saved.
func Read(path string) (*File, error) {
	f := &File{path: path}
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot read the state: %w", err)
	default:
		f.State, err = decode(content)
		if errors.Is(err, errUpgrade) {
			return nil, fmt.Errorf("the state file %s %w", path, err)
		}
		if err != nil {
			return nil, fmt.Errorf("the state file %s is damaged (%w). It was left as it is. Restore it from %s, or move it away: "+
				"without it decant adopts the existing tables and drops nothing", path, err, path+backupSuffix)
		}
		f.original = content
	}
	f.saved, err = encode(&f.State)
	return f, err
}

// Save replaces the file atomically, if its content has changed. The first
// Save keeps the earlier file as a backup.
func (f *File) Save() error {
	if f.lock == nil {
		return fmt.Errorf("the state file %s is not locked for writing", f.path)
	}
	content, err := encode(&f.State)
	if err != nil || bytes.Equal(content, f.saved) {
		return err
	}
	if f.original != nil {
		if err := atomic.WriteFile(f.path+backupSuffix, bytes.NewReader(f.original)); err != nil {
			return fmt.Errorf("cannot back up the state: %w", err)
		}
		f.original = nil
	}
	if f.Lineage == "" {
		f.Lineage = uuid.NewString()
	}
	f.Serial++
	content, err = encode(&f.State)
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(f.path, bytes.NewReader(content)); err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	f.saved = content
	return nil
}
