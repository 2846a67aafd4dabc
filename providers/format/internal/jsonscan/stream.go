package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/window"
)

// Stream checks JSON as it arrives. Its caller enters some containers, and takes or skips the other values.
type Stream struct {
	in      *window.Window
	at      int    // in the window
	isScout bool   // it drops nothing
	open    []byte // the openers of the containers that have been entered
	// after is the shortest JSON that may be followed by the same as the place at.
	after string
}

// The places in a stream.
const (
	atStart       = ""
	atEnd         = "0 "
	firstElement  = "["
	laterElement  = "[0,"
	afterElement  = "[0 "
	firstMember   = "{"
	laterMember   = `{"":0,`
	afterName     = `{""`
	valueOfMember = `{"":`
	afterMember   = `{"":0 `
)

// StreamError is the first byte of a stream that cannot be JSON.
type StreamError struct {
	Byte   int64 // from 1
	Reason error
}

func (e *StreamError) Error() string { return fmt.Sprintf("at byte %d: %v", e.Byte, e.Reason) }

// CutError is JSON that ends too early, after so many bytes.
type CutError int64

func (e CutError) Error() string {
	return fmt.Sprintf("the JSON is cut off after %d bytes: %v", int64(e), e.Unwrap())
}

func (CutError) Unwrap() error { return io.ErrUnexpectedEOF }

// ErrMoreFollows is a second value after the document.
var ErrMoreFollows = errors.New("more follows the end of the document")

// NewStream reads the one value in a window.
func NewStream(in *window.Window) *Stream { return &Stream{in: in} }

// Scout returns a stream that reads ahead of s, which stays where it is. It is of use until s moves.
func (s *Stream) Scout() *Stream {
	s.drop()
	return &Stream{in: s.in, at: s.at, isScout: true, open: slices.Clone(s.open), after: s.after}
}

// Peek returns the next byte that is not white space. At a failure it returns 0, and the next read fails.
func (s *Stream) Peek() byte {
	for {
		s.at = Space(s.in.Text, s.at)
		if s.at < len(s.in.Text) {
			return s.in.Text[s.at]
		}
		if s.more() != nil {
			return 0
		}
	}
}

func (s *Stream) drop() {
	if !s.isScout {
		s.in.Drop(s.at)
		s.at = 0
	}
}

func (s *Stream) more() error {
	s.drop()
	return s.in.More()
}

// Enter passes the opener that Peek has just returned.
func (s *Stream) Enter() error {
	if len(s.open) >= limit.Depth {
		return limit.ErrDepth
	}
	opener := s.in.Text[s.at]
	s.open = append(s.open, opener)
	if opener == '{' {
		s.pass(firstMember)
	} else {
		s.pass(firstElement)
	}
	return nil
}

func (s *Stream) pass(to string) { s.at, s.after = s.at+1, to }

// Next moves to the value of the next member or element. After the last it leaves the container.
func (s *Stream) Next() (name string, more bool, err error) {
	opener, next := s.open[len(s.open)-1], s.Peek()
	switch {
	case next == opener+2: // its closer
		s.open = s.open[:len(s.open)-1]
		s.pass(s.afterValue())
		return "", false, nil
	case len(s.after) == 1: // the first needs no comma
	case next != ',':
		return "", false, s.refuse(s.at)
	case opener == '[':
		s.pass(laterElement)
	default:
		s.pass(laterMember)
	}
	if opener == '{' {
		name, err = s.name()
	}
	return name, err == nil, err
}

func (s *Stream) name() (string, error) {
	if s.Peek() != '"' {
		return "", s.refuse(s.at)
	}
	token, err := s.Value()
	if err != nil {
		return "", err
	}
	s.after = afterName
	if s.Peek() != ':' {
		return "", s.refuse(s.at)
	}
	s.pass(valueOfMember)
	return unquote(token), nil
}

func (s *Stream) afterValue() string {
	switch {
	case len(s.open) == 0:
		return atEnd
	case s.open[len(s.open)-1] == '[':
		return afterElement
	}
	return afterMember
}

// Value reads the next value whole.
func (s *Stream) Value() (string, error) {
	first := s.Peek()
	for {
		v := validator{s: s.in.Text[s.at:], spanDepth: -1}
		length, ok := v.value(0, len(s.open))
		mayGoOn := length >= len(v.s) && (!ok || first == '-' || first-'0' < 10)
		if mayGoOn {
			err := s.more()
			if err == nil {
				continue
			}
			ok = ok && err == io.EOF //nolint:errorlint // a reader's wrapped EOF is a failure
		}
		switch {
		case v.tooDeep:
			return "", limit.ErrDepth
		case !ok:
			return "", s.refuse(s.at + length)
		}
		s.at, s.after = s.at+length, s.afterValue()
		return v.s[:length], nil
	}
}

// Skip passes the next value, which may be too large to hold.
func (s *Stream) Skip() error {
	if opener := s.Peek(); opener != '[' && opener != '{' {
		_, err := s.Value()
		return err
	}
	for err := s.Enter(); ; err = s.Skip() {
		if err != nil {
			return err
		}
		if _, more, err := s.Next(); !more {
			return err
		}
	}
}

// End checks that nothing follows the document.
func (s *Stream) End() error {
	next := s.Peek()
	if s.at == len(s.in.Text) && s.more() == io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
		return nil
	}
	if next != '[' && next != '{' {
		s.after = atStart
		if _, err := s.Value(); err != nil {
			return err
		}
	}
	return ErrMoreFollows
}

// refuse explains why the stream cannot go on at a place in the window. The library finds the words for a mistake.
func (s *Stream) refuse(at int) error {
	const longestQuoted = len(`\ud83d\ude00`)
	var err error
	for len(s.in.Text) < at+longestQuoted && err == nil {
		err = s.in.More()
	}
	switch {
	case at < len(s.in.Text):
	case err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
		return CutError(s.in.Offset + int64(at))
	default:
		return err
	}
	text := bytes.NewBuffer(append([]byte(s.after), s.in.Text[s.at:]...))
	// The text is valid UTF-8 already; the option admits half a surrogate pair.
	_, err = jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &StreamError{s.in.Offset + int64(s.at-len(s.after)) + syntax.ByteOffset + 1, syntax.Err}
	}
	return err
}
