package config

import (
	"os"
	"path/filepath"

	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/providers"
)

// anchor makes a relative path start at the configuration, for a program that works in another directory.
func (l *loader) anchor(path string) string {
	if path == "" || isRooted(path) || isWorkingDirectory(l.dir) {
		return path
	}
	return filepath.Join(l.dir, path)
}

// anchorPattern is anchor for the globs that relative gives.
func (l *loader) anchorPattern(relative pattern) pattern {
	if isWorkingDirectory(l.dir) {
		return relative
	}
	return func(scope providers.Scope) (string, error) {
		text, err := relative(scope)
		if err != nil || isRooted(text) {
			return text, err
		}
		return filepath.Join(glob.Literal(l.dir), text), nil
	}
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
