package xmltree

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/window"
)

type tokenKind uint8

const (
	otherToken tokenKind = iota // a comment, a processing instruction or a DTD
	startTag
	endTag
	charData
)

// A token or text of this size is rare enough to be worth a second look.
const longToken = 64 << 10

// scanner reads the tokens that xml.Decoder.RawToken would. It cuts plain ones
// from the text, and leaves all others, and so every mistake, to that decoder.
type scanner struct {
	// These are of the latest token.
	name       xml.Name
	attributes []xml.Attr
	text       string
	isEmpty    bool // it is a start tag that is its own end

	in     *window.Window // from the start of the element that is being kept
	at     int            // in the window
	lines  int            // before the window
	vetted bool           // the end of that element has been looked for

	decoder *xml.Decoder
	ahead   int   // how far past at the decoder has read
	err     error // that the decoder has been given
	// vet may refuse a long token, which the decoder gathers before any limit on records or nodes can see it.
	vet func(soFar string) error
}

func (s *scanner) token() (tokenKind, error) {
	if s.isEmpty {
		s.isEmpty = false
		return endTag, nil
	}
	if s.ahead == 0 && s.err == nil {
		if kind, length := s.plain(s.in.Text[s.at:min(len(s.in.Text), s.at+longToken)]); length > 0 {
			s.at += length
			return kind, nil
		}
	}
	return s.decode()
}

func (s *scanner) decode() (tokenKind, error) {
	if s.decoder == nil {
		s.decoder = xml.NewDecoder(s)
		s.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	}
	before := s.decoder.InputOffset()
	token, err := s.decoder.RawToken()
	length := int(s.decoder.InputOffset() - before)
	written := s.in.Text[s.at : s.at+length]
	s.at, s.ahead = s.at+length, s.ahead-length
	switch token := token.(type) {
	case xml.StartElement:
		s.name, s.attributes, s.isEmpty = token.Name, token.Attr, strings.HasSuffix(written, "/>")
		if s.isEmpty {
			_, err = s.decoder.RawToken() // its end
		}
		return startTag, err
	case xml.EndElement:
		s.name = token.Name
		return endTag, nil
	case xml.CharData:
		s.text = written
		if written != string(token) {
			s.text = string(token)
		}
		return charData, nil
	}
	return otherToken, err
}

// ReadByte serves the decoder.
func (s *scanner) ReadByte() (byte, error) {
	if s.ahead > 0 && s.ahead%longToken == 0 {
		s.err = s.vet(s.in.Text[s.at : s.at+s.ahead])
	}
	if s.err == nil && s.at+s.ahead == len(s.in.Text) {
		s.err = s.more()
	}
	if s.err != nil {
		return 0, s.err
	}
	s.ahead++
	return s.in.Text[s.at+s.ahead-1], nil
}

// Read is only there because the decoder asks for an io.Reader. It uses ReadByte.
func (s *scanner) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *scanner) more() error {
	if err := s.in.More(); err != nil || s.vetted || s.at+s.ahead <= limit.LargeRecord {
		return err
	}
	s.vetted = true
	if !s.endsInTime() {
		return limit.ErrRecordBytes
	}
	return nil
}

// endsInTime looks ahead for the end tag of the element being kept. A tree
// takes many times the memory of its text, so an element that is sure to pass
// the limit is better refused before more of it is built.
func (s *scanner) endsInTime() bool {
	start := s.in.Text
	nameEnd := strings.IndexAny(start, " \t\r\n>")
	if start[0] != '<' || nameEnd < 0 || strings.ContainsAny(start[:nameEnd], "!?/") {
		return true // not a start tag
	}
	for end := "</" + start[1:nameEnd]; !strings.Contains(s.in.Text, end); {
		if err := s.in.More(); err != nil {
			return !errors.Is(err, limit.ErrRecordBytes)
		}
	}
	return true
}

func (s *scanner) offset() int64 { return s.in.Offset + int64(s.at) }

func (s *scanner) line() int { return 1 + s.lines + strings.Count(s.in.Text[:s.at], "\n") }

// keepFrom lets go of the text before an offset.
func (s *scanner) keepFrom(offset int64) {
	n := int(offset - s.in.Offset)
	s.lines += strings.Count(s.in.Text[:n], "\n")
	s.in.Drop(n)
	s.at, s.vetted = s.at-n, false
}

// since returns the text from an offset to the end of the latest token, or "" if some of it is gone.
func (s *scanner) since(offset int64) string {
	if offset < s.in.Offset {
		return ""
	}
	return s.in.Text[offset-s.in.Offset : s.at]
}
