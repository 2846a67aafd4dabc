// Package file reads documents from local files.
package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

type source struct {
	spec    *providers.Files
	format  format.Options
	secrets *secret.Set
	fetch   providers.Fetch // of the Read in hand
}

// New returns a source that reads the files matching spec, in name order.
func New(spec *providers.Files, o format.Options, secrets *secret.Set) providers.Source {
	return source{spec: spec, format: o, secrets: secrets}
}

func (s source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	s.fetch = fetch
	reading := stored.Reading{Format: s.format, Secrets: s.secrets, Deliver: deliver}
	return reading.Files(ctx, s, s.spec.Pattern, fetch)
}

// find returns the names of the files that match, of which there is at least one.
func (s source) find(pattern string) ([]string, error) {
	if s.spec.Within != "" {
		return findWithin(s.spec.Within, pattern)
	}
	if info, err := os.Stat(pattern); err == nil && glob.MayBeName(pattern) {
		if info.IsDir() {
			return nil, noMatch(pattern)
		}
		return []string{pattern}, nil
	}
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	names, brokenLinks, err := glob.Find(os.DirFS(base), rest)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", pattern, err)
	}
	for _, link := range brokenLinks {
		stored.DoubtLink(s.fetch, path.Join(base, link))
	}
	names = each.Map(names, func(name string) string { return filepath.Join(base, name) })
	names = slices.DeleteFunc(names, isOwn(pattern))
	if len(names) == 0 {
		return nil, noMatch(pattern)
	}
	return names, nil
}

func (s source) List(_ context.Context, pattern string) ([]providers.File, error) {
	names, err := s.find(pattern)
	if err != nil {
		return nil, err
	}
	entries := make([]providers.File, len(names))
	for i, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		entries[i] = newEntry(name, info)
	}
	return entries, nil
}

func newEntry(name string, info os.FileInfo) providers.File {
	entry := providers.File{Name: filepath.ToSlash(filepath.Clean(name)), Size: info.Size()}
	// A pipe can be read only once.
	if info.Mode().IsRegular() {
		entry.Stamp = info.ModTime().UTC().Format(time.RFC3339Nano)
		entry.Digest = func() string { return digest(name) }
	}
	return entry
}

// digest is "" for a file that cannot be read, which loading it reports.
func digest(name string) string {
	opened, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer opened.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, opened); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Resolve returns the same path however a file's folder is written. The file
// itself is not followed: a link such as latest.csv is a name of its own.
func (s source) Resolve(name string) string {
	if s.spec.Within != "" {
		return nameWithin(s.spec.Within, name)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return name
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	if err != nil {
		return absolute
	}
	return filepath.Join(folder, filepath.Base(absolute))
}

// isOwn tells which matches of pattern are decant's state, tokens or copies of modules,
// which **/*.json would otherwise find beside the configuration from the second run on.
func isOwn(pattern string) func(name string) bool {
	timesInOwnFolder := func(name string) int { return strings.Count("/"+filepath.ToSlash(name), "/.decant/") }
	return func(name string) bool {
		return strings.HasPrefix(filepath.Base(name), "decant.state.json") || filepath.Base(filepath.Dir(name)) == ".decant" ||
			timesInOwnFolder(name) > timesInOwnFolder(pattern)
	}
}

func noMatch(pattern string) error {
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name its files, as in %s", pattern, path.Join(filepath.ToSlash(pattern), "*"))
	}
	near, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithCaseInsensitive())
	near = slices.DeleteFunc(near, isOwn(pattern))
	if len(near) > 0 {
		return fmt.Errorf("no file matches %s; %s differs from it in letter case", pattern, near[0])
	}
	return fmt.Errorf("no file matches %s. A relative path starts at the configuration's folder, or at that of the module in which it is written", pattern)
}

func (source) Fetch(ctx context.Context, file providers.File, read func(stored.Item) error) error {
	name := file.Name
	opened, err := os.Open(name)
	if err != nil {
		return err
	}
	defer opened.Close()
	defer context.AfterFunc(ctx, func() { _ = opened.Close() })() // which ends a long read
	var body io.Reader = opened
	if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
		body = io.NewSectionReader(opened, 0, info.Size())
	}
	err = read(stored.Item{Body: body, Name: path.Base(name), URL: name, Origin: name})
	if errors.Is(err, os.ErrClosed) || err == nil {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}
