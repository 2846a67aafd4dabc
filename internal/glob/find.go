package glob

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Find returns the files that pattern matches, and the broken links that it met on the way.
// Such a link may have led to a folder of further matches.
func Find(files fs.FS, pattern string, options ...doublestar.GlobOption) (names, brokenLinks []string, err error) {
	watched := &linkWatcher{FS: files}
	// Without WithFailOnIOErrors, a folder that cannot be read would just have no files.
	names, err = doublestar.Glob(watched, pattern, append(options, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())...)
	slices.Sort(watched.broken)
	return names, slices.Compact(watched.broken), err
}

type linkWatcher struct {
	fs.FS
	broken []string
}

func (w *linkWatcher) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(w.FS, name) }

func (w *linkWatcher) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(w.FS, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if _, linkErr := fs.Lstat(w.FS, name); linkErr == nil {
		w.broken = append(w.broken, name)
	}
	return nil, err
}
