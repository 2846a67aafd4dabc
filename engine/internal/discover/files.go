package discover

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

var (
	extensions = lazy.Regexp(`(?i)(\.(json|jsonl|ndjson|xml|csv|tsv|txt|xlsx|xlsm|gz|gzip|zip|php|aspx?|asmx|svc|list))+$`)
	// A URL without its scheme.
	hostLike = lazy.Regexp(`^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?/`)
)

func (d *discovery) files(ctx context.Context) (*Reading, error) {
	written, err := pathFrom(d.opts.Dir, d.opts.Target)
	if err != nil {
		return nil, err
	}
	pattern := filepath.ToSlash(d.opts.Target)
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() {
		pattern, written = glob.Literal(pattern), glob.Literal(written)
	} else if err != nil && hostLike.MatchString(pattern) {
		return nil, errors.New("there is no such file; for an API, begin the URL with https://")
	}
	d.nameSource(nameOfFile(filepath.ToSlash(d.opts.Target)))
	source := &config.Source{Kind: "file", Files: &providers.Files{Pattern: func(providers.Scope) (string, error) { return pattern, nil }}}
	first, err := d.firstPage(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	if err := d.settleRecords(&first, false); err != nil {
		return nil, err
	}
	d.draftSource(config.DraftSource{Path: written, Format: first.options})
	source.Format = first.options
	source.Format.Stream = true
	source.Format.Stream = source.Format.Check() == nil // some paths need the whole document
	read := d.newReading(d.opts.Pages)
	return read, d.read(ctx, source, read.Add)
}

// pathFrom rewrites a relative path for a configuration in dir.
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

// nameOfFile is a file's name without its date, number or wildcard, else its folder's.
func nameOfFile(file string) string {
	for _, part := range slices.Backward(strings.Split(file, "/")) {
		named := slices.DeleteFunc(words(extensions.ReplaceAllString(part, "")), func(word string) bool { return countDigits(word) == len(word) })
		if len(named) > 0 {
			return strings.Join(named, "_")
		}
	}
	return unnamed
}
