package decode

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/gzip"

	"github.com/decant/decant/providers/internal/hold"
)

// ErrEmpty is input with nothing in it.
var ErrEmpty = errors.New("the document is empty")

// Gunzip returns the content of a gzip stream.
func Gunzip(r io.Reader) (io.Reader, error) {
	content, err := gzip.NewReader(r)
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
		return strings.NewReader(""), nil
	case errors.Is(err, gzip.ErrHeader):
		return nil, errors.New("the document is not gzip, though `compression` or its extension says so")
	case err != nil:
		return nil, fmt.Errorf("reading gzip: %w", err)
	}
	return gunzipped{content}, nil
}

type gunzipped struct{ io.Reader }

func (g gunzipped) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the gzip data is cut off: %w", err)
	}
	return n, err
}

// Unzip visits the entries that match a glob, in name order, until visit
// returns false. An archive is read from its end, so one that can only be read
// in order is first copied.
func Unzip(r io.Reader, glob string, visit func(name string, content io.Reader) bool) error {
	file, inPlace := r.(*io.SectionReader)
	if !inPlace {
		var shelf hold.Shelf
		defer shelf.Close()
		copied, err := shelf.Read(r, 0)
		if err != nil {
			return err
		}
		file = copied.Reader()
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no entry is ever written to disk
		return notZip(file, err)
	}
	entries, err := matching(archive.File, glob)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		const encrypted = 1
		if entry.Flags&encrypted != 0 {
			return fmt.Errorf("the zip entry %q needs a password, which is not supported", entry.Name)
		}
		content, err := entry.Open()
		if err != nil {
			return fmt.Errorf("opening the zip entry %q: %w", entry.Name, err)
		}
		goOn := visit(entry.Name, content)
		_ = content.Close() // it repeats the error of a read, which visit has seen
		if !goOn {
			return nil
		}
	}
	return nil
}

func notZip(r *io.SectionReader, cause error) error {
	magic := make([]byte, 2)
	switch n, _ := r.ReadAt(magic, 0); {
	case r.Size() == 0:
		return ErrEmpty
	case !errors.Is(cause, zip.ErrFormat):
		return fmt.Errorf("reading zip: %w", cause)
	case strings.HasPrefix("PK", string(magic[:n])):
		return fmt.Errorf("the zip archive is cut off or damaged: %w", io.ErrUnexpectedEOF)
	}
	return errors.New("the document is not a zip archive, though `compression` or its extension says so")
}

func matching(all []*zip.File, glob string) (entries []*zip.File, err error) {
	const mostNamed = 10
	var others []string
	for _, entry := range all {
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") || path.Base(name) == ".DS_Store" {
			continue
		}
		if !strings.Contains(glob, "/") {
			name = path.Base(name)
		}
		if glob == "" || doublestar.MatchUnvalidated(glob, name) {
			entries = append(entries, entry)
		} else if len(others) < mostNamed {
			others = append(others, entry.Name)
		}
	}
	switch {
	case len(entries) == 0 && len(others) == 0:
		return nil, fmt.Errorf("the zip archive holds no files: %w", ErrEmpty)
	case len(entries) == 0:
		return nil, fmt.Errorf("`entries` = %q matches nothing in the zip archive, which holds %q", glob, others)
	}
	slices.SortStableFunc(entries, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
