package testrun

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decant/decant/internal/testfile"
)

// Find lists the test files, also those in folders of their own and behind links.
func Find() ([]string, error) {
	if _, err := os.Lstat(testfile.Folder); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	project, err := os.Stat(".")
	if err != nil {
		return nil, err
	}
	f := finder{visited: []fs.FileInfo{project}} // whose files are no tests
	err = f.visit(testfile.Folder)
	return f.paths, err
}

type finder struct {
	paths   []string
	visited []fs.FileInfo // folders, to which a link may lead back
}

func (f *finder) visit(path string) error {
	info, err := os.Stat(path)
	name := strings.ToLower(filepath.Base(path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is a link to nothing, so any tests behind it would not run: mend the link, or remove it", filepath.ToSlash(path))
	case err != nil:
		return err
	case info.IsDir():
		return f.visitFolder(path, info)
	case strings.HasSuffix(name, ".hcl") && !strings.HasSuffix(name, ".vars.hcl"):
		f.paths = append(f.paths, path)
	}
	return nil
}

func (f *finder) visitFolder(folder string, info fs.FileInfo) error {
	if slices.ContainsFunc(f.visited, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	f.visited = append(f.visited, info)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := f.visit(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
