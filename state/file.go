package state

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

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

	path       string
	lock       *flock.Flock // nil after Read
	saved      uint64       // the fingerprint of State as last read or saved
	isBackedUp bool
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
	}
	f.saved, err = fingerprint(&f.State)
	return f, err
}

// Save replaces the file atomically, if its content has changed. The first
// Save keeps the earlier file as a backup.
func (f *File) Save() error {
	if f.lock == nil {
		return fmt.Errorf("the state file %s is not locked for writing", f.path)
	}
	current, err := fingerprint(&f.State)
	if err != nil || current == f.saved {
		return err
	}
	if !f.isBackedUp {
		if err := f.backUp(); err != nil {
			return fmt.Errorf("cannot back up the state: %w", err)
		}
		f.isBackedUp = true
	}
	if f.Lineage == "" {
		f.Lineage = uuid.NewString()
	}
	f.Serial++
	if err := f.write(); err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	f.saved, err = fingerprint(&f.State)
	return err
}

func (f *File) backUp() error {
	original, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer original.Close()
	return atomic.WriteFile(f.path+backupSuffix, original)
}

// write never holds the whole encoding.
func (f *File) write() error {
	reader, writer := io.Pipe()
	var encoding sync.WaitGroup
	encoding.Go(func() {
		buffered := bufio.NewWriterSize(writer, 32<<10)
		writer.CloseWithError(cmp.Or(encode(buffered, store(&f.State)), buffered.Flush()))
	})
	defer encoding.Wait()
	defer reader.Close()
	return atomic.WriteFile(f.path, reader)
}
