package config

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/decant/decant/config/internal/expr"
)

// startOf returns the folder at which a relative path starts: that of the module that wrote its beginning.
func (l *loader) startOf(path expr.Value) string { return *cmp.Or(path.Folder(), &l.dir) }

// readFile serves file() and templatefile().
// A path that a fetched module gives as an output is confined as that module is.
func (l *loader) readFile(path expr.Value, isTemplate bool) (string, error) {
	start := l.startOf(path)
	isHanded := start != l.dir
	switch {
	case l.fetched() && isHanded:
		return "", errOutside
	case isHanded && l.isInCopy(start) && isTemplate:
		return "", errTemplate
	}
	return l.cache.read(fileName{start, path.Text, l.fetched() || isHanded && l.isInCopy(start)})
}

// anchor makes a relative path start at the configuration, for a program that works in another directory.
func (l *loader) anchor(path string) string { return anchorAt(l.dir, path) }

func anchorAt(dir, path string) string {
	if path == "" || isRooted(path) || isWorkingDirectory(dir) {
		return path
	}
	return filepath.Join(dir, path)
}

// isRooted is also true of /data on Windows, which names no drive.
func isRooted(path string) bool {
	return filepath.IsAbs(path) || path != "" && os.IsPathSeparator(path[0])
}

func isWorkingDirectory(dir string) bool {
	named, err := os.Stat(dir)
	working, workingErr := os.Stat(".")
	return err == nil && workingErr == nil && os.SameFile(named, working)
}
