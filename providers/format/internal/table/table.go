// Package table makes records of rows of fields, whatever file they come from.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/schema"
)

// Rows is what a tabular format provides.
type Rows interface {
	// Next returns the next row with content, or nil at the end. The first is
	// the header, if there is one. The slice is valid until the next call.
	Next() ([]string, error)
	// Check may refuse the latest row, which is about to become a record.
	Check(fields []string) error
	// WrongWidth explains that the latest row does not have width fields.
	WrongWidth(fields []string, width int) error
	// Kinds has the kind of each field of the latest row, or is nil if all are text.
	Kinds() []schema.RawKind
	// Written is the latest row as it stands in a file of text, or else "".
	Written() string
	// Title names the table in messages.
	Title() string
}

// FooterAdvice ends the error of a row that may be no record.
const FooterAdvice = "If it is part of a footer, set `skip_footer` in a `csv` block"

// ErrCutOff is wrapped by the error of a short row in which the file stops.
var ErrCutOff = errors.New("the file may be cut off; fetch it again")

// Table is the header and records of one file.
type Table struct {
	Header  []string // the name of each column, or its position in a file without a header
	rows    Rows
	written []string // a header of several names, as it stands in the file
	first   []string // a record that was read to learn the width
	needed  int      // fields up to the last that has a header
}

// New reads the first of rows.
func New(rows Rows, hasHeader bool) (*Table, error) {
	first, err := rows.Next()
	if err != nil {
		return nil, err
	}
	t := &Table{rows: rows}
	for i, field := range first {
		name := strings.TrimSpace(field)
		if name != "" {
			t.needed = i + 1
		}
		if name == "" || !hasHeader {
			name = strconv.Itoa(i + 1)
		}
		t.Header = append(t.Header, name)
	}
	if !hasHeader {
		t.first, t.needed = first, len(first)
	} else if Filled(first) > 1 {
		t.written = slices.Clone(first)
	}
	return t, nil
}

// Next returns the next record, with a field for each column, or nil at the
// end. The slice is valid until the next call. A row of another width comes as
// it is, beside its error, and can be read past.
func (t *Table) Next() ([]string, error) {
	fields := t.first
	t.first = nil
	for fields == nil || t.repeatsHeader(fields) {
		var err error
		fields, err = t.rows.Next()
		if fields == nil {
			return nil, err
		}
	}
	// A delimiter too many or too few at the end of a line loses nothing.
	width := len(t.Header)
	if len(fields) < t.needed || len(fields) > width && HasContent(fields[width:]) {
		return fields, t.rows.WrongWidth(fields, width)
	}
	if err := t.rows.Check(fields); err != nil {
		return nil, err
	}
	for len(fields) < width {
		fields = append(fields, "")
	}
	return fields[:width], nil
}

// Kinds has the kind of each field of the latest record, or is nil if all are text.
func (t *Table) Kinds() []schema.RawKind { return t.rows.Kinds() }

// Written is the latest record as it stands in a file of text, or else "".
func (t *Table) Written() string { return t.rows.Written() }

// Title names the table in messages.
func (t *Table) Title() string { return t.rows.Title() }

// repeatsHeader recognises the seam between files that were joined. In one
// column, a value may well equal its header.
func (t *Table) repeatsHeader(fields []string) bool {
	return t.written != nil && len(fields) == len(t.written) &&
		strings.TrimPrefix(fields[0], "\uFEFF") == t.written[0] && slices.Equal(fields[1:], t.written[1:])
}

// Locate returns the field that a header names. Letter case decides only between equals.
func (t *Table) Locate(name string) (int, error) {
	var alike, exact []int
	for i, header := range t.Header {
		if fold(header) == fold(name) {
			alike = append(alike, i)
		}
		if header == strings.TrimSpace(name) {
			exact = append(exact, i)
		}
	}
	switch {
	case len(alike) == 0:
		return 0, &HeaderError{Of: t.Title(), Missing: []string{name}}
	case len(alike) == 1:
		return alike[0], nil
	case len(exact) == 1:
		return exact[0], nil
	}
	return 0, fmt.Errorf("%s header has %q more than once; choose by position, with path = \"%d\" or \"%d\"", t.Title(), name, alike[0]+1, alike[1]+1)
}

// Object writes the latest record as a JSON object, keyed by the header.
func (t *Table) Object(fields []string) string {
	object, kinds := []byte{'{'}, t.Kinds()
	for i, field := range fields {
		if i >= t.needed && field == "" {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		name := strconv.Itoa(i + 1)
		if i < len(t.Header) {
			name = t.Header[i]
		}
		object = append(jsonscan.AppendQuoted(object, name), ':')
		switch {
		case kinds == nil || kinds[i] == schema.Text:
			object = jsonscan.AppendQuoted(object, field)
		case kinds[i] == schema.Null:
			object = append(object, "null"...)
		default:
			object = append(object, field...)
		}
	}
	return string(append(object, '}'))
}

// HeaderError is a file in which no line holds the declared columns.
type HeaderError struct {
	Of      string // the table's title
	Missing []string
	Nearest string // the row most like the header, if the file's own start cannot be shown
}

func (e *HeaderError) Error() string {
	names := strings.Join(each.Map(e.Missing, strconv.Quote), ", ")
	return fmt.Sprintf("%s header lacks %s; correct the column's name or `path`, or the `csv` block", e.Of, names)
}

// Lacking returns the names that are not among fields.
func Lacking(fields, names []string) []string {
	held := make(map[string]bool, len(fields))
	for _, field := range fields {
		held[fold(field)] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return held[fold(name)] })
}

// Filled counts the fields with content.
func Filled(fields []string) (n int) {
	for _, field := range fields {
		if strings.TrimSpace(field) != "" {
			n++
		}
	}
	return n
}

// HasContent reports whether any field is filled.
func HasContent(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

// fold makes names equal that differ in letter case or outer spaces.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
