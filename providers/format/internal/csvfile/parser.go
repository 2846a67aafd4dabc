package csvfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"unicode"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/window"
)

const mostFields = 100_000

var (
	errTooWide = errors.New("a CSV line has more than the limit of 100,000 fields; check `format` and the file's line ends")
	// errBareQuote is a quote inside a field that is not quoted, and errUnclosed a quoted field that does not end with its quote.
	errBareQuote, errUnclosed = errors.New("bare quote"), errors.New("unclosed quote")
)

// parser splits records as encoding/csv does, but cuts their fields from the
// text. It also takes other quotes, and one inside a field as in Pipe 12" long.
type parser struct {
	layout    // whose line counts those that have been read
	separator string
	in        *window.Window // begins with the latest record
	fields    []string
	firstLine int   // of that record
	stop, end int   // of its latest line in the window, before and after the line end
	ended     error // why that line has no line end

	innerLine, quotedLine int // the latest lines with an inner quote and with a quoted field
}

func (l layout) parser(in *window.Window) *parser {
	return &parser{layout: l, separator: string(l.delimiter), in: in}
}

// nextLine adds a line to the record, and returns it without its end.
func (p *parser) nextLine() (string, error) {
	start := p.end
	p.end, p.ended = p.in.LineEnd(start)
	// The start of an endless line may show a likelier cause than its size.
	if p.end == start || p.ended != nil && p.ended != io.EOF && !errors.Is(p.ended, limit.ErrRecordBytes) { //nolint:errorlint // a reader's wrapped EOF is a failure
		return "", p.ended
	}
	line := strings.TrimSuffix(strings.TrimSuffix(p.in.Text[start:p.end], "\n"), "\r")
	p.stop = start + len(line)
	p.line++
	return line, nil
}

// beginRecord returns the next line that is not empty.
func (p *parser) beginRecord() (line string, err error) {
	for line == "" && err == nil {
		p.in.Drop(p.end)
		p.stop, p.end = 0, 0
		line, err = p.nextLine()
	}
	p.firstLine = p.line
	return line, err
}

// read returns the next record, which is valid until the next call, or io.EOF.
func (p *parser) read() ([]string, error) {
	rest, err := p.beginRecord()
	if err != nil {
		return nil, err
	}
	fields, separator := p.fields[:0], p.separator
	quoteAt := p.quoteIn(rest)
	for more := true; more; {
		if p.padded {
			rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		} else if len(separator) == 1 {
			fields, rest = appendPlain(fields, rest, min(len(rest)-max(quoteAt, 0), mostFields), separator[0])
		}
		if len(fields) >= mostFields {
			return nil, errTooWide
		}
		var field string
		if len(rest) == quoteAt {
			field, rest, err = p.quoted(rest[1:])
			rest, more = strings.CutPrefix(rest, separator)
			if err == nil && !more && rest != "" {
				err = errUnclosed
			}
			quoteAt = p.quoteIn(rest)
		} else {
			field, rest, more = strings.Cut(rest, separator)
			if len(rest) < quoteAt {
				err, quoteAt = p.noteInner(field), p.quoteIn(rest)
			}
		}
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	p.fields = fields
	if p.ended != nil && p.ended != io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
		return nil, p.ended
	}
	return fields, nil
}

// quoteIn returns how far the first quote is from the end of a line, or -1.
func (p *parser) quoteIn(rest string) int {
	if i := strings.IndexByte(rest, byte(p.quote)); i >= 0 {
		return len(rest) - i
	}
	return -1
}

// appendPlain takes the fields that end within the first n bytes of line, which hold no quote.
func appendPlain(fields []string, line string, n int, separator byte) (_ []string, rest string) {
	start := 0
	for at := 0; at < n; at += 64 {
		for found := placesOf(separator, line[at:min(at+64, n)]); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)
			fields, start = append(fields, line[start:end]), end+1
		}
	}
	return fields, line[start:]
}

// placesOf has a bit for each of up to 64 bytes, which is set where text has separator. It takes
// eight at a time, and does not branch on what it finds, which a processor could not foresee.
func placesOf(separator byte, text string) (places uint64) {
	const ones, lowBits, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	separators := ones * uint64(separator)
	for ; len(text) >= 8; text = text[:len(text)-8] {
		w := separators ^ binary.LittleEndian.Uint64([]byte(text[len(text)-8:]))
		highBits := ^(w&lowBits + lowBits | w | lowBits) // the sum carries into that of every byte but a zero
		places = places<<8 | highBits*gather>>56
	}
	for i := len(text) - 1; i >= 0; i-- {
		places <<= 1
		if text[i] == separator {
			places++
		}
	}
	return places
}

// quoted reads a field from after its opening quote, and returns the rest of the line on which it closes.
func (p *parser) quoted(rest string) (field, after string, err error) {
	start, firstLine, quote, hasDoubled := p.stop-len(rest), p.line, byte(p.quote), false
	p.quotedLine = p.line
	for err = p.refusal(); err == nil; {
		switch i := strings.IndexByte(rest, quote); {
		case i < 0:
			rest, err = p.nextLine()
		case i+1 < len(rest) && rest[i+1] == quote:
			rest, hasDoubled = rest[i+2:], true
		default:
			field = p.in.Text[start : p.stop-len(rest)+i]
			if hasDoubled {
				field = strings.ReplaceAll(field, string([]byte{quote, quote}), rest[i:i+1])
			}
			if p.line > firstLine {
				field = strings.ReplaceAll(field, "\r\n", "\n")
			}
			p.quotedLine = p.line
			return field, rest[i+1:], nil
		}
	}
	if err == io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
		err = errUnclosed
	}
	return "", "", err
}

// noteInner is for a field that holds a quote, and does not begin with it.
func (p *parser) noteInner(field string) error {
	if !p.takesInner || strings.TrimLeft(field, " \t")[0] == byte(p.quote) {
		return errBareQuote
	}
	p.innerLine = p.line
	return p.refusal()
}

func (p *parser) refusal() error {
	if !p.unsure || p.innerLine == 0 || p.quotedLine == 0 {
		return nil
	}
	// A program that quotes would have doubled the inner one, so the others may be text too.
	return fmt.Errorf("CSV line %d has a stray quote inside a field, and line %d a field in quotes. "+
		"In a `csv` block, set `quote = \"\"` to keep every quote as text, or `quote = \"\\\"\"` to drop those around a field", p.innerLine, p.quotedLine)
}
