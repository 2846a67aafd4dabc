package file

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/glob"
)

// findWithin is find for a pattern that starts at folder, and cannot leave it.
func findWithin(folder, pattern string) ([]string, error) {
	if !filepath.IsLocal(pattern) {
		return nil, fmt.Errorf("%s is outside the module's folder, and a fetched module can read only its own files", pattern)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	pattern = path.Clean(filepath.ToSlash(pattern))
	names := []string{pattern}
	if info, err := fs.Stat(root.FS(), pattern); err != nil || info.IsDir() || !glob.MayBeName(pattern) {
		names, err = doublestar.Glob(root.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, fmt.Errorf("cannot list %s within the module's folder, which a fetched module cannot leave: %w", pattern, err)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no file matches %s in %s. A fetched module can read only its own files", pattern, folder)
	}
	for i, name := range names {
		if _, err := root.Stat(name); err != nil { // as for a link that leads out
			return nil, err
		}
		names[i] = filepath.Join(folder, name)
	}
	return names, nil
}

// nameWithin is a file's path in folder, or in another commit's copy, which lay beside folder.
// So a file that only_new has loaded is not new after an update.
func nameWithin(folder, name string) string {
	inCopies, err := filepath.Rel(filepath.Dir(folder), name)
	if err != nil || !filepath.IsLocal(inCopies) {
		return name
	}
	_, within, _ := strings.Cut(filepath.ToSlash(inCopies), "/")
	return within
}
