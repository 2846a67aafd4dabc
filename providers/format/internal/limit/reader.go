package limit

import "io"

// Reader stops a parser that is buffering one record without end. It allows
// for reading ahead, so the record's own size is still to be checked.
type Reader struct {
	R         io.Reader
	sinceMark int
}

const readAhead = 64 << 10

func (r *Reader) Read(p []byte) (int, error) {
	if r.sinceMark > RecordBytes+readAhead {
		return 0, ErrRecordBytes
	}
	n, err := r.R.Read(p[:min(len(p), readAhead)])
	r.sinceMark += n
	return n, err
}

// Mark says that a record is over.
func (r *Reader) Mark() { r.sinceMark = 0 }
