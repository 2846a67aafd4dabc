package rest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/internal/hold"
)

// reply is the response to one attempt.
type reply struct {
	*http.Response // whose Request has the URL after redirects
	sentAt         time.Time
	ignored        bool  // by ignore_status
	verdict        error // of an ignore_when that holds for a 4xx

	held  hold.Body
	start []byte // the first of what keep or Read has read
	whole bool   // start is all of the body
	read  int64  // bytes handed out by Read
}

// keep reads the body, and reports whether it ended within limit. All that it
// read is in start, unless that is more than hold.InMemory.
func (r *reply) keep(limit int64) (fits bool, err error) {
	var shelf hold.Shelf
	r.held, err = shelf.Read(io.LimitReader(r.Body, limit+1), min(r.ContentLength, limit))
	start, startErr := r.held.Start(headSize)
	err = cmp.Or(err, startErr)
	fits = err == nil && r.held.Size <= limit
	r.start, r.whole = start, fits && r.held.IsAtHand()
	if !fits {
		shelf.Close()
	}
	return fits, err
}

// Read streams the body from its first byte, even if keep has read its start.
func (r *reply) Read(p []byte) (n int, err error) {
	if r.read < int64(len(r.start)) {
		n = copy(p, r.start[r.read:])
	} else {
		n, err = r.Body.Read(p)
		if len(r.start) < headSize {
			r.start = append(r.start, p[:min(n, headSize)]...)
			r.whole = err == io.EOF && n <= headSize
		}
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

func readWhole(reply *reply, limit int64) error {
	if reply.ContentLength <= limit {
		if whole, err := reply.keep(limit); whole || err != nil {
			return err
		}
	}
	return &failure{
		cause: fmt.Errorf("the response is larger than max_response_size (%s)", humanize.IBytes(uint64(limit))),
		hint:  "Set stream = true to load it in flat memory, or raise max_response_size",
	}
}

func (s *sender) inputOf(reply *reply, stream bool) format.Input {
	in := format.Input{Body: reply, ContentType: reply.Header.Get("Content-Type"), Scrub: s.secrets.Scrub}
	if !stream && reply.held.IsAtHand() {
		in.Body = bytes.NewBuffer(reply.start)
	} else if !stream {
		in.Body = reply.held.Reader()
	}
	if !reply.Uncompressed {
		in.Name = lastSegment(reply.Request.URL.Path)
	}
	return in
}
