package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	tokenFileVersion = 1
	tokenLockWait    = 5 * time.Minute
	tokenLockRetry   = 20 * time.Millisecond
)

var errUnwritable = errors.New("the token file cannot be written")

// tokenFile keeps tokens between runs, by the digest of their grant.
type tokenFile struct{ path string }

type tokenFileContent struct {
	Version int              `json:"version"`
	Tokens  map[string]token `json:"tokens"`
}

func (f tokenFile) read() (map[string]token, error) {
	data, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("reading the token file: %w", err)
	}
	var content tokenFileContent
	// A CI job that restores the file from an unset secret leaves it empty.
	if len(bytes.TrimSpace(data)) > 0 {
		// The parser's message could quote a token.
		damaged := json.Unmarshal(data, &content) != nil
		if content.Version > tokenFileVersion {
			return nil, fmt.Errorf("the token file %s has format version %d, and this decant reads version %d. Upgrade decant, or set token_file to another path",
				f.path, content.Version, tokenFileVersion)
		}
		if damaged || content.Version != tokenFileVersion {
			return nil, fmt.Errorf("the token file %s is damaged, and was left as it is. Restore it, or delete it to start again from the configured credentials or decant login", f.path)
		}
	}
	if content.Tokens == nil {
		content.Tokens = map[string]token{}
	}
	return content.Tokens, nil
}

// lock keeps other runs out, even from reading: Windows cannot replace a file that is open.
func (f tokenFile) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, f.unwritable(err)
	}
	lock := flock.New(f.target() + ".lock")
	waiting, cancel := context.WithTimeout(ctx, tokenLockWait)
	defer cancel()
	_, err = lock.TryLockContext(waiting, tokenLockRetry)
	switch {
	case err == nil:
		return func() { lock.Close() }, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case waiting.Err() != nil:
		return nil, fmt.Errorf("another run has held the token file %s for %s; try again when it has ended", f.path, tokenLockWait)
	default:
		return nil, f.unwritable(err)
	}
}

// update calls change under the lock, once the file has proved writable.
func (f tokenFile) update(ctx context.Context, change func(saved map[string]token) error) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	saved, err := f.read()
	if err != nil {
		return err
	}
	if err := f.write(saved); err != nil {
		return err
	}
	return change(saved)
}

func (f tokenFile) write(tokens map[string]token) error {
	data, err := json.MarshalIndent(tokenFileContent{tokenFileVersion, tokens}, "", "  ")
	if err != nil {
		return err
	}
	// The replacement is made 0600, but takes the mode of a file that is there.
	path := f.target()
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f.unwritable(err)
	}
	if err := atomic.WriteFile(path, bytes.NewReader(append(data, '\n'))); err != nil {
		return f.unwritable(err)
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // makes the rename last, where a directory can be synced
		dir.Close()
	}
	return nil
}

// target follows a link, which a rename would replace.
func (f tokenFile) target() string {
	if target, err := filepath.EvalSymlinks(f.path); err == nil {
		return target
	}
	return f.path
}

func (f tokenFile) unwritable(err error) error {
	return fmt.Errorf("%w: %w. Make %s and its directory writable, or set token_file", errUnwritable, err, f.path)
}
