// Package file reads documents from local files.
package file

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/internal/stored"
	"github.com/decant/decant/providers/secret"
)

type source struct {
	spec    *providers.Files
	format  format.Options
	secrets *secret.Set
}

// New returns a source that reads the files matching spec, in name order.
func New(spec *providers.Files, o format.Options, secrets *secret.Set) providers.Source {
	return source{spec, o, secrets}
}

func (s source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	pattern, err := s.spec.Pattern(fetch.Scope)
	if err != nil {
		return err
	}
	entries, err := list(pattern)
	if err != nil {
		return err
	}
	reading := stored.Reading{Format: s.format, Secrets: s.secrets, Deliver: deliver}
	for _, entry := range stored.Wanted(entries, fetch) {
		if err := read(ctx, &reading, entry.Name); err != nil {
			return err
		}
	}
	return nil
}

func list(pattern string) ([]stored.Entry, error) {
	// Without WithFailOnIOErrors, a folder that cannot be read would just have no files.
	names, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", pattern, err)
	}
	if len(names) == 0 {
		return nil, noMatch(pattern)
	}
	entries := make([]stored.Entry, len(names))
	for i, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		entries[i] = stored.Entry{Name: filepath.ToSlash(name), Size: info.Size()}
	}
	slices.SortFunc(entries, func(a, b stored.Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(entries), nil
}

func noMatch(pattern string) error {
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name its files, as in %s", pattern, path.Join(filepath.ToSlash(pattern), "*"))
	}
	if near, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithCaseInsensitive()); len(near) > 0 {
		return fmt.Errorf("no file matches %s; %s differs from it in letter case", pattern, near[0])
	}
	return fmt.Errorf("no file matches %s. A relative path starts at the configuration's folder", pattern)
}

func read(ctx context.Context, reading *stored.Reading, name string) error {
	body, err := os.Open(name)
	if err != nil {
		return err
	}
	defer body.Close()
	return reading.Read(ctx, stored.Item{Body: body, Name: path.Base(name), URL: name, Origin: name})
}
