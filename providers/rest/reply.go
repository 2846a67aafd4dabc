package rest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/decant/decant/providers/internal/hold"
)

// reply is the response to one attempt.
type reply struct {
	status   int
	header   http.Header
	url      *url.URL // after redirects
	sentAt   time.Time
	length   int64 // -1 when unknown
	unpacked bool  // from a Content-Encoding
	ignored  bool  // by ignore_status

	body  io.Reader
	held  hold.Body
	start []byte // what buffer read, or the first of what Read did
	whole bool   // start is all of the body
	read  int64  // bytes handed out by Read
}

func newReply(response *http.Response, sentAt time.Time) *reply {
	return &reply{
		status:   response.StatusCode,
		header:   response.Header,
		url:      response.Request.URL,
		sentAt:   sentAt,
		length:   response.ContentLength,
		unpacked: response.Uncompressed,
		body:     response.Body,
	}
}

// buffer reads the body into start, and reports whether it ended within limit.
func (r *reply) buffer(limit int64) (bool, error) {
	// With MinRead to spare, finding the end does not grow the buffer.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(r.length, 0), limit, hold.InMemory)+bytes.MinRead))
	n, err := buffer.ReadFrom(io.LimitReader(r.body, limit+1))
	r.start, r.whole = buffer.Bytes(), err == nil && n <= limit
	return r.whole, err
}

// keep is buffer for a body that may be large, of which start is then only the
// beginning. All of it is read from kept.
func (r *reply) keep(limit int64) (fits bool, err error) {
	var shelf hold.Shelf
	r.held, err = shelf.Read(io.LimitReader(r.body, limit+1), r.length)
	start, startErr := r.held.Start(headSize)
	err = cmp.Or(err, startErr)
	fits = err == nil && r.held.Size <= limit
	r.start, r.whole = start, fits && r.held.IsAtHand()
	if !fits {
		shelf.Close()
	}
	return fits, err
}

// kept is the body that keep or buffer has read.
func (r *reply) kept() io.Reader {
	if r.held.IsAtHand() {
		return bytes.NewBuffer(r.start)
	}
	return r.held.Reader()
}

// Read streams the body from its first byte, whatever buffer has read.
func (r *reply) Read(p []byte) (n int, err error) {
	if r.read < int64(len(r.start)) {
		n = copy(p, r.start[r.read:])
	} else if n, err = r.body.Read(p); len(r.start) < headSize {
		r.start = append(r.start, p[:min(n, headSize)]...)
		r.whole = err == io.EOF && n <= headSize
	}
	r.read += int64(n)
	return n, err
}

// head is as much of the body's start as is safe to mask and show.
func (r *reply) head() []byte {
	if r.whole {
		return r.start
	}
	return withoutLastWord(r.start)
}
