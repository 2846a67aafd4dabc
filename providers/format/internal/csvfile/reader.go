// Package csvfile reads CSV as people and spreadsheets save it.
package csvfile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
)

// Reader reads the records of one file.
type Reader struct {
	csv     *csv.Reader
	guard   *limit.Reader
	quote   quoting
	unsure  bool     // the configuration does not say how fields are quoted
	skipped int      // lines before those that csv reads
	header  []string // positions, in a file without one
	written []string // a header of several names, as it stands in the file
	first   []string // a record that was read to learn the width
	needed  int      // fields up to the last that has a header
}

// Open finds the delimiter and the header of text, which is UTF-8.
func Open(text io.Reader, s Settings, turn *limit.Turn) (*Reader, error) {
	r := &Reader{guard: &limit.Reader{R: text, Turn: turn}, quote: s.quoting(), unsure: s.Quote == nil}
	rest, sample, err := r.sample(&s)
	if err != nil {
		return nil, err
	}
	found, err := findLayout(sample, s)
	if err != nil {
		return nil, err
	}
	r.skipped += found.line
	r.csv = found.reader(io.MultiReader(strings.NewReader(sample[found.offset:]), rest))
	first, err := r.read()
	if err != nil {
		return nil, err
	}
	hasHeader := s.hasHeader()
	for i, field := range first {
		name := strings.TrimSpace(field)
		if name != "" {
			r.needed = i + 1
		}
		if name == "" || !hasHeader {
			name = strconv.Itoa(i + 1)
		}
		r.header = append(r.header, name)
	}
	if !hasHeader {
		r.first, r.needed = first, len(first)
	} else if filled(first) > 1 {
		r.written = slices.Clone(first)
	}
	return r, nil
}

// sample reads the lines to study, after a sep= line and the rows to skip.
func (r *Reader) sample(s *Settings) (rest *bufio.Reader, sample string, err error) {
	rest = decode.Lines(r.guard)
	var lines strings.Builder
	for toSkip, kept := s.SkipRows, 0; kept < linesSearched; {
		line, err := startOfLine(rest)
		atEnd := err == io.EOF
		if err != nil && !atEnd {
			return nil, "", err
		}
		r.guard.Mark()
		switch named := separatorLine.FindStringSubmatch(line); {
		case named != nil && r.skipped+kept == 0:
			s.Delimiter = cmp.Or(s.Delimiter, []rune(named[1])[0])
			r.skipped++
		case toSkip > 0:
			if strings.HasSuffix(line, "\n") {
				toSkip--
				r.skipped++
			}
		case kept == 0 && strings.Trim(line, " \t\r\n,;|") == "":
			r.skipped++
		default:
			lines.WriteString(line)
			kept++
		}
		if atEnd || lines.Len() > longestSample || kept > 0 && s.isHeader(line) {
			break
		}
	}
	return rest, lines.String(), nil
}

const longestSample = 1 << 20

// startOfLine reads a line, or of a huge one no more than is worth studying.
func startOfLine(r *bufio.Reader) (string, error) {
	var line strings.Builder
	for {
		piece, err := r.ReadSlice('\n')
		line.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.String(), err
		}
		if line.Len() > 2*longestSample {
			return line.String(), nil
		}
	}
}

// read returns the next row with content, or nil at the end.
func (r *Reader) read() ([]string, error) {
	for {
		r.guard.Mark()
		fields, err := r.csv.Read()
		var syntax *csv.ParseError
		switch {
		case err == nil && hasContent(fields):
			r.quote.restore(fields)
			return fields, nil
		case err == nil:
		case err == io.EOF:
			return nil, nil
		case !errors.As(err, &syntax):
			return nil, err
		default:
			return nil, r.explain(syntax)
		}
	}
}

