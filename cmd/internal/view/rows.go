package view

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

// Rows prints a result: Header once, Row for each row, and Close only after the last row.
type Rows interface {
	Header(columns []string) error
	Row(values []schema.Raw) error
	Close()
}

// TableRows prints rows in aligned columns, once it has them all.
func (c *Console) TableRows() Rows { return &tableRows{page: c.page(&c.Out)} }

// CSVRows prints rows as they come, with NULL as an empty cell.
func (c *Console) CSVRows() Rows {
	rows := &csvRows{page: c.page(&c.Out)}
	rows.writer = csv.NewWriter(&rows.text)
	return rows
}

// JSONRows prints rows as they come, as an array of objects.
func (c *Console) JSONRows() Rows { return &jsonRows{page: c.page(&c.Out)} }

type tableRows struct {
	*page
	result  Table
	hasText []bool // by column: holds something other than numbers
}

func (r *tableRows) Header(columns []string) error {
	r.result.Header = slices.Clone(columns)
	r.hasText = make([]bool, len(columns))
	return nil
}

func (r *tableRows) Row(values []schema.Raw) error {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = "NULL"
		if !value.IsNull() {
			cells[i] = r.console.Cut(value.Text, widestCell)
			r.hasText[i] = r.hasText[i] || value.Kind != schema.Number
		}
	}
	r.result.Rows = append(r.result.Rows, cells)
	return nil
}

func (r *tableRows) Close() {
	for i, text := range r.hasText {
		if !text && len(r.result.Rows) > 0 {
			r.result.Right = append(r.result.Right, i)
		}
	}
	if len(r.result.Header) > 0 {
		r.table(r.result)
	}
	r.printf("(%s)\n", words.Count(len(r.result.Rows), "row"))
	r.flush()
}

// flushIfFull prints a long result in pieces. It returns an error once a write has failed, to stop the query.
func (p *page) flushIfFull() error {
	const full = 32 << 10
	if p.text.Len() < full {
		return nil
	}
	p.flush()
	return p.console.writeError()
}

type csvRows struct {
	*page
	writer *csv.Writer
}

var signedNumber = lazy.Regexp(`^-\d+(\.\d+)?([eE][-+]?\d+)?$`)

func (r *csvRows) Header(columns []string) error { return r.print(slices.Clone(columns)) }

func (r *csvRows) Row(values []schema.Raw) error {
	return r.print(each.Map(values, func(value schema.Raw) string { return value.Text }))
}

func (r *csvRows) print(cells []string) error {
	for i, cell := range cells {
		cells[i] = r.console.Safe(cell)
		if isFormula(cells[i]) {
			cells[i] = "'" + cells[i]
		}
	}
	if err := r.writer.WriteAll([][]string{cells}); err != nil {
		return err
	}
	return r.flushIfFull()
}

func (r *csvRows) Close() { r.flush() }

// isFormula reports whether a spreadsheet would evaluate the cell.
func isFormula(cell string) bool {
	cell = strings.TrimSpace(cell)
	return strings.IndexAny(cell, "=+-@") == 0 && !signedNumber.MatchString(cell)
}

type jsonRows struct {
	*page
	keys  []string // quoted
	begun bool
}

func (r *jsonRows) Header(columns []string) error {
	taken := map[string]bool{}
	for _, column := range columns {
		// A join can repeat a name, and most parsers would keep only one of the values.
		key := column
		for n := 2; taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", column, n)
		}
		taken[key] = true
		r.keys = append(r.keys, r.quote(key))
	}
	return nil
}

func (r *jsonRows) Row(values []schema.Raw) error {
	members := make([]string, len(values))
	for i, value := range values {
		members[i] = r.keys[i] + ": " + r.value(value)
	}
	before := ",\n"
	if !r.begun {
		before, r.begun = "[\n", true
	}
	r.text.WriteString(before + "  {" + escapeInJSON(strings.Join(members, ", ")) + "}")
	return r.flushIfFull()
}

func (r *jsonRows) value(value schema.Raw) string {
	if value.IsNull() {
		return "null"
	}
	literal := value.Kind == schema.Number || value.Kind == schema.Bool
	if literal && jsontext.Value(value.Text).IsValid() && r.console.Secrets.Scrub(value.Text) == value.Text {
		return value.Text
	}
	return r.quote(value.Text)
}

func (r *jsonRows) quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, r.console.Secrets.Scrub(text)) // invalid UTF-8 is replaced
	return string(quoted)
}

func (r *jsonRows) Close() {
	if r.begun {
		r.printf("\n]\n")
	} else {
		r.printf("[]\n")
	}
	r.flush()
}
