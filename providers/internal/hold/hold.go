// Package hold keeps bodies of unknown size: in memory while they are small,
// and in a temporary file beyond that.
package hold

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/decant/decant/internal/tempfile"
)

// InMemory is how many bytes a Shelf holds without a file.
const InMemory = 4 << 20

// Shelf holds the bodies of one response or archive. Its file is removed by
// Close, or else once nothing refers to it or to one of its bodies.
type Shelf struct {
	inMemory int64
	file     *os.File
	end      int64
}

// Body is bytes that have been read to their end.
type Body struct {
	Size int64

	data   []byte
	file   *os.File
	offset int64
}

// Read reads r to its end. Errors of r are returned as they are. The expected
// size only saves copying, and may be wrong or negative.
func (s *Shelf) Read(r io.Reader, expected int64) (Body, error) {
	free := max(InMemory-s.inMemory, 0)
	// With MinRead to spare, finding the end does not grow the buffer.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(expected, 0), free)+bytes.MinRead+1))
	size, err := buffer.ReadFrom(io.LimitReader(r, free+1))
	if err == nil && size > free {
		if s.file == nil {
			s.file, _ = tempfile.Create("decant-body-") // there is none after a failure
		}
		if s.file != nil {
			return s.spill(io.MultiReader(buffer, r))
		}
		// A machine without a writable folder still loads what its memory can take.
		_, err = buffer.ReadFrom(r)
	}
	s.inMemory += int64(buffer.Len())
	return Of(buffer.Bytes()), err
}

// Of takes data over as a body.
func Of(data []byte) Body { return Body{Size: int64(len(data)), data: data} }

func (s *Shelf) spill(r io.Reader) (Body, error) {
	size, err := io.Copy(diskWriter{s.file}, r)
	body := Body{Size: size, file: s.file, offset: s.end}
	s.end += size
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

// Close removes the file, so that the bodies in it can no longer be read.
func (s *Shelf) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

// IsAtHand reports whether the body is in memory.
func (b Body) IsAtHand() bool { return b.file == nil }

// Reader reads the body from its first byte. Several can be used at once.
func (b Body) Reader() *io.SectionReader {
	if b.IsAtHand() {
		return io.NewSectionReader(bytes.NewReader(b.data), 0, b.Size)
	}
	return io.NewSectionReader(b.file, b.offset, b.Size)
}

// Bytes returns all of the body, which must not be changed.
func (b Body) Bytes() ([]byte, error) { return b.Start(b.Size) }

// Start is Bytes, but of a body in a file it returns at most the first n.
func (b Body) Start(n int64) ([]byte, error) {
	if b.IsAtHand() {
		return b.data, nil
	}
	data := make([]byte, min(n, b.Size))
	if _, err := b.file.ReadAt(data, b.offset); err != nil {
		return nil, fmt.Errorf("cannot read a document back from its temporary file: %w", err)
	}
	return data, nil
}
