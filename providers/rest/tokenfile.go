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
	defaultTokenFile = ".decant/tokens.json"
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

// read needs no lock, because the file is only ever replaced whole.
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

// reserve locks the file against other runs and returns its tokens. It writes
// them back first, so that a single-use token is spent only when its successor can be saved.
func (f tokenFile) reserve(ctx context.Context) (tokens map[string]token, unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, nil, f.unwritable(err)
	}
	lock := flock.New(f.target() + ".lock")
	waiting, cancel := context.WithTimeout(ctx, tokenLockWait)
	defer cancel()
	switch _, err := lock.TryLockContext(waiting, tokenLockRetry); {
	case err == nil:
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case waiting.Err() != nil:
		return nil, nil, fmt.Errorf("another run has held the token file %s for %s; try again when it has ended", f.path, tokenLockWait)
	default:
		return nil, nil, f.unwritable(err)
	}
	unlock = func() { lock.Close() }
	if tokens, err = f.read(); err == nil {
		err = f.write(tokens)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return tokens, unlock, nil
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