func hasContent(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

func (r *Reader) explain(syntax *csv.ParseError) error {
	line := r.skipped + syntax.StartLine
	if errors.Is(syntax, csv.ErrQuote) {
		switch _, err := r.csv.Read(); {
		case err == io.EOF:
			return fmt.Errorf("CSV line %d ends the file with a quote that is not closed properly: %w. %s", line, io.ErrUnexpectedEOF, quoteAdvice)
		case err != nil && !errors.As(err, &syntax):
			return err
		}
	}
	return fmt.Errorf("CSV line %d has a stray quote; a field that holds %c must be in quotes, with the %[2]c doubled. %s", line, r.quote, quoteAdvice)
}

// Next returns the next record, with a field for each column, or nil at the
// end. The slice is valid until the next call.
func (r *Reader) Next() ([]string, error) {
	if first := r.first; first != nil {
		r.first = nil
		if err := r.checkQuotes(first); err != nil {
			return nil, err
		}
		return first, nil
	}
	fields, err := r.read()
	for r.repeatsHeader(fields) {
		fields, err = r.read()
	}
	if fields == nil {
		return nil, err
	}
	// A delimiter too many or too few at the end of a line loses nothing.
	width := len(r.header)
	if len(fields) < r.needed || len(fields) > width && hasContent(fields[width:]) {
		return nil, r.wrongWidth(fields)
	}
	if err := r.checkQuotes(fields); err != nil {
		return nil, err
	}
	for len(fields) < width {
		fields = append(fields, "")
	}
	return fields[:width], nil
}

// line is where the latest record began.
func (r *Reader) line() int {
	line, _ := r.csv.FieldPos(0)
	return r.skipped + line
}

func (r *Reader) wrongWidth(fields []string) error {
	advice := fmt.Sprintf("; a field that holds %q must be in quotes", r.csv.Comma)
	switch {
	case r.quote == noQuote:
		advice = fmt.Sprintf("; with `quote = \"\"`, no field can hold %q or a line break", r.csv.Comma)
	case slices.ContainsFunc(fields, func(field string) bool { return strings.ContainsAny(field, "\n"+string(r.csv.Comma)) }):
		advice += ". " + quoteAdvice
	}
	return fmt.Errorf("CSV line %d has %d fields where %d are expected%s", r.line(), len(fields), len(r.header), advice)
}

func (r *Reader) checkQuotes(fields []string) error {
	if !r.unsure {
		return nil
	}
	if lines := swallowedLines(fields, r.csv.Comma); lines > 0 {
		return fmt.Errorf("CSV lines %d to %d are one record if \" quotes a field, and a record each if it is ordinary text. "+
			"In a `csv` block, set `quote = \"\"` to read a record from each line, or `quote = \"\\\"\"` to read one", r.line(), r.line()+lines-1)
	}
	return nil
}

// repeatsHeader recognises the seam between files that were joined. In one
// column, a value may well equal its header.
func (r *Reader) repeatsHeader(fields []string) bool {
	return r.written != nil && len(fields) == len(r.written) &&
		strings.TrimPrefix(fields[0], "\uFEFF") == r.written[0] && slices.Equal(fields[1:], r.written[1:])
}

// Header is the name of each column.
func (r *Reader) Header() []string { return r.header }

// Width is the number of columns.
func (r *Reader) Width() int { return len(r.header) }

// Locate returns the field that a header names. Letter case decides only between equals.
func (r *Reader) Locate(name string) (int, error) {
	var alike, exact []int
	for i, header := range r.header {
		if fold(header) == fold(name) {
			alike = append(alike, i)
		}
		if header == strings.TrimSpace(name) {
			exact = append(exact, i)
		}
	}
	switch {
	case len(alike) == 0:
		return 0, &HeaderError{Missing: []string{name}}
	case len(alike) == 1:
		return alike[0], nil
	case len(exact) == 1:
		return exact[0], nil
	}
	return 0, fmt.Errorf("the CSV header has %q more than once; choose by position, with path = \"%d\" or \"%d\"", name, alike[0]+1, alike[1]+1)
}

// Object spells a record as a JSON object, keyed by the header.
func (r *Reader) Object(fields []string) string {
	object := []byte{'{'}
	for i, field := range fields {
		if i >= r.needed && field == "" {
			continue
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = append(jsonscan.AppendQuoted(object, r.header[i]), ':')
		object = jsonscan.AppendQuoted(object, field)
	}
	return string(append(object, '}'))
}
