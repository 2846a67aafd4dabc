package gitmodule

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/decant/decant/internal/lazy"
)

// StoreDir is where the copies are, from the configuration's folder.
const StoreDir = ".decant/modules"

const lockName = ".lock"

var (
	notInName = lazy.Regexp(`[^\w-]+`)
	// ownName matches a copy, or one that was being made.
	ownName = lazy.Regexp(`^([\w-]+-[0-9a-f]{12}|\.new-\d+)$`)
)

// CopyName names the copy of a source at a commit. Each commit has its own, so
// that what the lock file names stays whole until the lock file is replaced.
func CopyName(source Source, commit string) string {
	name := path.Base(path.Join(strings.TrimSuffix(source.Repository, ".git"), source.Folder))
	sum := sha256.Sum256([]byte(source.String() + "\n" + commit))
	return fmt.Sprintf("%.40s-%x", notInName.ReplaceAllString(name, "_"), sum[:6])
}

// Hash sums up the names and contents of the files in a copy. It follows no link.
func Hash(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	all := sha256.New()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file", name)
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		one := sha256.New()
		_, err = io.Copy(one, file)
		fmt.Fprintf(all, "%x %s\x00", one.Sum(nil), name)
		return err
	})
	return fmt.Sprintf("sha256:%x", all.Sum(nil)), err
}

// Store is the folder of copies, held against any other decant get.
type Store struct {
	dir      string
	lockFile string
	lock     *flock.Flock
}

// OpenStore waits until no other process has the store of the configuration in dir.
func OpenStore(ctx context.Context, dir string) (*Store, error) {
	lockFile := filepath.Join(dir, LockFile)
	dir = filepath.Join(dir, StoreDir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil { // tokens are kept there too
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
	return &Store{dir, lockFile, lock}, err
}

// Close lets others have the store.
func (s *Store) Close() error { return s.lock.Close() }

// Add makes the copy of a source and returns its hash. The copy appears whole
// or not at all, and only if it has the hash wanted, where that is not empty.
func (s *Store) Add(ctx context.Context, source Source, commit *Commit, wanted string) (string, error) {
	scratch, err := os.MkdirTemp(s.dir, ".new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	made := filepath.Join(scratch, "copy")
	if err := os.Mkdir(made, 0o777); err != nil {
		return "", err
	}
	if err := commit.Copy(ctx, source.Folder, made); err != nil {
		return "", err
	}
	hash, err := Hash(made)
	if err != nil {
		return "", err
	}
	if wanted != "" && hash != wanted {
		return "", fmt.Errorf("the files of commit %.12s do not have the hash that the lock file gives them. Restore the lock file if it was edited or merged, or pin anew with decant get -update", commit.ID)
	}
	final := filepath.Join(s.dir, CopyName(source, commit.ID))
	if err := os.RemoveAll(final); err != nil {
		return "", err
	}
	return hash, os.Rename(made, final)
}

// Prune removes the copies that keep does not name, and what a killed process left.
func (s *Store) Prune(keep map[string]bool) error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if ownName.MatchString(entry.Name()) && !keep[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}
