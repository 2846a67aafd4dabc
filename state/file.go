package state

import (
	"context"
	"time"
)

// DefaultPath is where state is kept without -state.
const DefaultPath = "decant.state.json"

// File is a state file in use.
type File struct{ State }

// Read returns the state at path, empty when there is none. It takes no lock
// and writes nothing; the File cannot be saved.
func Read(path string) (*File, error) { panic("unbuilt") }

// Lock is Read under the state's lock, for which it waits at most wait.
func Lock(ctx context.Context, path, operation string, wait time.Duration) (*File, error) {
	panic("unbuilt")
}

// Save replaces the file atomically, if its content has changed.
func (f *File) Save() error { panic("unbuilt") }

// Close releases the lock.
func (f *File) Close() error { panic("unbuilt") }
