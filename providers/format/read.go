package format

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// readAll reads in growing pieces and joins them once, which copies less than
// a buffer that is grown again and again.
func readAll(r io.Reader) (string, error) {
	const largestPiece = 1 << 20
	var pieces [][]byte
	total := 0
	for size := 4 << 10; ; size = min(size*2, largestPiece) {
		piece := make([]byte, size)
		n, err := 0, error(nil)
		for n < size && err == nil {
			var read int
			read, err = r.Read(piece[n:])
			n += read
		}
		pieces, total = append(pieces, piece[:n]), total+n
		if err == io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
			break
		}
		if err != nil {
			return "", err
		}
	}
	var text strings.Builder
	text.Grow(total)
	for _, piece := range pieces {
		text.Write(piece)
	}
	return text.String(), nil
}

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
	return sizeLimit{left: o.MaxSize, err: fmt.Errorf("the document is larger than the limit of %s; "+
		"set `stream = true` to load it as it arrives, or raise `max_response_size`", humanize.IBytes(uint64(o.MaxSize)))}
}

func (l *sizeLimit) of(r io.Reader) io.Reader {
	l.r = r
	return l
}

func (l *sizeLimit) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.err
	}
	return n, err
}

// stickyReader repeats its first error, which a peek would otherwise swallow.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
