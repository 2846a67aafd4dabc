package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// globEscapes uses brackets, since a backslash is a separator on Windows.
var globEscapes = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]", "}", "[}]")

func (d *discovery) files(ctx context.Context) (*reading, error) {
	written, err := pathFrom(d.opts.Dir, d.opts.Target)
	if err != nil {
		return nil, err
	}
	pattern := filepath.ToSlash(d.opts.Target)
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() {
		pattern, written = globEscapes.Replace(pattern), globEscapes.Replace(written)
	} else if err != nil && discover.LooksLikeHost(pattern) {
		return nil, errors.New("there is no such file; for an API, begin the URL with https://")
	}
	d.nameSource(discover.NameOfFile(filepath.ToSlash(d.opts.Target)))
	open := func(o format.Options) *config.Source {
		return &config.Source{Kind: "file", Format: o, Files: &providers.Files{Pattern: func(providers.Scope) (string, error) { return pattern, nil }}}
	}
	first, err := d.firstPage(ctx, open, nil)
	if err != nil {
		return nil, err
	}
	d.draftSource(config.DraftSource{Path: written, Format: first.Options})
	streamed := first.Options
	streamed.Stream = true
	streamed.Stream = streamed.Check() == nil
	read := newReading(d.Format, d.opts.Pages)
	return read, d.survey(ctx, open(streamed), read)
}

// pathFrom respells a relative path for a configuration in dir.
func pathFrom(dir, path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.ToSlash(path), nil
	}
	dir, dirErr := filepath.Abs(dir)
	path, pathErr := filepath.Abs(path)
	if relative, err := filepath.Rel(dir, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path), errors.Join(dirErr, pathErr)
}
