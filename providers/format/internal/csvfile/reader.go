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
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/schema"
)

// Reader reads the rows of one file.
type Reader struct {
	csv     *csv.Reader
	guard   *limit.Reader
	feed    *feed
	skipped int // lines before those that csv reads
}

// Open finds the delimiter and the header of text, which is UTF-8.
func (s Settings) Open(text io.Reader, turn *limit.Turn) (*table.Table, error) {
	r := &Reader{guard: &limit.Reader{R: text, Turn: turn}}
	rest, sample, err := r.sample(&s)
	if err != nil {
		return nil, err
	}
	found, err := findLayout(sample, s)
	if err != nil {
		return nil, err
	}
	r.skipped += found.line
	found.line, found.takesInner, found.unsure = r.skipped, true, s.Quote == nil
	r.csv, r.feed = found.reader(io.MultiReader(strings.NewReader(sample[found.offset:]), rest))
	return table.New(r, s.HasHeader())
}

// sample reads the lines to study, after a sep= line and the rows to skip.
func (r *Reader) sample(s *Settings) (rest *bufio.Reader, sample string, err error) {
	rest = decode.Lines(r.guard)
	if s.FooterRows() > 0 {
		rest = bufio.NewReader(&withoutFooter{text: rest, lines: s.FooterRows()})
	}
	var lines strings.Builder
	for toSkip, kept := s.SkipRows, 0; kept < table.RowsSearched; {
		line, err := startOfLine(rest)
		atEnd := err == io.EOF //nolint:errorlint // a reader's wrapped EOF is a failure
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
		case kept == 0 && strings.Trim(line, " \r\n"+Delimiters) == "":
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

// Next returns the next row with content, or nil at the end.
func (r *Reader) Next() ([]string, error) {
	for {
		r.guard.Mark()
		fields, err := r.csv.Read()
		var syntax *csv.ParseError
		switch {
		case err == nil && table.HasContent(fields):
			r.feed.restore(fields)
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
	return fmt.Errorf("CSV line %d has a stray quote; a field that holds %c must be in quotes, with the %[2]c doubled. %s", line, r.feed.quote, quoteAdvice)
}

const title = "the CSV"

// Title names the file in messages.
func (*Reader) Title() string { return title }

// Kinds is nil, as every field is text.
func (*Reader) Kinds() []schema.RawKind { return nil }

// line is where the latest record began.
func (r *Reader) line() int {
	line, _ := r.csv.FieldPos(0)
	return r.skipped + line
}

// WrongWidth names the line, and the likely cause.
func (r *Reader) WrongWidth(fields []string, width int) error {
	if len(fields) < width && r.csv.InputOffset() == r.feed.given && r.feed.previous != '\n' {
		return fmt.Errorf("CSV line %d has %d fields where %d are expected, and no line end: %w. %s", r.line(), len(fields), width, table.ErrCutOff, table.FooterAdvice)
	}
	advice := fmt.Sprintf("; a field that holds %q must be in quotes", r.csv.Comma)
	switch {
	case r.feed.quote == noQuote:
		advice = fmt.Sprintf("; with `quote = \"\"`, no field can hold %q or a line break", r.csv.Comma)
	case slices.ContainsFunc(fields, func(field string) bool { return strings.ContainsAny(field, "\n"+string(r.csv.Comma)) }):
		advice += ". " + quoteAdvice
	case len(fields) < width:
		advice = "; `on_bad_row = \"reject\"` sets such lines aside"
	}
	advice += ". " + table.FooterAdvice
	return fmt.Errorf("CSV line %d has %d fields where %d are expected%s", r.line(), len(fields), width, advice)
}

// Check refuses a record that may be several, or part of one, unless the configuration says how fields are quoted.
func (r *Reader) Check(fields []string) error {
	if !r.feed.unsure {
		return nil
	}
	if r.feed.innerLine > 0 && r.csv.Comma != '\t' && slices.ContainsFunc(fields, leavesQuoteOpen) {
		return fmt.Errorf("CSV line %d has a stray quote, which opens inside a field and does not close there; "+
			"check the delimiter, and that quotes go around whole fields. %s", r.line(), quoteAdvice)
	}
	if lines := swallowedLines(fields, r.csv.Comma); lines > 0 {
		return fmt.Errorf("CSV lines %d to %d are one record if \" quotes a field, and a record each if it is ordinary text. "+
			"In a `csv` block, set `quote = \"\"` to read a record from each line, or `quote = \"\\\"\"` to read one", r.line(), r.line()+lines-1)
	}
	return nil
}

// Written is empty, since a sheet is no text.
func (*Reader) Written() string { return "" }
