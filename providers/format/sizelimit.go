package format

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"unsafe"

	"github.com/dustin/go-humanize"
)

// sizeLimit fails the reads that pass it.
type sizeLimit struct {
	r    io.Reader
	left int64
	err  error
}

func (o Options) sizeLimit() sizeLimit {
	if o.MaxSize <= 0 {
		return sizeLimit{left: math.MaxInt64}
	}
	advice := "set `stream = true` to load it as it arrives, or raise `max_response_size`"
	if o.format() == Text {
		advice = "text is one value and cannot stream, so raise `max_response_size`"
	}
	return sizeLimit{left: o.MaxSize, err: fmt.Errorf("the document is larger than the limit of %s; %s", humanize.IBytes(uint64(o.MaxSize)), advice)}
}

func (l *sizeLimit) of(r io.Reader) io.Reader {
	l.r = r
	return l
}

func (l *sizeLimit) readAll(r io.Reader) ([]byte, error) {
	buffer, isBuffer := r.(*bytes.Buffer)
	if !isBuffer {
		return readInPieces(l.of(r))
	}
	if l.left -= int64(buffer.Len()); l.left < 0 {
		return nil, l.err
	}
	return buffer.Bytes(), nil
}

// asText shares data's memory, which must not change while the text is in use.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// readInPieces spares input that fails the copy that io.ReadAll would make of it.
func readInPieces(r io.Reader) ([]byte, error) {
	const smallest, largest = 4 << 10, 1 << 20
	var pieces [][]byte
	for size := int64(smallest); ; size = min(2*size, largest) {
		piece := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := piece.ReadFrom(io.LimitReader(r, size))
		if err != nil {
			return nil, err
		}
		if pieces = append(pieces, piece.Bytes()); n < size {
			return bytes.Join(pieces, nil), nil
		}
	}
}

func (l *sizeLimit) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.err
	}
	return n, err
}
