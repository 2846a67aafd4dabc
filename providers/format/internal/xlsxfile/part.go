package xlsxfile

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/decant/decant/providers/format/internal/limit"
)

// longestToken bounds a tag and a cell's text. Excel's cells hold 32,767 characters.
const longestToken = 1 << 20

var errLongToken = errors.New("a cell or tag is larger than the limit of 1 MiB")

// A part is one XML file of a workbook, read element by element. Its first
// error ends every loop over it, and is kept for finish.
type part struct {
	name    string
	content io.Reader
	decoder *xml.Decoder
	depth   int // of the elements that are open
	pending int // bytes read since the latest token
	err     error
}

// openPart stands inside the root element.
func openPart(file *zip.File) *part {
	p := &part{name: file.Name}
	content, err := file.Open() // which holds nothing that needs closing
	p.content, p.decoder = content, xml.NewDecoder(p)
	p.fail(err)
	if _, found := p.next(0); !found {
		p.fail(io.ErrUnexpectedEOF)
	}
	return p
}

func (p *part) Read(b []byte) (int, error) {
	if p.pending > longestToken {
		return 0, errLongToken
	}
	n, err := p.content.Read(b)
	p.pending += n
	return n, err
}

func (p *part) fail(cause error) {
	if p.err == nil && cause != nil {
		p.err = damaged(p.name, cause)
	}
}

func damaged(name string, cause error) error {
	return fmt.Errorf("the workbook cannot be read, in %q: %w; fetch it again, or open and save it in a spreadsheet program", name, cause)
}

// token is nil at the end, and after an error.
func (p *part) token() xml.Token {
	if p.err != nil {
		return nil
	}
	token, err := p.decoder.Token()
	p.pending = 0
	if err != io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
		p.fail(err)
	}
	switch token.(type) {
	case xml.StartElement:
		p.depth++
	case xml.EndElement:
		p.depth--
	}
	if p.depth > limit.Depth {
		p.fail(limit.ErrDepth)
	}
	return token
}

type element xml.StartElement

// attribute ignores namespaces, which differ between the standard's two editions.
func (e element) attribute(name string) string {
	i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name })
	if i < 0 {
		return ""
	}
	return e.Attr[i].Value
}

func (e element) flag(name string) bool { return isTrue(e.attribute(name)) }

func isTrue(text string) bool { return text == "1" || text == "true" }

// next enters the next child of the element that is open at depth.
func (p *part) next(depth int) (element, bool) {
	for p.depth >= depth {
		switch token := p.token().(type) {
		case nil:
			return element{}, false
		case xml.StartElement:
			if p.depth == depth+1 {
				return element(token), true
			}
		}
	}
	return element{}, false
}

// children enters each child of the element just entered, and gives its name.
func (p *part) children() iter.Seq2[string, element] {
	return func(yield func(string, element) bool) {
		for depth := p.depth; ; {
			child, found := p.next(depth)
			if !found || !yield(child.Name.Local, child) {
				return
			}
		}
	}
}

// appendText reads the element just entered to its end.
func (p *part) appendText(text []byte) []byte {
	for depth := p.depth; p.depth >= depth && p.err == nil; {
		if data, ok := p.token().(xml.CharData); ok {
			text = append(text, data...)
		}
		if len(text) > longestToken {
			p.fail(errLongToken)
		}
	}
	return text
}

// finish reads to the end, where the checksum is tested.
func (p *part) finish() error {
	for p.token() != nil {
	}
	return p.err
}
