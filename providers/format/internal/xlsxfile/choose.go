package xlsxfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/table"
)

// SheetsError is a workbook in which several sheets could be the one to read.
type SheetsError struct{ Names []string }

func (e *SheetsError) Error() string {
	return fmt.Sprintf("the workbook has several sheets that fit: %s; choose one with `sheet`", listed(e.Names))
}

func listed(names []string) string {
	const mostNamed = 20
	text := strings.Join(each.Map(names[:min(len(names), mostNamed)], strconv.Quote), ", ")
	if len(names) > mostNamed {
		text += ", …"
	}
	return text
}

// reading is one pass over a book.
type reading struct {
	*Book
	table.Settings
	shared []string
	left   uint64 // of the allowance
}

// Table opens the sheet with the given name. Without one it opens the only
// visible sheet that has content and the declared headers.
func (b *Book) Table(name string, s table.Settings, turn *limit.Turn) (*table.Table, error) {
	sheets, err := b.candidates(name)
	if err != nil {
		return nil, err
	}
	r := &reading{Book: b, Settings: s, left: b.allowance}
	if b.strings != nil {
		if err := r.spend(b.strings); err != nil {
			return nil, err
		}
		r.shared, err = readSharedTexts(b.strings, turn)
		if err != nil {
			return nil, err
		}
	}
	rows, err := r.choose(sheets)
	if err != nil {
		return nil, err
	}
	return table.New(rows, s.HasHeader())
}

func (b *Book) candidates(name string) ([]sheetEntry, error) {
	sheets := slices.DeleteFunc(slices.Clone(b.sheets), func(s sheetEntry) bool {
		if name == "" {
			return s.hidden
		}
		return !strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name))
	})
	all := listed(each.Map(b.sheets, func(s sheetEntry) string { return s.name }))
	switch exact := slices.IndexFunc(sheets, func(s sheetEntry) bool { return s.name == name }); {
	case exact >= 0:
		return sheets[exact : exact+1], nil
	case len(sheets) > 0:
		return sheets, nil
	case name == "":
		return nil, fmt.Errorf("the workbook has no visible sheet of cells; set `sheet` to a hidden one: %s", all)
	}
	return nil, fmt.Errorf("the workbook has no sheet %q; set `sheet` to one of %s", name, all)
}

var errGrowth = errors.New("the workbook unpacks to more than the limit of 200 times its size; if it is a real one, save the sheet as CSV")

// spend goes by the size that the archive states, past which package zip does not read.
func (r *reading) spend(file *zip.File) error {
	if file.UncompressedSize64 > r.left {
		return errGrowth
	}
	r.left -= file.UncompressedSize64
	return nil
}

func (r *reading) choose(sheets []sheetEntry) (chosen *rows, err error) {
	var fitting []string
	var nearest *table.HeaderError
	for _, entry := range sheets {
		opened, err := r.open(entry)
		switch lacking, lacks := errors.AsType[*table.HeaderError](err); {
		case lacks && (nearest == nil || len(lacking.Missing) < len(nearest.Missing)):
			nearest = lacking
		case lacks, errors.Is(err, decode.ErrEmpty):
		case err != nil:
			return nil, err
		default:
			chosen, fitting = opened, append(fitting, entry.name)
		}
	}
	switch {
	case len(fitting) > 1:
		return nil, &SheetsError{fitting}
	case chosen != nil:
		return chosen, nil
	case nearest != nil:
		return nil, nearest
	}
	names := each.Map(sheets, func(s sheetEntry) string { return s.name })
	return nil, fmt.Errorf("%w, with no rows to read in sheet %s; set `records_optional = true` if that means no records", decode.ErrEmpty, listed(names))
}

func (r *reading) open(entry sheetEntry) (*rows, error) {
	if entry.file == nil {
		return nil, damaged(entry.name, errors.New("that sheet is missing"))
	}
	if err := r.spend(entry.file); err != nil {
		return nil, err
	}
	merges, err := readMerges(entry.file)
	if err != nil {
		return nil, err
	}
	opened := &rows{Settings: r.Settings, name: entry.name, sheet: openSheet(openPart(entry.file), r.Book, r.shared)}
	return opened, opened.findHeader(merges)
}
