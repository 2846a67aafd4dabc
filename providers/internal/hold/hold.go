// Package hold keeps a body of unknown size: in memory while it is small, and
// in a temporary file beyond that.
package hold

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/decant/decant/internal/tempfile"
)

// InMemory is the size of the largest body that needs no file.
const InMemory = 4 << 20

// Body is bytes that have been read to their end. Its file, if it has one, is
// removed by Close or else once nothing refers to it.
type Body struct {
	// Start is all of a small body, and the first bytes of a large one.
	Start []byte
	Size  int64

	file *os.File
}

// Read reads r to its end. Errors of r are returned as they are. The expected
// size only saves copying, and may be wrong or negative.
func Read(r io.Reader, expected int64) (Body, error) {
	// With MinRead to spare, finding the end does not grow the buffer.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(expected, 0), InMemory)+bytes.MinRead+1))
	size, err := buffer.ReadFrom(io.LimitReader(r, InMemory+1))
	if err != nil || size <= InMemory {
		return Body{Start: buffer.Bytes(), Size: size}, err
	}
	file, err := tempfile.Create("decant-body-")
	if err != nil {
		// A machine without a writable folder still loads what its memory can take.
		rest, err := buffer.ReadFrom(r)
		return Body{Start: buffer.Bytes(), Size: size + rest}, err
	}
	const keptAtHand = 128 << 10
	body := Body{Start: bytes.Clone(buffer.Bytes()[:keptAtHand]), file: file}
	body.Size, err = io.Copy(diskWriter{file}, io.MultiReader(buffer, r))
	if err != nil {
		body.Close()
	}
	return body, err
}

type diskWriter struct{ file *os.File }

func (w diskWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		err = fmt.Errorf("cannot keep a large document in a temporary file (TMPDIR, or TMP on Windows, chooses its folder): %w", err)
	}
	return n, err
}

// IsAtHand reports whether Start is the whole body.
func (b Body) IsAtHand() bool { return b.file == nil }

// Reader reads the body from its first byte. Several can be used at once.
func (b Body) Reader() *io.SectionReader {
	if b.file == nil {
		return io.NewSectionReader(bytes.NewReader(b.Start), 0, b.Size)
	}
	return io.NewSectionReader(b.file, 0, b.Size)
}

// Close removes the file.
func (b Body) Close() {
	if b.file != nil {
		_ = b.file.Close() // nothing in it is wanted any more
	}
}
