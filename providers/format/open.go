package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/internal/hold"
)

// Input is one response body, file or stored text.
type Input struct {
	Body        io.Reader // a *bytes.Buffer is taken over for good; an archive in an *io.SectionReader is read in place
	Name        string    // a file's name, whose extension implies the compression
	ContentType string
	// Scrub, when set, masks secrets in the part of Body that an error quotes,
	// before that is cut short.
	Scrub func(string) string
}

// ErrEmpty is wrapped by Open's error for input that holds only white space.
// With Options.RecordsOptional such input is a document without records.
var ErrEmpty = decode.ErrEmpty

// These are wrapped by Open's error for input that is still compressed.
var (
	ErrGzip = errors.New("the document is compressed; set `compression = \"gzip\"`")
	ErrZip  = errors.New("the document is a zip archive; set `compression = \"zip\"`, or `format = \"xlsx\"` if it is an Excel workbook")
)

// Open yields the documents of in: one, or one for each entry of an archive.
// Without o.Stream each is read and checked whole before it is yielded, and
// stays valid for good, on any goroutine. With it, a document is valid until
// the next. Errors of in.Body are wrapped; input that ends early wraps
// io.ErrUnexpectedEOF. CSV is checked as its records are counted or read.
func Open(in Input, o Options) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		op := &opener{in: in, options: new(o)}
		op.size = op.options.sizeLimit()
		switch cmp.Or(o.Compression, compressions[strings.ToLower(path.Ext(in.Name))]) {
		case "zip":
			op.unzip(yield)
		case "gzip":
			body, err := decode.Gunzip(in.Body)
			if err != nil {
				yield(nil, err)
				return
			}
			yield(op.open(body))
		default:
			yield(op.open(in.Body))
		}
	}
}

var compressions = map[string]string{".gz": "gzip", ".gzip": "gzip", ".zip": "zip"}

type opener struct {
	in      Input
	options *Options
	size    sizeLimit  // shared by the entries of an archive
	shelf   hold.Shelf // likewise

	isArchive bool
}

func (op *opener) unzip(yield func(*Document, error) bool) {
	body, stream := op.in.Body, op.options.Stream || op.options.Head > 0
	if _, inPlace := body.(*io.SectionReader); !stream && !inPlace {
		packed := op.size
		body = packed.of(body)
	}
	op.isArchive = true
	op.in.ContentType = "" // it describes the archive
	err := decode.Unzip(body, op.options.Entries, func(name string, content io.Reader) bool {
		if name == "[Content_Types].xml" && op.expectsNoXML() {
			yield(nil, ErrWorkbook)
			return false
		}
		doc, err := op.open(content)
		if err != nil {
			yield(nil, fmt.Errorf("zip entry %q: %w", name, err))
			return false
		}
		doc.Entry = name
		return yield(doc, nil)
	})
	if err != nil && (!errors.Is(err, ErrEmpty) || !op.options.RecordsOptional) {
		yield(nil, err)
	}
}

// expectsNoXML is false where the parts of an Office file may be wanted as they are.
func (op *opener) expectsNoXML() bool {
	o := op.options
	return o.Entries == "" && (o.Head > 0 || o.Format != XML && o.Format != Text)
}

func (op *opener) open(body io.Reader) (*Document, error) {
	o := op.options
	if o.Unwrap != nil && o.Head == 0 {
		return op.unwrap(body)
	}
	doc := &Document{options: o, scrub: op.in.Scrub, Streamed: o.Stream && o.about().Streams}
	var err error
	switch {
	case o.about().isBinary:
		doc.reader, err = op.binary(body, doc.Streamed)
	case doc.Streamed || o.Head > 0:
		doc.reader, err = op.stream(body)
	default:
		err = op.readWhole(doc, body)
	}
	switch {
	case errors.Is(err, ErrEmpty) && o.RecordsOptional:
		doc.reader, doc.Streamed = emptyReader{}, false
	case err != nil:
		return nil, err
	}
	return doc, nil
}

