// Package xlsxfile reads the sheets of an Excel workbook, one row at a time.
// The format is Office Open XML, ECMA-376.
package xlsxfile

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/decant/decant/internal/serialdate"
)

// The limits. Sheets are never held, so only their ratio to the file is bounded.
const (
	largestIndex = 32 << 20 // a part that lists sheets, other parts or styles
	mostGrowth   = 200      // of all that is read, over the file; real sheets reach some 30
)

// Book is what a workbook says of all its sheets. It is safe for concurrent use.
type Book struct {
	files   map[string]*zip.File // by name in lower case
	sheets  []sheetEntry
	strings *zip.File // nil if no text is shared
	styles  []style
	dates   serialdate.System
	// stale says that the program that wrote the formulas asks for them to be calculated.
	stale bool
	// allowance is how many bytes one reading may unpack.
	allowance uint64
}

type sheetEntry struct {
	name   string
	hidden bool
	file   *zip.File
}

var errNoWorkbook = errors.New("the document is a zip archive, but no Excel workbook; if it holds workbooks, set `compression = \"zip\"`, and if it is an .ods file, save it as .xlsx")

// Open reads what precedes any sheet.
func Open(file *io.SectionReader) (*Book, error) {
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("the workbook is cut off or damaged; fetch it again: %w", io.ErrUnexpectedEOF)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no entry is ever written to disk
		return nil, fmt.Errorf("reading the workbook: %w", err)
	}
	b := &Book{files: map[string]*zip.File{}, allowance: max(largestIndex, mostGrowth*uint64(file.Size()))}
	for _, entry := range archive.File {
		b.files[partKey(entry.Name)] = entry
	}
	if b.files["_rels/.rels"] == nil {
		return nil, errNoWorkbook
	}
	top, err := b.links("")
	if err != nil {
		return nil, err
	}
	main := top.ofKind("officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return nil, errors.New("the workbook is in Excel's binary format, .xlsb; save it as .xlsx")
	}
	if err := b.readWorkbook(main); err != nil {
		return nil, err
	}
	return b, nil
}

// CountsFrom1904 tells which of the two date systems the workbook has.
func (b *Book) CountsFrom1904() bool { return b.dates == serialdate.Excel1904 }

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (b *Book) file(name string) (*zip.File, error) {
	if file := b.files[partKey(name)]; file != nil {
		return file, nil
	}
	return nil, damaged(name, errors.New("that part is missing"))
}

// readIndex hands visit each child of a small part's root.
func (b *Book) readIndex(name string, visit func(p *part, name string, e element)) error {
	file, err := b.file(name)
	if err != nil {
		return err
	}
	if file.UncompressedSize64 > largestIndex {
		return damaged(name, errors.New("that part is larger than the limit of 32 MiB"))
	}
	p := openPart(file)
	for name, e := range p.children() {
		visit(p, name, e)
	}
	return p.finish()
}

type link struct{ kind, target string }

// links lead from one part to others, by id.
type links map[string]link

func (b *Book) links(from string) (links, error) {
	folder, name := path.Split(from)
	found := links{}
	return found, b.readIndex(folder+"_rels/"+name+".rels", func(_ *part, _ string, e element) {
		target := e.attribute("Target")
		if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		found[e.attribute("Id")] = link{path.Base(e.attribute("Type")), target}
	})
}

func (l links) ofKind(kind string) (target string) {
	for _, one := range l {
		if one.kind == kind {
			target = max(target, one.target) // there is one; of more, always the same
		}
	}
	return target
}

func (b *Book) readWorkbook(name string) error {
	var listed []element
	err := b.readIndex(name, func(p *part, name string, e element) {
		switch {
		case name == "fileVersion" && e.attribute("appName") == "Calc":
			b.dates = max(b.dates, serialdate.Plain1900)
		case name == "workbookPr" && e.flag("date1904"):
			b.dates = serialdate.Excel1904
		case name == "calcPr":
			b.stale = e.flag("fullCalcOnLoad")
		case name == "sheets":
			for _, sheet := range p.children() {
				if len(listed) == mostSheets {
					p.fail(errors.New("it has more than the limit of 10,000 sheets"))
				}
				listed = append(listed, sheet)
			}
		}
	})
	if err != nil {
		return err
	}
	if len(listed) == 0 {
		return errors.New("the document is an Office file without sheets, so no Excel workbook")
	}
	parts, err := b.links(name)
	if err != nil {
		return err
	}
	for _, sheet := range listed {
		to, found := parts[sheet.attribute("id")]
		if found && to.kind != "worksheet" { // a chart, say
			continue
		}
		hidden := cmp.Or(sheet.attribute("state"), "visible") != "visible"
		b.sheets = append(b.sheets, sheetEntry{unescape(sheet.attribute("name")), hidden, b.files[partKey(to.target)]})
	}
	if shared := parts.ofKind("sharedStrings"); shared != "" {
		b.strings = b.files[partKey(shared)] // if it is missing, a cell that needs it says so
	}
	if styles := parts.ofKind("styles"); styles != "" {
		return b.readStyles(styles)
	}
	return nil
}

const mostSheets = 10_000
