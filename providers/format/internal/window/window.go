// Package window shows a parser the part of a text that it has yet to read.
// No byte is ever overwritten, so values can be cut from it without copying.
package window

import (
	"io"
	"strings"
	"unsafe"

	"github.com/decant/decant/providers/format/internal/limit"
)

// Window is on a text that is held whole, or that is still arriving.
type Window struct {
	Text   string // what has arrived and has not been dropped
	Offset int64  // how much has been dropped

	r      io.Reader
	err    error  // that ended r
	buffer []byte // ends in Text
	turn   *limit.Turn
}

const (
	firstBuffer = 4 << 10
	usualBuffer = 64 << 10
	// mostHeld allows for reading ahead, so a record's own size is still to be checked.
	mostHeld = limit.RecordBytes + usualBuffer
)

// Of shows all of text at once.
func Of(text string) *Window { return &Window{Text: text, err: io.EOF} }

// New shows r as it arrives. A large record waits for turn.
func New(r io.Reader, turn *limit.Turn) *Window { return &Window{r: r, turn: turn} }

// Drop lets go of the first n bytes of Text.
func (w *Window) Drop(n int) {
	w.Text = w.Text[n:]
	w.Offset += int64(n)
}

// More makes Text longer, or says why it cannot: io.EOF, an error of the
// stream, or limit.ErrRecordBytes if it holds more than any record may need.
func (w *Window) More() error {
	held := len(w.Text)
	switch {
	case w.err != nil:
		return w.err
	case held >= mostHeld:
		return limit.ErrRecordBytes
	case held > limit.LargeRecord:
		w.turn.Take()
	}
	// A parser may begin its record again each time, so a long one must grow by a share of itself.
	wanted := 1
	if held > usualBuffer {
		wanted = min(held/2, mostHeld-held)
	}
	if cap(w.buffer)-len(w.buffer) < wanted {
		w.move()
	}
	start := len(w.buffer) - held
	for len(w.buffer)-start < held+wanted && w.err == nil {
		var n int
		n, w.err = w.r.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		w.buffer = w.buffer[:len(w.buffer)+n]
	}
	w.Text = unsafe.String(unsafe.SliceData(w.buffer), len(w.buffer))[start:]
	w.turn.Arrive(len(w.Text) - held)
	if len(w.Text) == held {
		return w.err
	}
	return nil
}

// move copies Text to a new buffer, and leaves the old one to the values that were cut from it.
func (w *Window) move() {
	held := len(w.Text)
	size := max(firstBuffer, min(4*cap(w.buffer), usualBuffer), min(2*held, mostHeld))
	w.buffer = append(make([]byte, 0, size), w.Text...)
	w.Text = unsafe.String(unsafe.SliceData(w.buffer), held)
	limit.Grow(int64(held), held)
}

// LineEnd returns the place after the first LF in Text from start on. Without
// one it returns the length of Text, beside the error of More.
func (w *Window) LineEnd(start int) (int, error) {
	for {
		if i := strings.IndexByte(w.Text[start:], '\n'); i >= 0 {
			return start + i + 1, nil
		}
		start = len(w.Text)
		if err := w.More(); err != nil {
			return start, err
		}
	}
}
