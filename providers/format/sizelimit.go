package format

import (
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/providers/format/internal/limit"
)

// sizeLimit fails the reads that pass it.
type sizeLimit struct {
	r    io.Reader
	left int64
	err  func() error
}

func (o *Options) sizeLimit() sizeLimit {
	if o.MaxSize <= 0 {
		return sizeLimit{left: math.MaxInt64}
	}
	return sizeLimit{left: o.MaxSize, err: func() error { return o.tooLarge(o.MaxSize) }}
}

func (o Options) tooLarge(most int64) error {
	advice := "set `stream = true` to load it as it arrives, or raise `max_response_size`"
	if !o.about().Streams {
		advice = "text is one value and cannot stream, so raise `max_response_size`"
	}
	return fmt.Errorf("the document is larger than the limit of %s; %s", humanize.IBytes(uint64(most)), advice)
}

func (l *sizeLimit) of(r io.Reader) io.Reader {
	l.r = r
	return l
}

func (l *sizeLimit) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, l.err()
	}
	return n, err
}

// asUTF8 bounds a text that grows as it is decoded, which can treble it.
func (o *Options) asUTF8(text io.Reader) io.Reader {
	if o.MaxSize <= 0 || !o.isBounded() {
		return text
	}
	return &sizeLimit{r: text, left: limit.DocumentBytes, err: func() error { return fmt.Errorf("as UTF-8, %w", o.tooLarge(limit.DocumentBytes)) }}
}

// isBounded reports whether the limits that keep decant within 512 MB hold.
func (o Options) isBounded() bool { return o.MaxSize <= limit.DocumentBytes }

func (o Options) mostNodes() int {
	if o.isBounded() {
		return limit.Nodes
	}
	return 0
}
