package xmltree

import (
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
)

// tape remembers the recent input of a stream, so that elements have their markup.
type tape struct {
	r      io.Reader
	held   strings.Builder
	offset int64 // of held's first byte
	keep   int64 // nothing before it is needed
}

// The decoder reads ahead by less than this.
const slack = 64 << 10

func (t *tape) Read(p []byte) (int, error) {
	spent := t.keep - t.offset
	if int64(t.held.Len())-spent > limit.RecordBytes+slack {
		return 0, limit.ErrRecordBytes
	}
	if spent > slack {
		rest := t.held.String()[spent:]
		t.held.Reset()
		t.held.WriteString(rest)
		t.offset = t.keep
	}
	n, err := t.r.Read(p)
	t.held.Write(p[:n])
	return n, err
}

func (t *tape) keepFrom(offset int64) { t.keep = offset }

func (t *tape) between(start, end int64) string {
	if start < t.keep {
		return ""
	}
	return t.held.String()[start-t.offset : end-t.offset]
}