// binary opens a format that is read from its end, and so is copied unless it is a file that stays open.
func (op *opener) binary(body io.Reader, streamed bool) (reader, error) {
	if strings.HasPrefix(op.in.Name, "~$") {
		return nil, errLockFile
	}
	file, inPlace := body.(*io.SectionReader)
	if !streamed {
		body, inPlace = op.size.of(body), false
	}
	if !inPlace {
		held, err := op.shelf.Read(body, 0)
		if err != nil {
			return nil, err
		}
		file = held.Reader()
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, maskedBytes))
	if err != nil {
		return nil, err
	}
	start := &excerpt{text: asText(head), scrub: op.in.Scrub}
	return op.options.Format.format().open(content{file: file, start: start}, *op.options)
}

func (op *opener) readWhole(doc *Document, body io.Reader) error {
	text, err := op.hold(body)
	if err != nil {
		return err
	}
	return op.parseWhole(doc, text)
}

func (op *opener) parseWhole(doc *Document, text hold.Body) (err error) {
	if op.options.isLarge(text) || op.isArchive && op.options.about().growth > 0 {
		large := newLargeReader(text, op.options, op.in.Scrub)
		doc.reader = large
		return large.check(doc)
	}
	doc.reader, err = op.options.wholeReader(text, op.in.Scrub)
	return err
}

// hold reads body to its end, as UTF-8.
func (op *opener) hold(body io.Reader) (hold.Body, error) {
	if buffer, ok := body.(*bytes.Buffer); ok && int64(buffer.Len()) <= min(op.size.left, hold.InMemory) {
		data := buffer.Bytes()
		name, _ := decode.Encoding(data, op.options.Encoding, op.in.ContentType) // a mistake comes up again below
		if name == decode.UTF8 && utf8.Valid(data) {
			return hold.Of(bytes.TrimPrefix(data, []byte(decode.Mark))), nil
		}
	}
	var expected int64
	if file, ok := body.(*io.SectionReader); ok {
		expected = file.Size()
	}
	text, err := op.decode(op.size.of(body), decode.LongestDeclaration)
	if err != nil {
		return hold.Body{}, err
	}
	held, err := op.shelf.Read(op.options.asUTF8(text), expected)
	if err != nil && !op.isArchive {
		op.shelf.Close()
	}
	return held, err
}

func (op *opener) stream(body io.Reader) (reader, error) {
	lookAhead := int64(decode.LongestMark) // more could hold up the first records of a slow stream
	if op.options.about().declaresEncoding || op.options.Head > 0 {
		lookAhead = decode.LongestDeclaration
	}
	text, err := op.decode(body, lookAhead)
	if err != nil {
		return nil, err
	}
	in, err := op.options.streamed(text, op.in.Scrub)
	if err != nil {
		return nil, err
	}
	if op.options.Head > 0 {
		head, err := io.ReadAll(io.LimitReader(in.stream, op.options.Head))
		return textReader(strings.ToValidUTF8(string(head), "")), err
	}
	in.answers = newAnswers(op.options.questions())
	return op.options.Format.format().open(in, *op.options)
}

func (op *opener) decode(body io.Reader, lookAhead int64) (io.Reader, error) {
	first, err := io.ReadAll(io.LimitReader(body, lookAhead))
	if err != nil {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(first, []byte("\x1f\x8b")):
		return nil, ErrGzip
	case bytes.HasPrefix(first, []byte("PK\x03")):
		return nil, ErrZip
	case bytes.HasPrefix(first, []byte(compoundFile)):
		return nil, errCompoundFile
	}
	name, err := decode.Encoding(first, op.options.Encoding, op.in.ContentType)
	if err != nil {
		return nil, err
	}
	return decode.Stream(first, body, name), nil
}

func (o Options) wholeReader(body hold.Body, scrub func(string) string) (reader, error) {
	data, err := body.Bytes()
	if err != nil {
		return nil, err
	}
	start := &excerpt{text: asText(data), scrub: scrub}
	if err := start.check(o.Format.format()); err != nil {
		return nil, err
	}
	return o.Format.format().open(content{text: start.text, start: start}, o)
}

// asText shares data's memory, which must not change while the text is in use.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// streamed checks the start of a stream.
func (o Options) streamed(text io.Reader, scrub func(string) string) (content, error) {
	start := &excerpt{scrub: scrub}
	text, err := start.watch(text)
	if err != nil {
		return content{}, err
	}
	return content{stream: text, start: start}, start.check(o.Format.format())
}
