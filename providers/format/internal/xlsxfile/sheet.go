package xlsxfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/schema"
)

// The last cell of a sheet is XFD1048576.
const (
	mostColumns = 16_384
	mostRows    = 1_048_576
)

// A row has only its cells with a value, from left to right.
type row struct {
	number int // from 1
	cells  []cell
}

type cell struct {
	schema.Raw
	column       int // from 0
	formula      string
	uncalculated bool
}

// sheet reads the rows of one worksheet.
type sheet struct {
	*part
	book   *Book
	shared []string
	latest int // the number of the latest row
}

// dataDepth is that of sheetData, whose children are the rows.
const dataDepth = 2

func openSheet(p *part, book *Book, shared []string) *sheet {
	s := &sheet{part: p, book: book, shared: shared}
	for name := range p.children() {
		if name == "sheetData" {
			return s
		}
	}
	p.fail(errors.New("it has no sheetData"))
	return s
}

// nextRow returns the next row with a value. At the end it returns none, and any error of the whole sheet.
func (s *sheet) nextRow() (row, error) {
	for {
		e, found := s.next(dataDepth)
		if !found {
			return row{}, s.finish()
		}
		if e.Name.Local != "row" {
			continue
		}
		number := s.latest + 1
		if written := e.attribute("r"); written != "" {
			number, _ = strconv.Atoi(written) // 0 is out of place
		}
		if number <= s.latest || number > mostRows {
			s.fail(fmt.Errorf("the row after row %d is out of place", s.latest))
		}
		s.latest = number
		if cells := s.cells(); len(cells) > 0 && s.err == nil {
			return row{number, cells}, nil
		}
	}
}

func (s *sheet) cells() (cells []cell) {
	column, size := -1, 0
	for name, e := range s.children() {
		if name != "c" {
			continue
		}
		previous := column
		column++
		if written := e.attribute("r"); written != "" {
			column, _ = parseReference(written)
		}
		if column <= previous || column >= mostColumns {
			s.fail(fmt.Errorf("a cell of row %d is out of place", s.latest))
		}
		c := s.cell(e, column)
		size += len(c.Text) + len(c.formula)
		if size > limit.RecordBytes {
			s.fail(fmt.Errorf("row %d is larger than the limit of 64 MiB", s.latest))
		}
		if c.Kind != schema.Missing {
			cells = append(cells, c)
		}
	}
	return cells
}

func (s *sheet) cell(e element, column int) cell {
	c := cell{column: column}
	var stored string
	var isStored, computed bool
	for name := range s.children() {
		switch name {
		case "f":
			c.formula, computed = string(s.appendText(nil)), true
		case "v":
			stored, isStored = string(s.appendText(nil)), true
		case "is":
			c.Raw = asText(s.richText())
		}
	}
	kind := e.attribute("t")
	// Libraries that write formulas leave out the result, or put 0 and ask for it to be calculated.
	isPlaceholder := s.book.stale && (stored == "0" || stored == "")
	switch {
	case c.Kind != schema.Missing:
	case computed && (!isStored || isPlaceholder || stored == "" && kind != "str"):
		c.Raw, c.uncalculated = asText("="+c.formula), true
	case stored != "" || computed:
		var valid bool
		c.Raw, valid = s.value(kind, stored, cmp.Or(e.attribute("s"), "0"), computed)
		if !valid {
			s.fail(fmt.Errorf("cell %s has no valid value", reference(column, s.latest)))
		}
	}
	return c
}

func (s *sheet) value(kind, stored, styleIndex string, computed bool) (value schema.Raw, valid bool) {
	switch kind {
	case "s":
		text, found := pick(s.shared, stored)
		return asText(text), found
	case "b":
		return schema.Raw{Kind: schema.Bool, Text: strconv.FormatBool(isTrue(stored))}, isTrue(stored) || stored == "0" || stored == "false"
	case "str", "inlineStr", "e": // the last is an error such as #N/A
		return asText(unescape(stored)), true
	case "d":
		shown, _ := pick(s.book.styles, styleIndex) // it is a date in any style
		return asText(shown.respell(stored)), true
	case "", "n":
		shown, found := pick(s.book.styles, styleIndex)
		if !found && styleIndex != "0" { // it could be a date
			return value, false
		}
		return s.book.number(strings.TrimSpace(stored), shown, computed)
	}
	return value, false
}

func pick[T any](list []T, index string) (item T, found bool) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	if err != nil || i < 0 || i >= len(list) {
		return item, false
	}
	return list[i], true
}

// parseReference reads B7 as column 1 and row 7. Without letters, the column is -1.
func parseReference(text string) (column, number int) {
	for ; text != "" && 'A' <= text[0] && text[0] <= 'Z' && column <= mostColumns; text = text[1:] {
		column = column*26 + int(text[0]-'A') + 1
	}
	number, _ = strconv.Atoi(text) // 0 is no row
	return column - 1, number
}

func reference(column, number int) string {
	text := strconv.Itoa(number)
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		text = string(rune('A'+(n-1)%26)) + text
	}
	return text
}
