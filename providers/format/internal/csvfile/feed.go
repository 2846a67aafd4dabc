package csvfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const mostFields = 100_000

var errTooWide = errors.New("a CSV line has more than the limit of 100,000 fields; check `format` and the file's line ends")

// innerQuote stands in for a quote inside a field that is not quoted, as in
// Pipe 12" long. UTF-8 never holds it. The parser's LazyQuotes would take such
// a field too, but also one whose quote is never closed.
const innerQuote = 0xFE

// feed is the text as the parser gets it, with the usual quote. It stops a line
// of countless fields, for each of which the parser would take some seventy bytes.
type feed struct {
	layout
	r          io.Reader
	delimiters int
	quoted     bool
	previous   byte  // the latest that is no padding; 0 at first
	given      int64 // bytes so far

	innerLine, quotedLine int // the latest lines with an inner quote and with a quoted field
}

func (f *feed) Read(p []byte) (int, error) {
	if err := f.refusal(); err != nil {
		return 0, err
	}
	n, err := f.r.Read(p)
	f.given += int64(n)
	if f.quote != usualQuote {
		f.quote.swap(p[:n])
	}
	for i, c := range p[:n] {
		switch {
		case c == '"':
			c = f.takeQuote()
			p[i] = c
			if err := f.refusal(); err != nil {
				return i, err
			}
		case c == '\n':
			f.line++
			if !f.quoted {
				f.delimiters = 0
			}
		case f.quoted:
		case rune(c) == f.delimiter:
			f.delimiters++
			if f.delimiters == mostFields {
				return i, errTooWide
			}
		case c == ' ' || c == '\t':
			continue
		}
		f.previous = c
	}
	return n, err
}

// takeQuote returns what the parser is to get for a quote.
func (f *feed) takeQuote() byte {
	beginsField := strings.IndexByte("\x00\n\""+string(f.delimiter), f.previous) >= 0
	mayFollowPadding := f.padded && f.previous >= utf8.RuneSelf // the parser drops every kind of space
	if f.takesInner && !f.quoted && !beginsField && !mayFollowPadding {
		f.innerLine = f.line + 1
		return innerQuote
	}
	f.quoted, f.quotedLine = !f.quoted, f.line+1
	return '"'
}

func (f *feed) refusal() error {
	switch {
	case f.delimiters >= mostFields:
		return errTooWide
	case f.unsure && f.innerLine > 0 && f.quotedLine > 0:
		// A program that quotes would have doubled the inner one, so the others may be text too.
		return fmt.Errorf("CSV line %d has a stray quote inside a field, and line %d a field in quotes. "+
			"In a `csv` block, set `quote = \"\"` to keep every quote as text, or `quote = \"\\\"\"` to drop those around a field", f.innerLine, f.quotedLine)
	}
	return nil
}

// restore gives the parser's fields the characters that the file has.
func (f *feed) restore(fields []string) {
	if f.innerLine > 0 {
		for i, field := range fields {
			fields[i] = strings.ReplaceAll(field, string([]byte{innerQuote}), `"`)
		}
	}
	f.quote.restore(fields)
}
