package xlsxfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/schema"
)

// rows are those of the table on a sheet.
type rows struct {
	table.Settings
	name  string
	sheet *sheet
	grid  *grid

	header []string // until Next has given it
	read   []bool   // for each column up to the table's last, whether a path reads it
	ahead  []row    // read to find the header, or in case they are the footer
	latest int
	fields []string
	kinds  []schema.RawKind
}

// sample reads the rows in which to look for the header, and tells how wide they are.
func (r *rows) sample() (width int, err error) {
	const (
		mostBytes = 4 << 20
		widestGap = 256 // a cell further out than this is astray, and would make every row that wide
	)
	for _, position := range r.Positions {
		width = max(width, min(position+1, mostColumns))
	}
	for size := 0; len(r.ahead) < table.RowsSearched && size < mostBytes; {
		next, err := r.sheet.nextRow()
		if next.cells == nil {
			return width, err
		}
		if next.number <= r.SkipRows || !next.hasContent(mostColumns) {
			continue
		}
		r.ahead = append(r.ahead, next)
		for i, c := range next.cells {
			size += len(c.Text) + len(c.formula)
			if c.column < width+widestGap || i == 0 && width == 0 {
				width = max(width, c.column+1)
			}
		}
	}
	return width, nil
}

func (r row) hasContent(width int) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.column < width && strings.TrimSpace(c.Text) != "" })
}

func (r *rows) findHeader(merges []merge) error {
	width, err := r.sample()
	if err != nil {
		return err
	}
	if len(r.ahead) == 0 {
		return decode.ErrEmpty
	}
	var lines [][]string
	trial := newGrid(merges, width)
	for _, sampled := range r.ahead {
		trial.place(sampled)
		lines = append(lines, trial.texts(nil))
	}
	r.grid, r.read = newGrid(merges, width), make([]bool, width)
	for i := range r.read {
		r.read[i] = slices.Contains(r.Positions, i) || len(r.Names)+len(r.Positions) == 0
	}
	if !r.HasHeader() {
		return nil
	}
	at, err := r.headerAmong(lines)
	if err == nil {
		r.takeHeader(at)
	}
	return err
}

func (r *rows) headerAmong(lines [][]string) (int, error) {
	if len(r.Names) > 0 {
		at, missing := table.FindHeader(lines, r.Names)
		if missing != nil {
			begins := strings.Join(slices.DeleteFunc(slices.Clone(lines[at]), func(text string) bool { return text == "" }), " | ")
			return 0, &table.HeaderError{Of: r.Title(), Missing: missing, Nearest: begins}
		}
		return at, nil
	}
	widest := 0
	for _, line := range lines {
		widest = max(widest, table.Filled(line))
	}
	at := slices.IndexFunc(lines, func(line []string) bool { return 2*table.Filled(line) > widest })
	return at, r.CheckHeader(lines[at:])
}

// takeHeader moves past the header, and the rows that its cells span.
func (r *rows) takeHeader(at int) {
	for _, above := range r.ahead[:at+1] {
		r.grid.place(above)
	}
	r.header, r.ahead = r.grid.texts(nil), r.ahead[at+1:]
	last := len(r.header)
	for last > 0 && strings.TrimSpace(r.header[last-1]) == "" && !slices.Contains(r.Positions, last-1) {
		last--
	}
	r.read = r.read[:last] // what stands further right is a note, and makes no record
	bottom := 0
	for i, name := range r.header[:last] {
		r.read[i] = r.read[i] || len(table.Lacking([]string{name}, r.Names)) < len(r.Names)
		if r.read[i] && name != "" {
			bottom = max(bottom, r.grid.until[i])
		}
	}
	r.ahead = slices.DeleteFunc(r.ahead, func(below row) bool { return below.number <= bottom || !below.hasContent(last) })
}

// Next returns the next row with content, or nil at the end.
func (r *rows) Next() ([]string, error) {
	if header := r.header; header != nil {
		r.header = nil
		return header, nil
	}
	for len(r.ahead) <= r.FooterRows() {
		next, err := r.sheet.nextRow()
		if next.cells == nil {
			return nil, err
		}
		if next.hasContent(len(r.read)) {
			r.ahead = append(r.ahead, next)
		}
	}
	r.grid.place(r.ahead[0])
	r.latest, r.ahead[0] = r.ahead[0].number, row{}
	r.ahead = r.ahead[1:]
	r.fields = r.grid.texts(r.fields[:0])
	return r.fields, nil
}

// Kinds describes the latest row. An empty cell is null.
func (r *rows) Kinds() []schema.RawKind {
	r.kinds = r.kinds[:0]
	for _, c := range r.grid.cells {
		r.kinds = append(r.kinds, max(c.Kind, schema.Null))
	}
	return r.kinds
}

// Check refuses a row of totals, and a formula without a result that a column would read.
func (r *rows) Check([]string) error {
	cells := r.grid.cells[:len(r.read)]
	switch i := slices.IndexFunc(cells, cell.isTotal); {
	case i >= 0 && r.FooterRows() > 0:
		return fmt.Errorf("row %d of %s is a total, as cell %s adds up its column, and stands above the rows that `skip_footer` drops. "+
			"Raise that if the footer is longer. For subtotals set it to 0, and pick the other rows with `records`, like \"$[?@.id != '']\"", r.latest, r.Title(), reference(i, r.latest))
	case i >= 0 && r.SkipFooter == nil:
		return fmt.Errorf("row %d of %s is a total, as cell %s adds up its column. In a `csv` block, set `skip_footer` "+
			"to the number of rows to drop at the end, or to 0 to load totals as records", r.latest, r.Title(), reference(i, r.latest))
	}
	for i, c := range cells {
		if c.uncalculated && r.read[i] {
			return fmt.Errorf("cell %s of %s is a formula that has not been calculated, as a program wrote the workbook; "+
				"recalculate and save it in Excel or LibreOffice, or compute the column with `value`", reference(i, r.latest), r.Title())
		}
	}
	return nil
}

var total = lazy.Regexp(`^(?:SUM\(|SUBTOTAL\(\d+, ?)\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?\d+\)$|^SUBTOTAL\(\d+, ?[^\[]*\[[^@#\[]+\]\)$`)

// isTotal recognises the formulas of AutoSum, and of a table's row of totals.
func (c cell) isTotal() bool {
	if !strings.HasPrefix(c.formula, "SU") {
		return false
	}
	found := total.FindStringSubmatch(c.formula)
	if found == nil {
		return false
	}
	column, _ := parseReference(found[1])
	return found[1] == found[2] && (column == c.column || found[1] == "")
}

// WrongWidth has no cause to be called, as every row is laid out at the header's width.
func (r *rows) WrongWidth([]string, int) error {
	return fmt.Errorf("row %d of %s does not fit the header", r.latest, r.Title())
}

// Title names the sheet.
func (r *rows) Title() string { return fmt.Sprintf("the %q sheet", r.name) }

// Written is empty, since a sheet is no text.
func (*rows) Written() string { return "" }
