// Package csvfile reads CSV as people and spreadsheets save it.
package csvfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/format/internal/window"
	"github.com/decant/decant/providers/schema"
)

// Reader reads the rows of one file.
type Reader struct{ *parser }

// Open finds the delimiter and the header of a text whose lines end in LF.
func (s Settings) Open(in *window.Window, turn *limit.Turn) (*table.Table, error) {
	if s.FooterRows() > 0 {
		in = window.New(&withoutFooter{in: in, lines: s.FooterRows()}, turn)
	}
	sample, skipped, err := s.sample(in)
	if err != nil {
		return nil, err
	}
	found, err := findLayout(sample, s)
	if err != nil {
		return nil, err
	}
	in.Drop(found.offset)
	found.line, found.takesInner, found.unsure = skipped+found.line, true, s.Quote == nil
	reader := &Reader{found.parser(in)}
	file, err := table.New(reader, s.HasHeader())
	if err == nil && s.HasHeader() && reader.holdsBareCR() {
		return nil, fmt.Errorf("the header in CSV line %d holds a CR: %w", reader.firstLine, ErrMixedLineEnds)
	}
	return file, err
}

// sample returns the lines to study, which stay in the window. Before those it drops a sep= line and the rows to skip.
func (s *Settings) sample(in *window.Window) (sample string, skipped int, err error) {
	const longest = 1 << 20
	for toSkip, kept := s.SkipRows, 0; kept < table.RowsSearched && len(sample) <= longest && err == nil; {
		var end int
		end, err = in.LineEnd(len(sample))
		if err != nil && err != io.EOF && !errors.Is(err, limit.ErrRecordBytes) { //nolint:errorlint // a reader's wrapped EOF is a failure
			return "", 0, err
		}
		line := in.Text[len(sample):min(end, len(sample)+2*longest)]
		switch named := separatorLine.FindStringSubmatch(line); {
		case named != nil && skipped+kept == 0:
			s.Delimiter = cmp.Or(s.Delimiter, []rune(named[1])[0])
		case toSkip > 0 && (err == nil || err == io.EOF): //nolint:errorlint // as above
			toSkip--
		case kept > 0 || strings.Trim(line, " \r\n"+Delimiters) != "" || len(line) < end:
			sample = in.Text[:len(sample)+len(line)]
			kept++
			if s.isHeader(line) {
				return sample, skipped, nil
			}
			continue
		}
		in.Drop(end)
		skipped++
	}
	return sample, skipped, nil
}

// Next returns the next row with content, or nil at the end.
func (r *Reader) Next() ([]string, error) {
	for {
		switch fields, err := r.read(); {
		case err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
			return nil, nil
		case err != nil:
			return nil, r.explain(err)
		case table.HasContent(fields):
			return fields, nil
		}
	}
}

func (r *Reader) explain(err error) error {
	line := r.firstLine
	if errors.Is(err, errUnclosed) {
		switch _, err := r.beginRecord(); {
		case err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
			return fmt.Errorf("CSV line %d ends the file with a quote that is not closed properly: %w. %s", line, io.ErrUnexpectedEOF, quoteAdvice)
		case err != nil:
			return err
		}
	} else if !errors.Is(err, errBareQuote) {
		return err
	}
	return fmt.Errorf("CSV line %d has a stray quote; a field that holds %c must be in quotes, with the %[2]c doubled. %s", line, r.quote, quoteAdvice)
}

const title = "the CSV"

// Title names the file in messages.
func (*Reader) Title() string { return title }

// Kinds is nil, as every field is text.
func (*Reader) Kinds() []schema.RawKind { return nil }

// Written is the latest row without its line end.
func (r *Reader) Written() string { return r.in.Text[:r.stop] }

// WrongWidth names the line, and the likely cause.
func (r *Reader) WrongWidth(fields []string, width int) error {
	if len(fields) < width && r.ended != nil {
		return fmt.Errorf("CSV line %d has %d fields where %d are expected, and no line end: %w. %s", r.firstLine, len(fields), width, table.ErrCutOff, table.FooterAdvice)
	}
	if err := r.checkLineEnds(len(fields) > width); err != nil {
		return err
	}
	advice := fmt.Sprintf("; a field that holds %q must be in quotes", r.delimiter)
	switch {
	case r.quote == noQuote:
		advice = fmt.Sprintf("; with `quote = \"\"`, no field can hold %q or a line break", r.delimiter)
	case slices.ContainsFunc(fields, func(field string) bool { return strings.ContainsAny(field, "\n"+string(r.delimiter)) }):
		advice += ". " + quoteAdvice
	case len(fields) < width:
		advice = "; `on_bad_row = \"reject\"` sets such lines aside"
	}
	advice += ". " + table.FooterAdvice
	return fmt.Errorf("CSV line %d has %d fields where %d are expected%s", r.firstLine, len(fields), width, advice)
}

// Check refuses a record that may be several, or part of one. Where quotes are the cause, the configuration can settle it.
func (r *Reader) Check(fields []string) error {
	if err := r.checkLineEnds(len(fields) == 1); err != nil {
		return err
	}
	if !r.unsure {
		return nil
	}
	if r.innerLine > 0 && r.delimiter != '\t' && slices.ContainsFunc(fields, leavesQuoteOpen) {
		return fmt.Errorf("CSV line %d has a stray quote, which opens inside a field and does not close there; "+
			"check the delimiter, and that quotes go around whole fields. %s", r.firstLine, quoteAdvice)
	}
	if r.line == r.firstLine {
		return nil
	}
	if lines := swallowedLines(fields, r.delimiter); lines > 0 {
		return fmt.Errorf("CSV lines %d to %d are one record if \" quotes a field, and a record each if it is ordinary text. "+
			"In a `csv` block, set `quote = \"\"` to read a record from each line, or `quote = \"\\\"\"` to read one", r.firstLine, r.firstLine+lines-1)
	}
	return nil
}
