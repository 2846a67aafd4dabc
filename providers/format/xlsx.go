package format

import (
	"errors"
	"strings"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/format/internal/xlsxfile"
)

// ErrWorkbook is an Excel workbook that is read as an archive of documents.
var ErrWorkbook = errors.New("the document is an Excel workbook, or another Office file; set `format = \"xlsx\"`, without `compression`")

// SheetsError is a workbook in which several sheets could be the one to read.
type SheetsError = xlsxfile.SheetsError

type xlsxFormat struct{}

var sheetArguments = []own.Declaration{
	{Name: "sheet", Doc: "The name of the sheet to read in a workbook; without it, the one visible sheet that has the declared headers."},
}

func (xlsxFormat) describe() description {
	return description{
		name: XLSX, syntax: sheetPaths{}, isBinary: true,
		Traits:    Traits{Paths: Headers, Argument: "sheet", Streams: true, MayBeEmpty: true},
		arguments: sheetArguments,
		decode:    func(o *Options) { o.Sheet = o.own.Text["sheet"] },
	}
}

func (xlsxFormat) contradicts(head string) bool { return !strings.HasPrefix(head, "PK") }

// compoundFile begins the container of Office's formats before 2007, in which it also wraps an encrypted workbook.
const compoundFile = "\xD0\xCF\x11"

var errCompoundFile = errors.New("the document is an old .xls workbook, or one that is protected by a password; save it as .xlsx without a password, and read it with `format = \"xlsx\"`")

var errLockFile = errors.New("the file is no workbook, but Excel's mark that one is open; leave such files out of the glob, as \"[!~]*.xlsx\" does")

func (f xlsxFormat) open(in content, o Options) (reader, error) {
	switch head := in.start.text; {
	case strings.HasPrefix(head, compoundFile):
		return nil, errCompoundFile
	case strings.HasPrefix(head, "\x1f\x8b"):
		return nil, ErrGzip
	case f.contradicts(strings.TrimSpace(head)): // scripts print a line break before the workbook
		return nil, in.start.check(f)
	}
	book, err := xlsxfile.Open(in.file)
	if err != nil {
		return nil, err
	}
	read := func(turn *limit.Turn) (*table.Table, error) {
		return book.Table(o.Sheet, o.tableSettings(), turn)
	}
	return sheetReader{&tableReader{content: in, read: read}, o.RecordsOptional, book.CountsFrom1904()}, nil
}

// sheetReader only learns that a sheet is empty when it reads it.
type sheetReader struct {
	*tableReader
	optional, from1904 bool
}

// CountsFrom1904 reports whether the document is a workbook whose numbers, if they are days, count from 1904.
func (d *Document) CountsFrom1904() bool {
	sheet, isSheet := d.reader.(sheetReader)
	return isSheet && sheet.from1904
}

func (r sheetReader) walk(w *walk) error {
	if w.list.whole {
		return errNoWholeText
	}
	err := r.tableReader.walk(w)
	if r.optional && errors.Is(err, ErrEmpty) {
		return nil
	}
	return err
}

var errNoWholeText = errors.New("a workbook is no text, so $ cannot be stored; @ is a row as JSON")

// sheetPaths are headers and positions, as in CSV.
type sheetPaths struct{ headerPaths }

func (s sheetPaths) admit(o Options, p *Path, toRows bool) error {
	if p.String() == "$" {
		return errNoWholeText
	}
	return s.headerPaths.admit(o, p, toRows)
}
