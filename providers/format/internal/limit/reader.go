package limit

import (
	"io"
	"runtime/debug"
)

// Reader stops a parser that is buffering one record without end. It allows
// for reading ahead, so the record's own size is still to be checked.
type Reader struct {
	R         io.Reader
	Turn      *Turn
	sinceMark int
}

const readAhead = 64 << 10

func (r *Reader) Read(p []byte) (int, error) {
	if r.sinceMark > RecordBytes+readAhead {
		return 0, ErrRecordBytes
	}
	if r.sinceMark > LargeRecord {
		r.Turn.Take()
	}
	n, err := r.R.Read(p[:min(len(p), readAhead)])
	Grow(int64(r.sinceMark), n)
	r.sinceMark += n
	return n, err
}

// Mark says that a record is over.
func (r *Reader) Mark() { r.sinceMark = 0 }

// Grow is told that a record of some size has become longer. Parsers outgrow
// one buffer after another on a huge record, and those left behind would add up
// to several times the limit before it is reached.
func Grow(size int64, by int) {
	const step = 8 << 20
	if size/step != (size+int64(by))/step {
		debug.FreeOSMemory()
	}
}
