package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/providers"
)

// anchorPaths makes relative paths start at dir, for a program that works in another directory.
func (c *Config) anchorPaths(dir string) {
	if isWorkingDirectory(dir) {
		return
	}
	anchor := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !isRooted(*path) {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	for _, db := range c.Databases {
		if path := strings.TrimPrefix(db.URL[min(len(db.URL), len("sqlite:")):], "//"); db.Provider == sqlite && path != ":memory:" {
			anchor(&path)
			db.URL = "sqlite:" + path
		}
	}
	for _, auth := range c.Auths {
		anchor(&auth.TokenFile)
	}
	for _, source := range c.Sources {
		if source.HTTP != nil {
			anchor(&source.HTTP.TLS.CAFile, &source.HTTP.TLS.CertFile, &source.HTTP.TLS.KeyFile)
		}
		if source.Files != nil {
			anchorPattern(source.Files, dir)
		}
	}
}

func anchorPattern(files *providers.Files, dir string) {
	relative := files.Pattern
	files.Pattern = func(scope providers.Scope) (string, error) {
		pattern, err := relative(scope)
		if err != nil || isRooted(pattern) {
			return pattern, err
		}
		return filepath.Join(render.GlobLiteral(dir), pattern), nil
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
